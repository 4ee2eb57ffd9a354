// The simulators' log likelihoods, up to constants. They are the yardstick, and no fit sees them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "problems.hpp"
#include "simulators.hpp"

namespace advest::monte_carlo::likelihoods {

inline double log_normal(double residual, double sd) {
  return -0.5 * std::pow(residual / sd, 2) - std::log(sd);
}
inline double log_cdf(double z) { return std::log(0.5 * std::erfc(-z / std::numbers::sqrt2)); }

// For a row with one outcome.
inline double index(const Values& theta, Row row) {
  return simulators::linear_index(theta, row.subspan(1));
}

inline double regression(const Values& theta, Row row) {
  return log_normal(row[0] - index(theta, row), theta.back());
}

inline double in_logs(const Values& theta, Row row) {
  Values logs(row.begin(), row.end());
  for (double& value : logs) value = std::log(value);
  return regression(theta, logs);
}

inline double weibull(const Values& theta, Row row) {
  const double w = (std::log(row[0]) - index(theta, row)) / theta.back();
  return w - std::exp(w) - std::log(theta.back());
}

inline double g_and_k(const Values& theta, Row row) {
  const auto quantile = [&](double z) {
    return simulators::GAndK::generate(slice<Scalar<double>, 4>(theta, 0),
                                       std::array{Scalar<double>(z)})
        .raw;
  };
  const auto slope = [&](double z) { return (quantile(z + 1e-4) - quantile(z - 1e-4)) / 2e-4; };
  double z = 0;
  for (int power = 2; power > -6; --power) z += std::ldexp(quantile(z) < row[0] ? 1 : -1, power);
  for (int step = 0; step < 3; ++step) z -= (quantile(z) - row[0]) / slope(z);
  return -0.5 * z * z - std::log(slope(z));
}

// By Kalman's filter on the unit's long-run mean.
inline double panel(const Values& theta, Row row) {
  const double persistence = theta[2];
  double mean = (theta[0] + theta[1] * row[4]) / (1 - persistence);
  double variance = std::pow(theta[3] / (1 - persistence), 2);
  double sum = 0;
  for (std::size_t t = 0; t < 4; ++t) {
    const double seen = t == 0 ? row[0] : (row[t] - persistence * row[t - 1]) / (1 - persistence);
    const double noise =
        theta[4] * theta[4] / (1 - persistence) / (t == 0 ? 1 + persistence : 1 - persistence);
    sum += log_normal(seen - mean, std::sqrt(variance + noise)) -
           (t == 0 ? 0 : std::log(1 - persistence));
    mean += variance / (variance + noise) * (seen - mean);
    variance *= noise / (variance + noise);
  }
  return sum;
}

// Of sd z exp(tail z^2 / 2), from a table in the square root of the value.
class TukeyDensity {
 public:
  TukeyDensity(double sd, double tail) {
    double z = 0;
    for (std::size_t i = 0; i < table_.size(); ++i) {
      const auto slope = [&] { return sd * std::exp(tail * z * z / 2) * (1 + tail * z * z); };
      const double value = std::pow(static_cast<double>(i) / per_root, 2);
      for (int step = 0; step < 3; ++step)
        z -= (sd * z * std::exp(tail * z * z / 2) - value) / slope();
      table_[i] = std::exp(-z * z / 2) / slope();
    }
  }

  double operator()(double value) const {
    const double place =
        std::min(std::sqrt(std::abs(value)) * per_root, static_cast<double>(table_.size() - 2));
    const auto below = static_cast<std::size_t>(place);
    return table_[below] + (place - std::floor(place)) * (table_[below + 1] - table_[below]);
  }

 private:
  static constexpr double per_root = 500;
  std::array<double, 2000> table_{};
};

// By a filter on a grid about the row's median.
inline std::function<double(Row)> income(const Values& theta) {
  constexpr int size = 96;
  constexpr double spacing = 0.04;
  std::array<double, std::size_t{2} * size> moves{};
  const TukeyDensity walk(theta[1], theta[3]);
  double total = 0;
  for (int i = 0; i < 2 * size; ++i) total += moves[i] = walk((i - size) * spacing);
  return [moves, total, noise = TukeyDensity(theta[2], theta[4]), sd = theta[0]](Row row) {
    Values sorted(row.begin(), row.end());
    std::ranges::sort(sorted);
    const double first = sorted[3] - spacing * size / 2 + std::fmod(1000 * sorted[0], spacing);
    std::array<double, size> belief{};
    for (int i = 0; i < size; ++i) belief[i] = std::exp(log_normal(first + i * spacing, sd));
    double sum = 0;
    for (const double y : row) {
      for (int i = 0; i < size; ++i) belief[i] *= noise(y - first - i * spacing);
      sum = std::reduce(belief.begin(), belief.end());
      std::array<double, size> next{};
      for (int i = 0; i < size; ++i) {
        if (belief[i] < 1e-7 * sum) continue;
        const double weight = belief[i] / total;
        for (int j = 0; j < size; ++j) next[j] += weight * moves[size + j - i];
      }
      belief = next;
    }
    return std::log(sum);
  };
}

inline double price(const Values& theta, Row row) {
  const double odds = std::exp(row[1] - theta[2] * row[0]);
  const double cost = row[0] - (1 + odds) / theta[2];
  return log_normal(std::log(cost) - theta[0], theta[1]) + std::log((1 + odds) / cost);
}

inline double mixture(const Values& theta, Row row) {
  return std::log(theta[0] * std::exp(log_normal(row[0] - theta[1], theta[3])) +
                  (1 - theta[0]) * std::exp(log_normal(row[0] - theta[2], theta[4])));
}

inline double probit(const Values& theta, Row row) {
  return log_cdf((2 * row[0] - 1) * index(theta, row));
}

inline double choice(const Values& theta, Row row) {
  std::array<double, 4> odds{1};
  for (std::size_t j = 0; j < 3; ++j)
    odds[1 + j] = std::exp(theta[j] + theta[3 + j] * row[1] + theta[6] * row[2 + j]);
  return std::log(odds[static_cast<std::size_t>(row[0])] / (odds[0] + odds[1] + odds[2] + odds[3]));
}

inline double counts(const Values& theta, Row row) {
  const double size = 1 / theta[4];
  const double odds = theta[4] * std::exp(index(theta, row));
  double sum = row[0] * std::log(odds) - (row[0] + size) * std::log1p(odds);
  for (int k = 0; k < row[0]; ++k) sum += std::log(size + k);
  return sum;
}

inline double tobit(const Values& theta, Row row) {
  return row[0] > 0 ? regression(theta, row) : log_cdf(-index(theta, row) / theta.back());
}

inline double heckman(const Values& theta, Row row) {
  const double selection = index(theta, row.first(3));
  if (std::isnan(row[0])) return log_cdf(-selection);
  const double residual = row[0] - theta[3] - theta[4] * row[1] - theta[5] * row[3];
  const double rho = theta[7];
  return log_normal(residual, theta[6]) +
         log_cdf((selection + rho * residual / theta[6]) / std::sqrt(1 - rho * rho));
}

inline std::function<double(Row)> roy(const Values& theta) {
  const double advantage =
      simulators::Roy<false>::advantage(slice<Scalar<double>, 7>(theta, 0)).raw;
  return [theta, advantage](Row row) {
    // The other sector's wage was below `most`.
    const auto period = [&](double wage, std::size_t own, double most,
                            std::array<double, 2> means) {
      const double z = (wage - means[own]) / theta[4 + own];
      const double other = (most - means[1 - own]) / theta[5 - own] - theta[6] * z;
      return log_normal(wage - means[own], theta[4 + own]) +
             log_cdf(other / std::sqrt(1 - theta[6] * theta[6]));
    };
    const double most = std::log(std::exp(row[0]) + (2 * row[1] - 1) * advantage);
    return period(row[0], row[1] > 0 ? 1 : 0, most, {theta[0], theta[1]}) +
           period(row[2], row[3] > 0 ? 1 : 0, row[2],
                  {theta[0] + theta[2] * (1 - row[1]), theta[1] + theta[3] * row[1]});
  };
}

}  // namespace advest::monte_carlo::likelihoods

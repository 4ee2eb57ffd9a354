// The series that `adapted` is judged on, and their log likelihoods by period, up to constants.
#pragma once

#include <advest/model.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "examples/models/garch.hpp"
#include "likelihoods.hpp"

namespace advest::simulators {

struct MovingAverage {
  static constexpr std::array parameters{between("a1", -2, 2), between("a2", -1, 1), positive("s")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array state{0.0, 0.0};
  static constexpr int burn = 2;

  static auto step(const auto& theta, auto& past, const auto& z) {
    const auto y = theta[2] * (z[0] + theta[0] * past[0] + theta[1] * past[1]);
    past = {z[0], past[0]};
    return y;
  }
};

struct Autoregression {
  static constexpr std::array parameters{real("mean"), between("rho", -1, 1), positive("s")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array state{0.0};
  static constexpr int burn = 200;

  static auto step(const auto& theta, auto& gap, const auto& z) {
    gap[0] = theta[1] * gap[0] + theta[2] * z[0];
    return theta[0] + gap[0];
  }
};

// Its errors follow an autoregression.
struct DynamicLine : Autoregression {
  static constexpr std::array parameters{real("a"), between("rho", -1, 1), positive("s"),
                                         real("b")};
  static constexpr std::array covariates{"x"};

  static auto step(const auto& theta, auto& gap, const auto& z, const auto& x) {
    return Autoregression::step(theta, gap, z) + theta[3] * x[0];
  }
};

// Nothing keeps it from exploding, and it begins far above the variance of daily returns.
struct LooseGarch : Garch {
  static constexpr std::array parameters{positive("omega"), positive("alpha"), positive("beta"),
                                         real("mean")};
  static constexpr int burn = 500;

  static auto step(const auto& theta, auto& h, const auto& z) {
    return theta[3] + Garch::step(std::array{theta[0], theta[1], theta[2]}, h, z);
  }
};

// The log of its variance is an autoregression.
struct Volatility : Autoregression {
  static constexpr std::array latents{Latent::normal, Latent::normal};

  static auto step(const auto& theta, auto& gap, const auto& z) {
    return exp(0.5 * Autoregression::step(theta, gap, z)) * z[1];
  }
};

// Ricker's map for a population that is measured with error. It is chaotic at high growth rates.
struct Ricker {
  static constexpr std::array parameters{real("growth"), positive("shock"), positive("error")};
  static constexpr std::array latents{Latent::normal, Latent::normal};
  static constexpr std::array state{0.0};
  static constexpr int burn = 50;

  static auto step(const auto& theta, auto& size, const auto& z) {
    size[0] += theta[0] - exp(size[0]) + theta[1] * z[0];
    return size[0] + theta[2] * z[1];
  }
};

struct VectorAutoregression {
  static constexpr std::array parameters{real("c1"),     real("c2"),     real("a11"),
                                         real("a12"),    real("a21"),    real("a22"),
                                         positive("s1"), positive("s2"), between("rho", -1, 1)};
  static constexpr std::array latents{Latent::normal, Latent::normal};
  static constexpr std::array state{0.0, 0.0};
  static constexpr int burn = 200;

  static auto step(const auto& theta, auto& y, const auto& z) {
    const auto shock = theta[8] * z[0] + sqrt(1 - theta[8] * theta[8]) * z[1];
    y = {theta[0] + theta[2] * y[0] + theta[3] * y[1] + theta[6] * z[0],
         theta[1] + theta[4] * y[0] + theta[5] * y[1] + theta[7] * shock};
    return y;
  }
};

}  // namespace advest::simulators

// Each returns a function that is called with the periods in order, and remembers the past.
namespace advest::monte_carlo::likelihoods {

using OfPeriod = std::function<double(Row)>;

inline OfPeriod moving_average(const Values& theta) {
  return [theta, past = std::array<double, 2>{}](Row row) mutable {
    past = {row[0] - theta[0] * past[0] - theta[1] * past[1], past[0]};
    return log_normal(past[0], theta[2]);
  };
}

// With or without a covariate.
inline OfPeriod autoregression(const Values& theta) {
  return [theta, gap = not_a_number](Row row) mutable {
    const double last =
        std::exchange(gap, row[0] - theta[0] - (row.size() > 1 ? theta[3] * row[1] : 0));
    return std::isnan(last) ? 0 : log_normal(gap - theta[1] * last, theta[2]);
  };
}

inline OfPeriod garch(const Values& theta) {
  return [theta, h = theta[0] / std::fmax(1 - theta[1] - theta[2], 0.005)](Row row) mutable {
    const double sd = std::sqrt(h);
    const double shock = row[0] - (theta.size() > 3 ? theta[3] : 0);
    h = theta[0] + theta[1] * shock * shock + theta[2] * h;
    return log_normal(shock, sd);
  };
}

// By a filter on a grid of the standardised log variance.
inline OfPeriod volatility(const Values& theta) {
  constexpr std::size_t size = 32;
  const auto node = [](std::size_t i) { return -4 + 8.0 * static_cast<double>(i) / (size - 1); };
  const double left = 1 - theta[1] * theta[1];
  std::array<std::array<double, size>, size> moves{};
  std::array<double, size> belief{};
  std::array<double, size> precisions{};
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j)
      moves[i][j] = std::exp(-0.5 * std::pow(node(j) - theta[1] * node(i), 2) / left);
    const double total = std::reduce(moves[i].begin(), moves[i].end());
    for (double& move : moves[i]) move /= total;
    belief[i] = std::exp(-0.5 * node(i) * node(i));
    precisions[i] = std::exp(-theta[0] - theta[2] / std::sqrt(left) * node(i));
  }
  return [=](Row row) mutable {
    std::array<double, size> next{};
    double total = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const double joint =
          belief[i] * std::sqrt(precisions[i]) * std::exp(-0.5 * row[0] * row[0] * precisions[i]);
      total += joint;
      for (std::size_t j = 0; j < size; ++j) next[j] += joint * moves[i][j];
    }
    std::ranges::transform(next, belief.begin(), [&](double joint) { return joint / total; });
    return std::log(total);
  };
}

inline OfPeriod vector_autoregression(const Values& theta) {
  return [theta, y = std::array{not_a_number, 0.0}](Row row) mutable {
    const double first = row[0] - theta[0] - theta[2] * y[0] - theta[3] * y[1];
    const double second = row[1] - theta[1] - theta[4] * y[0] - theta[5] * y[1];
    y = {row[0], row[1]};
    if (std::isnan(first)) return 0.0;
    return log_normal(first, theta[6]) + log_normal(second - theta[8] * theta[7] / theta[6] * first,
                                                    theta[7] * std::sqrt(1 - theta[8] * theta[8]));
  };
}

}  // namespace advest::monte_carlo::likelihoods

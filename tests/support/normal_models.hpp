// A normal outcome and a straight line, whose maximum likelihood estimates have closed forms.
#pragma once

#include <cmath>
#include <numeric>

#include "tests/support/checks.hpp"
#include "tests/support/plain_model.hpp"

namespace advest::testing {

using Theta = const double*;

// NOLINTBEGIN(bugprone-throwing-static-initialization)
inline const PlainModel gaussian({real("mean"), positive("sd")},
                                 [](Theta t, Theta z, Theta, std::size_t) {
                                   return t[0] + t[1] * z[0];
                                 });
inline const PlainModel line(
    {real("a"), real("b"), positive("s")},
    [](Theta t, Theta z, Theta x, std::size_t) { return t[0] + t[1] * x[0] + t[2] * z[0]; }, 1, 1);
// NOLINTEND(bugprone-throwing-static-initialization)

inline double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

inline double covariance_of(std::span<const double> a, std::span<const double> b) {
  const double a_mean = mean_of(a);
  const double b_mean = mean_of(b);
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - a_mean) * (b[i] - b_mean);
  return sum / static_cast<double>(a.size());
}

struct Mle {
  Values estimates;
  Values errors;
};

inline Mle of_gaussian(std::span<const double> x) {
  const double sd = std::sqrt(covariance_of(x, x));
  const auto n = static_cast<double>(x.size());
  return {{mean_of(x), sd}, {sd / std::sqrt(n), sd / std::sqrt(2 * n)}};
}

inline Mle of_line(std::span<const double> columns) {
  const auto y = columns.first(columns.size() / 2);
  const auto x = columns.last(y.size());
  const auto n = static_cast<double>(x.size());
  const double variance = covariance_of(x, x);
  const double slope = covariance_of(x, y) / variance;
  const double s = std::sqrt(covariance_of(y, y) - slope * slope * variance);
  const double error = s / std::sqrt(n * variance);
  return {{mean_of(y) - slope * mean_of(x), slope, s},
          {std::hypot(s / std::sqrt(n), error * mean_of(x)), error, s / std::sqrt(2 * n)}};
}

inline void check_matches(const AdaptedFit& fit, const Mle& mle, double error_ratio_max = 1.25) {
  REQUIRE(fit.status() == "converged");
  for (std::size_t j = 0; j < mle.errors.size(); ++j) {
    CAPTURE(j);
    CHECK_NEAR(fit.estimates[j], mle.estimates[j], 0.6 * mle.errors[j]);
    CHECK(fit.errors[j] > 0.9 * mle.errors[j]);
    CHECK(fit.errors[j] < error_ratio_max * mle.errors[j]);
  }
}

}  // namespace advest::testing

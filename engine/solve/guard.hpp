// Checks a fit that converged on Gauss's nodes, by one variance pass over Lobatto's.
#pragma once

#include <cmath>
#include <cstddef>

#include "search.hpp"

namespace advest {

template <std::size_t K, std::size_t P>
class Guard {
  using State = Search<K, P>;

 public:
  ADVEST_HD explicit Guard(Size<P> p) : step_(p), gradient_(p), covariance_(p, p) {}

  ADVEST_HD void begin(State& search) {
    step_ = search.theta_step;
    gradient_ = search.gradient;
    covariance_ = search.covariance;
    search.status = Status::not_run;
    search.check(Pass::variance);
  }

  // Whether the two rules agree on the root and on its errors. If so the fit ends as it had.
  [[nodiscard]] ADVEST_OUTLINE bool confirms(State& search, const Means<K, P>& means) {
    if (!search.measure_noise(means)) return false;
    for (std::size_t j = 0; j < search.p(); ++j) {
      const double error = std::sqrt(covariance_(j, j));
      const double root_gap = std::abs(search.theta_step[j] - step_[j]);
      const double error_gap = std::abs(std::sqrt(search.covariance(j, j)) - error);
      if (!(root_gap <= root_gap_max * error && error_gap <= error_gap_max * error)) return false;
    }
    search.gradient = gradient_;
    search.covariance = covariance_;
    search.stop(Status::converged);
    return true;
  }

 private:
  // In standard errors. Gauss's own error is about 0.4 times the gap where the terms are smooth,
  // and seldom over twice the gap where they jump.
  static constexpr double root_gap_max = 0.005;
  static constexpr double error_gap_max = 0.01;

  Vector<P> step_;  // What was left of the way to the root.
  Vector<P> gradient_;
  Matrix<P, P> covariance_;
};

}  // namespace advest

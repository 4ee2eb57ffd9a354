// The sandwich's slope dh/dtheta rests on second derivatives at single draws, which a narrow
// smoothing makes very noisy, and it misses a kink. Once a fit has converged, this puts secants
// over two standard errors in its place. Each pass is a variance pass, the cheapest that gives g
// and h.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "search.hpp"

namespace advest {

class Secants {
  using State = Search<dynamic, dynamic>;

 public:
  ADVEST_HD Secants(Size<dynamic> k, Size<dynamic> p)
      : root_(k, p), gradient_(p), move_(p), secant_(p), slope_(p, p), factors_(p) {}

  [[nodiscard]] ADVEST_HD bool begun() const { return begun_; }

  ADVEST_OUTLINE void begin(State& search) {
    if (!factors_.factor(search.theta.metric, 0)) return;
    begun_ = true;
    root_ = search.point;
    gradient_ = search.gradient;
    search.status = Status::not_run;
    search.pass = Pass::variance;
    begin_move(search);
  }

  ADVEST_OUTLINE void advance(State& search, const Means<dynamic, dynamic>& means) {
    if (ending_) {
      const bool finite = search.measure_noise(means);
      search.gradient = gradient_;
      return search.stop(finite ? Status::converged : Status::not_finite);
    }
    // The discriminator is fitted anew on each side, with the root's Hessian.
    search.psi.gradient = means.g();
    search.psi.find_step();
    search.update_gradient(means);
    if (!(search.psi.misfit() <= 1e-3 * length_ * length_ && all_finite(search.gradient))) {
      if (++steps_ <= 8 && search.psi.misfit() < 1) return search.step_in_psi();
      return try_length(search, std::abs(length_) / 2);
    }
    secant_ = secant_ + 1 / (2 * length_) * search.gradient;
    if (length_ > 0) return go(search, -length_);
    end_move(search);
  }

 private:
  // Move 0 mixes all the others, which are uncorrelated. Each changes D by 1.
  ADVEST_HD void begin_move(State& search) {
    const auto p = static_cast<double>(search.p());
    for (std::size_t j = 0; j < search.p(); ++j)
      move_[j] = index_ == 0 ? 1 / std::sqrt(p) : j + 1 == index_ ? 1 : 0;
    factors_.unwhiten(move_);
    try_length(search, 2 * search.scales.standard_error);
  }

  ADVEST_OUTLINE void try_length(State& search, double length) {
    const auto admits = [&](double side) {
      return search.admits(secant_ = root_.theta + side * move_);
    };
    const double least = 0.1 * search.scales.standard_error;
    while (length > least && !(admits(length) && admits(-length))) length /= 2;
    if (!(length > least)) return end(search);
    secant_.clear();
    go(search, length);
  }

  ADVEST_OUTLINE void go(State& search, double length) {
    length_ = length;
    steps_ = 0;
    search.point.theta = root_.theta + length * move_;
    search.point.psi = root_.psi - length * (search.theta.response * move_);
    search.jump(search.point, Move::check);
  }

  ADVEST_OUTLINE void end_move(State& search) {
    const auto& theta = search.theta;
    if (index_ == 0) {  // If even this secant is the derivative's, the others are not needed.
      const double size = factors_.inverse_form(secant_);
      secant_ = secant_ - theta.slope * move_;
      if (factors_.inverse_form(secant_) * static_cast<double>(search.p()) < 1e-4 * size)
        return end(search);
    } else {
      slope_ = slope_ + secant_ * transposed(theta.metric * move_);
    }
    if (++index_ <= search.p()) return begin_move(search);
    if (!factors_.factor(slope_ + transposed(slope_), 0) ||
        !search.theta.curvature.factor(slope_, 0)) {
      static_cast<void>(search.theta.curvature.factor(theta.slope, 0));  // As at the root.
    }
    end(search);
  }

  ADVEST_HD void end(State& search) {
    ending_ = true;
    search.jump(root_, Move::check);
  }

  Point<dynamic, dynamic> root_;
  Vector<dynamic> gradient_;
  Vector<dynamic> move_;
  Vector<dynamic> secant_;
  Matrix<dynamic, dynamic> slope_;
  Factors<dynamic> factors_;  // Of the metric.
  double length_ = 0;         // Negative on the second side.
  std::size_t index_ = 0;
  std::uint32_t steps_ = 0;
  bool begun_ = false;
  bool ending_ = false;
};

}  // namespace advest

// The approach to a root from far away: Levenberg-Marquardt on the gap between the features' real
// and generated means. At psi = 0 that gap is g, so no discriminator has to exist.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "search.hpp"

namespace advest {

template <std::size_t K, std::size_t P>
class Matching {
  using State = Search<K, P>;

 public:
  ADVEST_HD Matching(Size<K> k, Size<P> p)
      : weight_(k),
        weighted_(k, p),
        origin_(p),
        best_(p),
        slope_(p),
        stiffness_(p),
        normal_(p, p),
        damped_(p, p),
        factors_(p),
        wanted_(p),
        step_(p) {}

  // It ends once a step would move the means by less than `step_min` standard deviations.
  ADVEST_HD void begin(State& search, const Vector<P>& start, double step_min) {
    search.start_at(start, Pass::jacobian);
    origin_ = start;
    gain_min_ = step_min * step_min;
    passes_ = 0;
    fresh_ = true;
  }

  [[nodiscard]] ADVEST_HD const Vector<P>& origin() const { return origin_; }

  // The squared Mahalanobis distance between the means. Infinite if no pass was finite.
  [[nodiscard]] ADVEST_HD double gap() const { return gap_; }

  // False once it has ended, with the search at the best theta.
  [[nodiscard]] ADVEST_OUTLINE bool advance(State& search, const Means<K, P>& means) {
    if (fresh_ && !choose_weight(means)) return false;
    const double gap = unit_ * weight_.inverse_form(means.g());
    // A step that gains far less than it promised has left the region where the gap is quadratic,
    // perhaps for a plateau where a parameter has no effect. A scale that is much too small changes
    // the gap only below rounding, so a tie counts.
    const double gained = gap_ * (1 + 1e-12) - gap;
    if (gained >= gain_ / 4 && means.finite()) {
      damping_ = std::fmax(gained >= gain_ * 3 / 4 && !fresh_ ? damping_ / 5 : damping_, 1e-12);
      accept(search, means, gap);
    } else {
      damping_ = std::fmax(4 * damping_, 1e-4);
    }
    fresh_ = false;

    const bool growing = find_step(search);
    gain_ = std::fmax(-2 * dot(slope_, step_) - dot(step_, normal_ * step_), 0);
    const bool promising = gain_ > gain_min_ * (1 + gap_) || (growing && damping_ < 10);
    if (++passes_ < passes_max && damping_ < 1e12 && promising) {
      search.jump_to_start(best_ + step_, Move::approach);
      return true;
    }
    search.jump_to_start(best_, Move::approach);
    fresh_ = !correlated_;
    return fresh_;
  }

 private:
  static constexpr std::uint32_t passes_max = 150;
  static constexpr double bound_ratio_max = 8;

  // By the real features' inverse covariance. From far away that magnifies gaps which no theta
  // nearby can close, so their inverse variances come first.
  [[nodiscard]] ADVEST_HD bool choose_weight(const Means<K, P>& means) {
    gap_ = infinity;
    gain_ = 0;
    if (passes_ == 0) damping_ = 0.3;
    if (!means.finite()) return false;
    const Means<K, P> real = means.real_side();
    const auto moments = real.psi_psi();
    const double weight = moments(0, 0);
    const double pull = real.g()(0, 0);
    unit_ = weight / (pull * pull);
    const auto covariance = [&](std::size_t i, std::size_t j) {
      if (i == 0 || j == 0) return i == j ? weight : 0;
      const double outer = moments(i, 0) * moments(0, j) / weight;
      if (i != j) return correlated_ ? moments(i, j) - outer : 0;
      // Only a start depends on this ridge.
      const double variance = std::fmax(moments(i, i) - outer, 1e-6 * outer);
      return variance > 0 ? 1.001 * variance : weight;
    };
    const auto factor = [&](bool correlated) {
      correlated_ = correlated;
      return weight_.factor(matrix_of(means.k, means.k, covariance), 0);
    };
    if (factor(true) && (passes_ > 0 || unit_ * weight_.inverse_form(means.g()) < 1)) return true;
    const bool factored = factor(false);
    correlated_ = passes_ > 0;  // There is no third stage.
    return factored;
  }

  ADVEST_HD void accept(const State& search, const Means<K, P>& means, double gap) {
    weight_.solve(weighted_, unit_ * means.psi_theta());
    slope_ = transposed(weighted_) * means.g();
    normal_ = transposed(weighted_) * means.psi_theta();
    best_ = search.point.theta;
    gap_ = gap;
    for (std::size_t j = 0; j < means.p; ++j) {
      stiffness_[j] = std::fmax(normal_(j, j), fresh_ ? 0 : stiffness_[j] / 2);
    }
  }

  // A parameter whose distance from a bound would change too much is pinned at that limit, and the
  // others are solved for again. True if one is pinned on its way from its bound.
  [[nodiscard]] ADVEST_HD bool find_step(const State& search) {
    const std::size_t p = best_.rows();
    damped_ = normal_;
    wanted_ = -slope_;
    for (std::size_t j = 0; j < p; ++j) {
      damped_(j, j) = normal_(j, j) > 0 ? normal_(j, j) + damping_ * stiffness_[j] : 1;
    }
    step_.clear();
    bool growing = false;
    for (bool pinned = true; pinned && factors_.factor(damped_, 0);) {
      factors_.solve(step_, wanted_);
      pinned = false;
      for (std::size_t j = 0; j < p && !pinned; ++j) {
        const double ratio = damping_ < 1e-3 ? bound_ratio_max : 1 + 1 / (1 + damping_);
        const double allowed = search.within_bounds(j, step_[j], best_[j], ratio);
        if (!(std::abs(allowed) < std::abs(step_[j]))) continue;
        pinned = true;
        const double below = best_[j] - search.lower[j];
        growing = growing || (allowed > 0) == (below < search.upper[j] - best_[j]);
        for (std::size_t l = 0; l < p; ++l) {
          wanted_[l] -= damped_(l, j) * allowed;
          damped_(l, j) = damped_(j, l) = 0;
        }
        damped_(j, j) = 1;
        wanted_[j] = allowed;
      }
    }
    return growing;
  }

  Factors<K> weight_;
  Matrix<K, P> weighted_;  // The Jacobian of the gap g, times the weight.
  Vector<P> origin_;
  Vector<P> best_;
  Vector<P> slope_;      // Half the gap's gradient at `best_`.
  Vector<P> stiffness_;  // What the damping multiplies. It lags when a parameter loses its effect.
  Matrix<P, P> normal_;  // Half its Gauss-Newton Hessian.
  Matrix<P, P> damped_;
  Factors<P> factors_;  // Of `damped_`.
  Vector<P> wanted_;    // The right side of its system.
  Vector<P> step_;
  double unit_ = 0;  // Takes the loss's derivatives out of g and H.
  double gap_ = infinity;
  double gain_ = 0;  // That the last step promised.
  double gain_min_ = 0;
  double damping_ = 0;
  std::uint32_t passes_ = 0;
  bool fresh_ = true;  // The next pass chooses the weight.
  bool correlated_ = false;
};

}  // namespace advest

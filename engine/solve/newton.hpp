// Newton's method on (psi, theta) together, in a trust region for theta.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "search.hpp"

namespace advest {

// Each stage gives the next one a start; only `last` can end in a converged fit.
//
//   from the start:                   warm_up on growing subsamples, then last
//   failing that, from the fallback:  last
//   failing that too:                 ridged, then last
template <std::size_t K, std::size_t P>
class Newton {
  using State = Search<K, P>;
  enum class Stage : std::uint8_t { warm_up, last, ridged };

 public:
  ADVEST_HD Newton(Size<K> k, Size<P> p) : start_(p), fallback_(p), last_step_(p), anchor_(k, p) {}

  // The last attempt is from the fallback, unless the start is `trusted`.
  ADVEST_HD void begin(State& search, const Vector<P>& start, const Vector<P>& fallback,
                       bool trusted, std::uint32_t subsample_level) {
    trusted_ = trusted;
    start_ = start;
    fallback_ = fallback;
    tried_fallback_ = dot(start - fallback, start - fallback) == 0;
    tried_ridge_ = false;
    erratic_ = false;
    effort_ = 0;
    search.subsample_level = subsample_level;
    restart(search, subsample_level > 0 ? Stage::warm_up : Stage::last, start);
  }

  // Whether it has gone a long way, crossed a region that repels descent, or had to start again.
  // The root that it then reaches can hang on the slightest change in the sums.
  [[nodiscard]] ADVEST_HD bool erratic() const { return erratic_; }

  ADVEST_OUTLINE void advance(State& search, const Means<K, P>& means) {
    if (search.pass == Pass::variance) return confirm(search, means);
    if (search.pass == Pass::gradient) return bridge(search, means);
    ++stage_passes_;
    if (stage_passes_ > (stage_ == Stage::warm_up ? 12 : 100)) {
      return give_up(search, Status::no_root);
    }
    if (!search.linearise(means, ridge_)) {
      if (fresh_) return give_up(search, diagnose_first_pass(means));
      if (!search.retreat()) back_off(search);
      return;
    }
    fresh_ = false;

    // h says little until psi is closer to its best value than theta's next step will move it.
    const double gate = std::fmax(std::fmin(gate_max, radius_), tolerance(search));
    if (search.psi.misfit() > gate * gate) {
      if (++psi_streak_ > 20 || search.psi.misfit() > 1e3) return back_off(search);
      return search.step_in_psi();
    }
    psi_streak_ = 0;
    anchor_ = search.point;
    anchored_ = true;
    if (!search.theta.identified) return give_up(search, Status::not_identified);
    step_in_theta(search);
  }

 private:
  static constexpr double radius_max = 0.5;
  static constexpr double gate_max = 0.1;

  // A stage's last Jacobian pass is within this of its root.
  [[nodiscard]] ADVEST_HD double tolerance(const State& search) const {
    return stage_ == Stage::last ? search.scales.linear_step_max() : Scales::rough_step_max;
  }

  ADVEST_HD void enter(State& search, Stage stage, double ridge) {
    stage_ = stage;
    ridge_ = ridge;
    stage_passes_ = psi_streak_ = back_off_count_ = 0;
    radius_ = radius_max;
    last_step_.clear();
    anchored_ = at_kink_ = false;
    search.pass = Pass::jacobian;
    if (stage != Stage::warm_up) search.subsample_level = 0;
  }

  ADVEST_OUTLINE void restart(State& search, Stage stage, const Vector<P>& theta) {
    enter(search, stage, stage == Stage::ridged ? 0.004 : 0);
    search.jump_to_start(theta, Move::restart);
    fresh_ = true;
  }

  // With a ridge the discriminator always exists, so the last attempt follows the root as the
  // ridge shrinks to nothing.
  ADVEST_OUTLINE void give_up(State& search, Status why) {
    erratic_ = true;
    if (stage_ == Stage::warm_up) return restart(search, Stage::last, start_);
    if (!tried_fallback_) {
      tried_fallback_ = true;
      return restart(search, Stage::last, fallback_);
    }
    // A ridge would only hide a fault at psi = 0, and is nothing to a density, which has no psi.
    if (tried_ridge_ || fresh_ || search.point.psi.size() == 1) return search.stop(why);
    tried_ridge_ = true;
    restart(search, Stage::ridged, trusted_ ? start_ : fallback_);
  }

  // No discriminator was found at this theta: return to the last one that had one.
  ADVEST_HD void back_off(State& search) {
    if (!anchored_ || ++back_off_count_ > 3) return give_up(search, Status::separable);
    radius_ = std::fmin(radius_, search.theta.length(last_step_)) / 4;
    last_step_.clear();
    psi_streak_ = 0;
    search.jump(anchor_, Move::retreat);
  }

  ADVEST_HD void step_in_theta(State& search) {
    const auto& theta = search.theta;
    erratic_ = erratic_ || (effort_ += theta.stable ? 1 : 4) > 10;
    const Vector<P>& full_step = search.theta_step;
    const double full_length = theta.length(full_step);
    if (search.joint_length() <= tolerance(search)) {
      if (!theta.stable) return give_up(search, Status::unstable_root);
      return finish_stage(search);
    }

    // Halving the region whenever the step turns back is bisection, in one dimension.
    const double last_length = theta.length(last_step_);
    if (dot(full_step, theta.metric * last_step_) >= 0) {
      radius_ = std::fmin(1.4 * radius_, radius_max);
    } else if (!theta.stable || full_length > last_length / 2) {
      radius_ = std::fmax(last_length / 2, radius_ / 8);
      // At a kink h jumps across zero, and the bracket closes on the jump.
      at_kink_ =
          radius_ < search.scales.tolerance(1e-3) && full_length < search.scales.standard_error;
      if (at_kink_ && theta.stable) {
        search.theta_step.clear();
        return finish_stage(search);
      }
    }

    double share = full_length > 0 ? radius_ / full_length : 0;
    if (theta.stable) share = std::fmin(share, 1.0);
    for (std::size_t j = 0; j < search.p(); ++j) {
      if (full_step[j] != 0) share = search.within_bounds(j, share * full_step[j]) / full_step[j];
    }
    last_step_ = share * full_step;
    at_kink_ = false;
    const double length = share * full_length;
    search.step_in_both(last_step_, search.psi.decrement + search.psi.weight * length * length);
  }

  // Too short to need the trust region. It could still cross a bound.
  ADVEST_OUTLINE static void take_short_step(State& search) {
    Vector<P>& step = search.theta_step;
    for (std::size_t j = 0; j < search.p(); ++j) step[j] = search.within_bounds(j, step[j]);
    search.step_in_both(step, infinity);
    step.clear();
  }

  ADVEST_HD void finish_stage(State& search) {
    take_short_step(search);
    if (stage_ == Stage::last) {
      search.pass = Pass::variance;
    } else if (search.subsample_level > 1) {
      --search.subsample_level;
      enter(search, Stage::warm_up, 0);
    } else if (ridge_ > 1e-4) {
      enter(search, Stage::ridged, ridge_ / 8);
    } else {
      const bool warmed_up = stage_ == Stage::warm_up;
      enter(search, Stage::last, 0);
      if (warmed_up) search.pass = Pass::gradient;
    }
  }

  // The first step on the whole sample makes do with the subsample's derivatives in theta.
  ADVEST_HD static void bridge(State& search, const Means<K, P>& means) {
    search.check(Pass::jacobian);
    if (!search.discriminate(means, 0, 0, search.scales.pivot_min)) return;
    search.update_gradient(means);
    if (search.joint_length() <= gate_max) take_short_step(search);
  }

  // The variance pass also gives g and h, so it doubles as a last step with the old Jacobian.
  ADVEST_HD void confirm(State& search, const Means<K, P>& means) {
    if (!search.measure_noise(means)) return give_up(search, Status::not_finite);
    if (at_kink_) search.theta_step.clear();
    if (!(search.joint_length() <= search.scales.last_step_max())) {
      search.pass = Pass::jacobian;
      at_kink_ = false;
      return search.jump(search.point, Move::check);
    }
    if (search.on_plateau()) return give_up(search, Status::no_root);
    take_short_step(search);
    search.stop(Status::converged);
  }

  Vector<P> start_;
  Vector<P> fallback_;
  Vector<P> last_step_;
  Point<K, P> anchor_;  // The last point with a good discriminator.
  double radius_ = radius_max;
  double ridge_ = 0;
  std::uint32_t stage_passes_ = 0;
  std::uint32_t psi_streak_ = 0;
  std::uint32_t back_off_count_ = 0;
  std::uint32_t effort_ = 0;  // Steps in theta, of which those at an unstable point count for more.
  Stage stage_ = Stage::last;
  bool fresh_ = true;  // Still at psi = 0.
  bool erratic_ = false;
  bool trusted_ = false;
  bool anchored_ = false;
  bool at_kink_ = false;
  bool tried_fallback_ = false;
  bool tried_ridge_ = false;
};

// One Newton step on the likelihood from a pilot estimate, and the standard errors where it lands.
// The first pass, which is a Jacobian pass, is the one `at_pilot`.
template <std::size_t K, std::size_t P>
ADVEST_OUTLINE void advance_one_step(Search<K, P>& search, const Means<K, P>& means,
                                     bool at_pilot) {
  if (search.pass == Pass::variance) {
    return search.stop(search.measure_noise(means) ? Status::converged : Status::not_finite);
  }
  if (!search.linearise(means, 0)) return search.stop(Status::not_finite);
  if (!search.theta.stable) return search.stop(Status::bad_pilot);
  if (!at_pilot) return search.check(Pass::variance);
  search.jump_to_start(search.point.theta + search.theta_step, Move::generator);
  if (!search.admits(search.point.theta)) search.stop(Status::bad_pilot);
}

}  // namespace advest

// The paper's algorithm: train the discriminator, step down its gradient h, and repeat.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "../pass/options.hpp"
#include "search.hpp"

namespace advest {

// Takes in a Jacobian pass at the iterate that a solver ends on, without any ridge. `untrained` is
// what it means for that solver if psi is far from its best.
template <std::size_t K, std::size_t P>
ADVEST_HD void inspect_last_iterate(Search<K, P>& search, const Means<K, P>& means,
                                    Status untrained) {
  if (!search.linearise(means, 0)) return search.stop(Status::separable);
  if (search.psi.misfit() > 0.01) return search.stop(untrained);
  search.step_in_psi();
  if (!search.theta.identified) return search.stop(Status::not_identified);
  if (!search.theta.stable) return search.stop(Status::unfinished);
  search.pass = Pass::variance;
}

// Converged if the rest of the way adds at most 1% to each parameter's mean squared error.
template <std::size_t K, std::size_t P>
ADVEST_HD void judge_last_iterate(Search<K, P>& search, const Means<K, P>& means) {
  if (!search.measure_noise(means)) return search.stop(Status::not_finite);
  const Vector<P>& remaining = search.theta_step;
  for (std::size_t j = 0; j < search.p(); ++j) {
    if (!(remaining[j] * remaining[j] <= 0.01 * search.covariance(j, j))) {
      return search.stop(Status::unfinished);
    }
  }
  search.stop(search.on_plateau() ? Status::unfinished : Status::converged);
}

template <std::size_t K, std::size_t P>
class Descent {
  using State = Search<K, P>;

 public:
  static constexpr std::uint32_t passes_per_step_max = 50;

  ADVEST_HD Descent(Size<K> k, Size<P> p) : reach_(p), trained_(k, p), best_(k, p) {}

  ADVEST_HD void begin(State& search, const Vector<P>& start) {
    search.start_at(start, Pass::jacobian);
    step_count_ = step_passes_ = 0;
    has_gradient_ = false;
  }

  ADVEST_OUTLINE void advance(State& search, const Means<K, P>& means, const Options& options) {
    if (search.pass == Pass::variance) return judge_last_iterate(search, means);
    if (step_count_ > options.steps) return inspect_last_iterate(search, means, Status::separable);
    if (search.pass == Pass::jacobian) return survey(search, means);

    const bool out_of_passes = ++step_passes_ >= passes_per_step_max;
    if (search.discriminate(means, ridge, 0, 0)) {
      trained_.psi = search.point.psi + search.psi.step;
      trained_.theta = search.point.theta;
      has_gradient_ = true;
      const bool psi_converged = search.psi.decrement <= decrement_max(search);
      // A psi that runs off to infinity is tame only on the sample that it was trained on.
      search.gradient = psi_converged ? means.h() : means.first_sample_h();
      if (psi_converged) return step(search, options, true);
      if (!out_of_passes) return search.step_in_psi();
    } else if (!out_of_passes && search.retreat()) {
      return;
    } else if (!has_gradient_) {  // The last step's discriminator is of no use here.
      if (out_of_passes) return search.stop(Status::not_finite);
      return search.jump_to_start(search.point.theta, Move::restart);
    }
    step(search, options, false);
  }

 private:
  // Centred on the current psi, so it shortens steps without moving the minimum.
  static constexpr double ridge = 1e-6;

  ADVEST_HD static double decrement_max(const State& search) {
    const double length = std::fmax(search.scales.rough ? 1e-4 : 1e-9, search.scales.rounding);
    return length * length;
  }

  // A first Jacobian pass, at psi = 0, finds how far each parameter goes in one data scale.
  ADVEST_HD void survey(State& search, const Means<K, P>& means) {
    if (!search.linearise(means, ridge)) return search.stop(diagnose_first_pass(means));
    for (std::size_t j = 0; j < search.p(); ++j)
      reach_[j] = 1 / std::sqrt(search.theta.metric(j, j));
    search.pass = Pass::gradient;
    search.step_in_psi();
  }

  // Whether all the steps that are left, at this one's length, would stay within a tenth of the
  // solvers' tolerance.
  [[nodiscard]] ADVEST_HD bool has_settled(const State& search, const Options& options) const {
    const double rate = options.step_rate() * (options.steps - step_count_);
    for (std::size_t j = 0; j < search.p(); ++j) {
      const double travel = rate * std::abs(search.gradient[j]) / reach_[j];
      if (!(travel <= search.scales.last_step_max() / 10)) return false;
    }
    return step_count_ > 0;
  }

  ADVEST_HD void step(State& search, const Options& options, bool psi_converged) {
    // AGE keeps the iterate after the start with the smallest gradient, f-GAN the last.
    const double norm = dot(search.gradient, search.gradient);
    if (options.method == Method::fgan || step_count_ <= 1 || norm < best_norm_) {
      best_ = trained_;
      best_norm_ = norm;
    }
    step_passes_ = 0;
    has_gradient_ = false;
    if (psi_converged && has_settled(search, options)) step_count_ = options.steps;
    if (++step_count_ > options.steps) {
      search.pass = Pass::jacobian;
      return search.jump(best_, Move::check);
    }

    search.jump(trained_, Move::generator);
    Point<K, P>& next = search.point;
    for (std::size_t j = 0; j < search.p(); ++j) {
      const double wanted = -options.step_rate() * search.gradient[j];
      const double cap = std::abs(search.within_bounds(j, std::copysign(reach_[j], wanted)));
      next.theta[j] += std::copysign(std::fmin(std::abs(wanted), cap), wanted);
      // After a long step the old discriminator is a worse start than none.
      if (!psi_converged || std::abs(wanted) > cap / 4) next.psi.clear();
    }
  }

  Vector<P> reach_;
  Point<K, P> trained_;  // The best discriminator so far at this step's theta.
  Point<K, P> best_;
  double best_norm_ = infinity;
  std::uint32_t step_count_ = 0;
  std::uint32_t step_passes_ = 0;
  bool has_gradient_ = false;
};

}  // namespace advest

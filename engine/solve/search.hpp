// The state and the safeguards that the solvers share.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "../math/status.hpp"
#include "../model/parameter.hpp"
#include "../pass/pass.hpp"
#include "equations.hpp"
#include "results.hpp"

namespace advest {

template <std::size_t k, std::size_t p>
struct Point {
  Vector<k> psi;
  Vector<p> theta;

  ADVEST_HD Point(Size<k> psi_size, Size<p> theta_size) : psi(psi_size), theta(theta_size) {}
};

// Lengths are root mean square changes in the logit D, so none depends on the data's units.
struct Scales {
  static constexpr double rough_step_max = 0.03;  // Ends a stage that only gives the next a start.

  double standard_error = 0;  // sqrt(1 / n + 1 / m)
  double least_error = 0;     // That of the larger sample alone.
  double rounding = 0;        // What per-sample arithmetic cannot resolve.
  double pivot_min = 0;       // A smaller relative pivot is rounding error.
  bool rough = false;         // As in single precision.

  [[nodiscard]] ADVEST_HD double tolerance(double standard_errors) const {
    return std::fmax(standard_errors * standard_error, rounding);
  }

  // The very last step is shorter than this.
  [[nodiscard]] ADVEST_HD double last_step_max() const { return tolerance(rough ? 3e-3 : 1e-7); }

  // The last derivatives are taken within this of the root. That is about the relative error of
  // the standard errors, so it need not shrink as the samples grow.
  [[nodiscard]] ADVEST_HD double linear_step_max() const {
    return std::fmax(last_step_max(), rough ? 4e-4 : 1e-8);
  }
};

template <std::size_t K, std::size_t P>
struct Search {
  static constexpr double bound_ratio_max = 1.5;
  static constexpr std::uint32_t retreat_count_max = 12;

  Scales scales;
  Vector<P> lower;
  Vector<P> upper;

  // The next pass.
  Point<K, P> point;
  Pass pass = Pass::gradient;
  std::uint32_t subsample_level = 0;

  // What the last pass showed.
  Discrimination<K> psi;
  Reduction<K, P> theta;
  Vector<P> gradient;    // h, at the best discriminator.
  Vector<P> theta_step;  // Newton's at a stable point; elsewhere that of steepest descent.
  Sandwich<K, P> sandwich;
  Matrix<P, P> covariance;
  Move move = Move::restart;
  Status status = Status::not_run;
  std::uint32_t culprit = 0;

  ADVEST_HD Search(Size<K> k, Size<P> p)
      : lower(p),
        upper(p),
        point(k, p),
        psi(k),
        theta(k, p),
        gradient(p),
        theta_step(p),
        sandwich(k, p),
        covariance(p, p),
        last_step_(k, p) {}

  [[nodiscard]] ADVEST_HD std::size_t p() const { return lower.rows(); }

  ADVEST_HD void stop(Status how) {
    status = how;
    move = Move::stop;
    std::size_t row = 0;
    if (how == Status::collinear) row = psi.hessian.failed_row();
    if (how == Status::not_identified) row = theta.curvature.failed_row();
    culprit = static_cast<std::uint32_t>(row);
  }

  // Goes to a point that is no step from the last one, so cannot be retreated from.
  ADVEST_OUTLINE void jump(const Point<K, P>& to, Move why) {
    point = to;
    move = why;
    last_step_.psi.clear();
    last_step_.theta.clear();
    slope_max_ = infinity;
    retreat_count_ = retreat_count_max;
  }

  // With psi = 0.
  template <MatrixLike Start>
  ADVEST_HD void jump_to_start(const Start& start, Move why) {
    point.psi.clear();
    point.theta = start;
    jump(point, why);
  }

  // A solver's first pass, of this kind, at psi = 0.
  ADVEST_HD void start_at(const Vector<P>& start, Pass first) {
    jump_to_start(start, Move::restart);
    pass = first;
  }

  // Stays at this point, to make another kind of pass.
  ADVEST_HD void check(Pass next) {
    pass = next;
    move = Move::check;
  }

  ADVEST_OUTLINE void step_in_psi() {
    last_step_.psi = psi.step;
    last_step_.theta.clear();
    take_step(psi.decrement, Move::discriminator);
  }

  // A step in theta, with the step in psi that keeps the discriminator at its best.
  ADVEST_OUTLINE void step_in_both(const Vector<P>& change, double descent) {
    last_step_.psi = psi.step - theta.response * change;
    last_step_.theta = change;
    take_step(descent, Move::generator);
  }

  [[nodiscard]] ADVEST_OUTLINE bool retreat() {
    if (retreat_count_ == retreat_count_max) return false;
    ++retreat_count_;
    last_step_.psi = 0.5 * last_step_.psi;
    last_step_.theta = 0.5 * last_step_.theta;
    point.psi = point.psi - last_step_.psi;
    point.theta = point.theta - last_step_.theta;
    slope_max_ /= 2;
    move = Move::retreat;
    return true;
  }

  [[nodiscard]] ADVEST_HD bool admits(const Vector<P>& values) const {
    for (std::size_t j = 0; j < p(); ++j) {
      if (!(values[j] > lower[j] && values[j] < upper[j])) return false;
    }
    return true;
  }

  // The part of a change in parameter j that keeps its distance from each bound within `ratio` of
  // what it is at `from`.
  [[nodiscard]] ADVEST_HD double within_bounds(std::size_t j, double change, double from,
                                               double ratio) const {
    const double ahead = change > 0 ? upper[j] - from : from - lower[j];
    const double behind = change > 0 ? from - lower[j] : upper[j] - from;
    const double room = std::fmin(ahead * (1 - 1 / ratio), behind * (ratio - 1));
    return std::copysign(std::fmin(std::abs(change), room), change);
  }
  [[nodiscard]] ADVEST_HD double within_bounds(std::size_t j, double change) const {
    return within_bounds(j, change, point.theta[j], bound_ratio_max);
  }

  // Takes in a pass's sums for psi, with `ridge` added to the Hessian and `pull` times psi to g.
  // False if they are of no use.
  [[nodiscard]] ADVEST_OUTLINE bool discriminate(const Means<K, P>& means, double ridge,
                                                 double pull, double pivot_min) {
    psi.weight = means.psi_psi(ridge)(0, 0);
    if (!psi.hessian.factor(means.psi_psi(ridge), pivot_min)) return false;
    psi.gradient = means.g() + pull * point.psi;
    if (!all_finite(psi.gradient) || !all_finite(means.h())) return false;
    // The loss is convex, so a steep upward slope at the end of a step means it went too far.
    if (dot(psi.gradient, last_step_.psi) > slope_max_) return false;
    psi.find_step();
    return true;
  }

  ADVEST_OUTLINE void update_gradient(const Means<K, P>& means) {
    gradient = means.h() + theta.coupling * psi.step;
    theta.curvature.solve(theta_step, -gradient);
  }

  // Takes in a Jacobian pass, with the penalty ridge |psi|^2 / 2. False if it is of no use.
  [[nodiscard]] ADVEST_HD bool linearise(const Means<K, P>& means, double ridge) {
    if (!discriminate(means, ridge, ridge, scales.pivot_min)) return false;
    if (!theta.update(means, psi, scales.pivot_min)) return false;
    update_gradient(means);
    return true;
  }

  // Takes in a variance pass, made at or beside the last Jacobian pass. False if it overflowed.
  [[nodiscard]] ADVEST_OUTLINE bool measure_noise(const Means<K, P>& means) {
    psi.gradient = means.g();
    psi.find_step();
    update_gradient(means);
    sandwich.find(covariance, means, psi, theta);
    return all_finite(covariance);
  }

  // After `measure_noise`. Where a parameter has all but lost its effect, the equations vanish with
  // it, and their sandwich is far too small to move the logit by a standard error.
  [[nodiscard]] ADVEST_HD bool on_plateau() const {
    if (point.psi.size() == 1) return false;  // A density's metric is no yardstick for its errors.
    const double least = 0.05 * scales.least_error;
    for (std::size_t j = 0; j < p(); ++j) {
      if (theta.metric(j, j) * covariance(j, j) < least * least) return true;
    }
    return false;
  }

  // Of Newton's step in psi and theta together.
  [[nodiscard]] ADVEST_OUTLINE double joint_length() const {
    return std::sqrt(dot(theta_step, theta.metric * theta_step) + psi.misfit());
  }

 private:
  // Takes `last_step_`. `descent` is the loss's downward slope along its part in psi.
  ADVEST_HD void take_step(double descent, Move why) {
    point.psi = point.psi + last_step_.psi;
    point.theta = point.theta + last_step_.theta;
    move = why;
    slope_max_ = descent / 4 + 1e-4 * psi.weight;  // A step this small is always safe.
    retreat_count_ = 0;
  }

  Point<K, P> last_step_;
  double slope_max_ = infinity;
  std::uint32_t retreat_count_ = retreat_count_max;
};

// Why the sums at psi = 0, where the loss is as tame as it gets, were of no use.
template <std::size_t K, std::size_t P>
ADVEST_HD Status diagnose_first_pass(const Means<K, P>& means) {
  return means.finite() ? Status::collinear : Status::not_finite;
}

}  // namespace advest

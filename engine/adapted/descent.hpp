// Levenberg and Marquardt's method in a trust region, with Broyden's update. Steps are measured in
// probes and residuals in standard errors, so it has nothing to tune.
#pragma once

#include <cmath>
#include <cstddef>

#include "scores.hpp"

namespace advest::adapted {

class Descent {
 public:
  Column residual;

  ADVEST_HD Descent(Adaptation& adaptation, Arena& arena)
      : residual(column(arena, size_max(adaptation))),
        adaptation_(adaptation),
        p_(adaptation.plan().p()),
        jacobian_(dense(arena, residual.size(), p_)),
        trial_(column(arena, residual.size())),
        hoped_(column(arena, residual.size())),
        gap_(column(arena, residual.size())),
        pull_(column(arena, p_)),
        step_(column(arena, p_)),
        point_(column(arena, p_)),
        spectrum_(arena, p_) {}

  // On all the features, from the point that they were adapted at. It stops at half the gap, since
  // features that were placed far away are blind near the data.
  ADVEST_CALL void approach(Column& eta) {
    const std::size_t k = adaptation_.gap.size();
    residual.reshape(k) = adaptation_.gap;
    jacobian_.reshape(k, p_) = adaptation_.jacobian;
    const Limits limits{std::sqrt(adaptation_.sweeper.n()) / 2, 1, 0.1, squared_norm(residual) / 4};
    descend(eta, limits,
            [&](Column& to) { adaptation_.whiten(to = gap_at_point(Purpose::pilot)); });
  }

  // Equates the scores' real and generated means. With the adapting draws, `eta` must be where the
  // scores were made.
  ADVEST_CALL bool solve(Column& eta, const Scores& scores, Purpose draws) {
    jacobian_.reshape(p_, p_) = scores.slopes;
    if (draws == Purpose::adapting) {
      residual.reshape(p_) = transposed(scores.span) * adaptation_.gap;
    } else {
      residual.reshape(p_) = scores_at(eta, scores, draws);
    }
    // A last step is taken unchecked, so a black box saves a call by taking a longer one. With
    // unaligned draws no residual can be trusted to be smaller than their noise.
    const auto p = static_cast<double>(p_);
    const double noise = std::sqrt(adaptation_.jitter(draws) * (p + 3 * std::sqrt(2 * p)));
    // After a long way, the scores are made again or solved on other draws.
    const double rough = draws == Purpose::adapting ? std::fmin(norm(residual) / 20, 0.5) : 0;
    const double tolerance =
        std::fmax(adaptation_.plan().black_box ? 0.4 : 0.1, std::fmax(noise, rough));
    return descend(eta, {3, tolerance, std::fmax(0.25, tolerance / adaptation_.aim()), 0},
                   [&](Column& to) { to = scores.weights * gap_at_point(draws); });
  }

  template <MatrixLike Eta>
  ADVEST_HD const Column& scores_at(const Eta& eta, const Scores& scores,
                                    Purpose draws = Purpose::solving) {
    point_ = eta;
    return trial_.reshape(p_) = scores.weights * gap_at_point(draws);
  }

 private:
  struct Limits {
    double radius;     // At first.
    double tolerance;  // Of a last step's effect.
    double unchecked;  // That step's length, which must not follow a weak direction far.
    double enough;     // Of the squared residual.
  };

  ADVEST_HD static std::size_t size_max(const Adaptation& adaptation) {
    return clamped(adaptation.sweeper.list.capacity, adaptation.plan().p(), feature_limit);
  }

  ADVEST_CALL const Column& gap_at_point(Purpose purpose) {
    adaptation_.sweeper.variants.at(point_);
    adaptation_.moments.find_means(purpose);
    return gap_.reshape(adaptation_.sweeper.list.count) = adaptation_.moments.gap();
  }

  // With the least damping that keeps it within `radius`, and moves no bounded coordinate over 1.
  ADVEST_CALL void find_step(double radius) {
    double damping = 0x1p-10;
    for (int doubling = 0; doubling < 80; ++doubling, damping *= 2) {
      point_ = matrix_of(p_, 1, [&](std::size_t j, std::size_t) {
        const double value = spectrum_.value(j);
        return value > Scores::slope_min * Scores::slope_min ? -pull_[j] / (value + damping) : 0;
      });
      step_ = spectrum_.axes() * point_;
      bool within = norm(step_) <= radius;
      for (std::size_t j = 0; j < p_ && within; ++j) {
        within = !adaptation_.plan().coordinate(j).bounded() ||
                 std::abs(dot(row_of(adaptation_.probes, j), step_)) <= 1;
      }
      if (within) return;
    }
  }

  template <class Evaluate>
  ADVEST_HD bool descend(Column& eta, Limits limits, Evaluate evaluate) {
    trial_.reshape(residual.size());
    hoped_.reshape(residual.size());
    // Noise gives a slope to a parameter that has none, and many steps would follow it far.
    const int steps_max = adaptation_.sweeper.unaligned ? 4 : 12;
    for (int steps = 0, misses = 0; steps < steps_max && misses < 3 && all_finite(residual);
         ++steps) {
      spectrum_.find(transposed(jacobian_) * jacobian_);
      step_ = transposed(jacobian_) * residual;
      pull_ = transposed(spectrum_.axes()) * step_;
      find_step(infinity);
      if (norm(jacobian_ * step_) < limits.tolerance) {
        find_step(limits.unchecked);
        eta = eta + adaptation_.probes * step_;
        residual = residual + jacobian_ * step_;
        return true;
      }
      find_step(limits.radius);
      hoped_ = residual + jacobian_ * step_;
      point_ = eta + adaptation_.probes * step_;
      evaluate(trial_);
      const double before = squared_norm(residual);
      const double gain =
          (before - squared_norm(trial_)) / std::fmax(before - squared_norm(hoped_), 1e-300);
      if (gain > 0) {
        eta = point_;
        residual = trial_;
        jacobian_ = jacobian_ + (1 / squared_norm(step_)) * ((trial_ - hoped_) * transposed(step_));
      }
      if (gain > 0.5) limits.radius = std::fmax(limits.radius, 2 * norm(step_));
      if (!(gain > 0.25)) {
        limits.radius = norm(step_) / 3;
        ++misses;
      }
      if (squared_norm(residual) < limits.enough) break;
    }
    return norm(residual) < 3 * limits.tolerance;
  }

  Adaptation& adaptation_;
  std::size_t p_;
  Dense jacobian_;
  Column trial_;
  Column hoped_;
  Column gap_;
  Column pull_;  // The gradient, on the spectrum's axes.
  Column step_;
  Column point_;
  Spectrum spectrum_;
};

}  // namespace advest::adapted

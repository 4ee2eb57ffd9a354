// Places the soft steps of AGE and f-GAN as this method places its own: on the model's distribution
// for each row, at the root of a pilot. Those methods differentiate their features twice, so they
// take its innovations and row weights, but not its flags or the kinks of its normal score.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "../features/row_placement.hpp"
#include "estimator.hpp"

namespace advest::adapted {

class RowPlacer {
 public:
  ADVEST_HD RowPlacer(const Plan& plan, const Machine& machine, Arena& arena)
      : features_(plan.shape.plan),
        estimator_(plan, machine, arena),
        adaptation_(estimator_.finder().adaptation),
        sweeper_(adaptation_.sweeper),
        list_(sweeper_.list),
        root_(column(arena, plan.p())),
        step_(column(arena, plan.p())) {}

  // `memory` has room for a RowPlacement.
  ADVEST_CALL void place(const Observed& rows, const double* pilot, double* memory) {
    const std::size_t p = sweeper_.plan.shape.p;
    const std::size_t size = PlacedRows::size(features_, p, rows.n);
    out_ = RowPlacement<double>::at(memory, features_, p, rows.n);
    for (std::size_t i = 0; i < size; ++i) memory[i] = 0;
    bool found = estimator_.run_pilot(rows, pilot) && write(estimator_.pilot_root());
    for (std::size_t i = 0; i < size; ++i) found &= std::isfinite(memory[i]);
    if (!found) out_.theta[0] = not_a_number;
  }

 private:
  ADVEST_CALL bool write(const Column& eta) {
    // A covariate as it is given may single out a few rows, which a discriminator would overfit.
    list_.takes_covariates = false;
    Recipe recipe = estimator_.finder().recipe;
    recipe.draws = Purpose::pilot;
    root_ = eta;
    if (adaptation_.measure(eta, recipe)) {
      write_errors(eta);
      if (sweeper_.plan.pilot_rows() < sweeper_.n()) step_on_all_rows(eta);
    }
    sweeper_.variants.at(root_);
    for (std::size_t j = 0; j < sweeper_.plan.shape.p; ++j) out_.theta[j] = sweeper_.variants[0][j];
    write_slopes();
    if (list_.q == 0) return !sweeper_.failed(0);
    for (std::uint32_t c = 0; c < list_.d; ++c) write_weights(c);
    write_scales();
    return !sweeper_.failed(0);
  }

  ADVEST_CALL void write_errors(const Column& eta) {
    const Plan& plan = sweeper_.plan;
    Scores& scores = estimator_.finder().scores;
    scores.freeze();
    for (std::size_t j = 0; j < plan.p(); ++j) {
      const double error =
          plan.coordinate(j).stretch(eta[j]) * norm(scores.inverse * row_of(adaptation_.probes, j));
      out_.errors[plan.free[j]] = std::isfinite(error) ? std::abs(error) : 0;
    }
  }

  // The pilot saw only some of the rows. A step of over half a spread could not be trusted.
  ADVEST_CALL void step_on_all_rows(const Column& eta) {
    const Scores& scores = estimator_.finder().scores;
    root_ = transposed(scores.span) * adaptation_.gap;
    step_ = scores.inverse * root_;
    // Nor could one along a direction that the features hardly see, as they may a rare dummy's.
    const bool is_short = squared_norm(root_) < sweeper_.n() / 4.0 &&
                          norm(step_) * adaptation_.aim() < 3 * norm(root_);
    root_ = eta - (is_short ? 1.0 : 0.0) * (adaptation_.probes * step_);
  }

  // An outcome with a heap takes no part in the innovations. Its bump needs it as it is, and it
  // would pass its kink on to the others.
  ADVEST_CALL void write_slopes() {
    for (std::uint32_t i = 0; i < list_.d * list_.d; ++i) {
      if (features_.tied(i / list_.d) || features_.tied(i % list_.d)) list_.slopes[i] = 0;
      out_.slopes[i] = list_.slopes[i];
    }
  }

  // A discrete outcome has no quantiles to speak of, so it is only centred on its mean.
  ADVEST_CALL void write_scales() {
    std::uint64_t discrete = 0;
    for (std::uint32_t c = 0; c < list_.d; ++c) {
      discrete |= std::uint64_t{list_.outcomes[c].discrete} << c;
      list_.outcomes[c].discrete = false;
    }
    sweeper_.for_each_group([&](std::uint32_t group) {
      adaptation_.knots[0].place(Purpose::design, group);
      const std::uint32_t first = group * group_rows;
      for (std::uint32_t row = first; row < first + group_rows && row < sweeper_.n(); ++row) {
        for (std::uint32_t c = 0; c < list_.d; ++c) write_scale(c, row, (discrete >> c & 1) != 0);
      }
    });
  }

  ADVEST_CALL void write_scale(std::uint32_t c, std::uint32_t row, bool discrete) {
    const PlacedOutcome* const placed = sweeper_.placed(row / group_rows);
    const std::uint32_t lane = row % group_rows;
    double centre = placed[c].mean[lane] + (discrete ? 0 : placed[c].median[lane]);
    for (std::uint32_t b = 0; b < c; ++b)
      centre -= list_.slopes[c * list_.d + b] * placed[b].mean[lane];
    out_.columns[PlacedRows::centre(c)][row] = centre;
    // The spread is half of the way from a normal score of -1 to one of 1.
    out_.columns[PlacedRows::inverse_spread(c)][row] =
        discrete ? 1 / list_.outcomes[c].spread
                 : 2 * placed[c].scale[lane] / (1 + 1.0 / placed[c].slopes[1][lane]);
  }

  [[nodiscard]] ADVEST_HD double* weights(std::uint32_t c, std::uint32_t i) const {
    return out_.columns[PlacedRows::weight(features_, c, i)];
  }

  // Those that the model does not need stay 0.
  ADVEST_CALL void write_weights(std::uint32_t c) {
    std::uint32_t count = clamped(list_.outcomes[c].sensitivity_count, 0, features_.weights());
    for (std::uint32_t i = 0; i < count; ++i) {
      for (std::uint32_t row = 0; row < sweeper_.n(); ++row) {
        weights(c, i)[row] =
            sweeper_.weights(row / group_rows)[list_.sensitivity(c, i)][row % group_rows];
      }
      standardise(weights(c, i));
    }
    for (std::uint32_t j = 0; j < list_.q && count < features_.weights(); ++j)
      count += add_rare_covariate(c, count, sweeper_.real().columns[list_.d + j]) ? 1 : 0;
  }

  // A sensitivity has a mean of 0 and a variance of 1 only over the rows that it was found on.
  ADVEST_CALL void standardise(double* values) const {
    const std::uint32_t n = sweeper_.n();
    double mean = 0;
    double variance = 0;
    for (std::uint32_t row = 0; row < n; ++row) mean += values[row];
    mean /= n;
    for (std::uint32_t row = 0; row < n; ++row)
      variance += (values[row] - mean) * (values[row] - mean);
    const double scale = variance > 0 ? std::sqrt(n / variance) : 0;
    for (std::uint32_t row = 0; row < n; ++row) values[row] = (values[row] - mean) * scale;
  }

  // In a large sample the sensitivities come from some of the rows, which may miss a rare dummy.
  // It becomes weight `count`, unless those before it explain half of it.
  ADVEST_CALL bool add_rare_covariate(std::uint32_t c, std::uint32_t count, const double* values) {
    const std::uint32_t n = sweeper_.n();
    std::uint32_t unusual = 0;
    double squares = 0;
    for (std::uint32_t row = 0; row < n; ++row) {
      unusual += values[row] != values[0] ? 1 : 0;
      squares += (values[row] - values[0]) * (values[row] - values[0]);
    }
    if (16 * unusual > n) return false;
    double explained = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      double product = 0;
      double own = 0;
      for (std::uint32_t row = 0; row < n; ++row) {
        product += weights(c, i)[row] * (values[row] - values[0]);
        own += weights(c, i)[row] * weights(c, i)[row];
      }
      explained += product * product / own;
    }
    if (!(explained < squares / 2)) return false;
    for (std::uint32_t row = 0; row < n; ++row)
      weights(c, count)[row] = (values[row] - values[0]) * std::sqrt(n / squares);
    return true;
  }

  FeaturePlan features_;
  Estimator estimator_;
  Adaptation& adaptation_;
  Sweeper& sweeper_;
  FeatureList& list_;
  Column root_;
  Column step_;  // In probes.
  RowPlacement<double> out_;
};

}  // namespace advest::adapted

// The stages of a tile that are the same for every model. Each takes a row at a time across the
// lanes, so that a processor reads its tables once for the whole tile.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../math/dual.hpp"
#include "../model/density.hpp"
#include "tile.hpp"

namespace advest {

// Calls `use.operator()<count>(first)` for runs of the indices from `first` up to `end`. A CPU
// takes four at a time, which share their loads and stores.
template <class Use>
ADVEST_INLINE void for_each_run(std::size_t first, std::size_t end, Use use) {
  for (; first + 4 <= end && !on_device; first += 4) use.template operator()<4>(first);
  for (; first < end; ++first) use.template operator()<1>(first);
}

// Puts each outcome's innovation in its place, with its slopes in theta if the tile has those. The
// stages that follow treat the innovations as the outcomes.
template <class N>
ADVEST_INLINE void take_innovations(const Shape& shape, const double* slopes, bool derived,
                                    Lanes<N> lanes) {
  const Rows& rows = shape.rows;
  const std::uint32_t d = shape.plan.outcomes;
  for (std::uint32_t c = d - 1; c > 0; --c) {
    for (std::uint32_t b = 0; b < c; ++b) {
      const N factor = -slopes[c * d + b];
      lanes.add_multiple(rows.columns + c, factor, rows.columns + b, 1);
      lanes.add_multiple(rows.outcome_slopes + c * shape.p, factor,
                         rows.outcome_slopes + b * shape.p, derived ? shape.p : 0);
    }
  }
}

// The simulator weighs its second derivatives by the logit's gradient in the outcomes themselves.
template <class N>
ADVEST_INLINE void restore_logit_gradient(const Shape& shape, const double* slopes,
                                          Lanes<N> lanes) {
  const std::uint32_t first = shape.rows.logit_gradient;
  const std::uint32_t d = shape.plan.outcomes;
  for (std::uint32_t b = 0; b < d; ++b) {
    for (std::uint32_t c = b + 1; c < d; ++c)
      lanes.add_multiple(first + b, -slopes[c * d + b], first + c, 1);
  }
}

// The chain rule is written out here, since a dual that had been through a choice of curve would no
// longer know at compile time which of its derivatives are zero.
template <int order, class N>
ADVEST_INLINE void evaluate_bases(const Shape& shape, const FeatureTable& table, Lanes<N> lanes) {
  using T = Derived<N, 1, order>;
  const FeaturePlan& plan = shape.plan;
  const Rows& rows = shape.rows;
  const std::uint32_t places = plan.places();
  const std::uint32_t row_values = plan.network() ? rows.columns + plan.outcomes : rows.row_scales;
  const bool by_row = plan.network() ? plan.covariates > 0 : plan.weights() > 0;
  for (std::uint32_t c = 0; c < plan.curved_columns(); ++c) {
    const bool adjusted = c < plan.outcomes && (by_row || plan.tied(c));
    if (adjusted) {
      for (const Lane<N> lane : lanes) {
        const auto of_row = [&](std::uint32_t j) { return lane[row_values + j]; };
        const auto terms = expansion<order, N>(
            residual(plan, table, c, variable<T>(lane[rows.columns + c], 0), of_row));
        for (int i = 0; i <= order; ++i) lane.set(rows.residual + i, terms[i]);
      }
    }
    for (std::uint32_t number = 1 + c * places; number <= (c + 1) * places; ++number) {
      const Curve kind = table.bases[number].curve;
      if (kind == Curve::none) continue;
      const N centre = table.bases[number].centre;
      const N scale = table.bases[number].inverse_scale;
      const N level = table.bases[number].level;
      const bool of_residual = adjusted && kind != Curve::bump;
      const std::uint32_t input = of_residual ? rows.residual : rows.columns + c;
      const std::uint32_t row = rows.bases + 3 * number;
      const auto evaluate = [&](Curve chosen, bool chained) ADVEST_FLATTEN {
        for (const Lane<N> lane : lanes) {
          const auto curve =
              expansion<order, N>(curve_at(chosen, variable<T>((lane[input] - centre) * scale, 0)));
          lane.set(row, curve[0] - level);
          if constexpr (order > 0) {
            const N slope = chained ? scale * lane[input + 1] : scale;
            lane.set(row + 1, curve[1] * slope);
            if constexpr (order > 1) {
              const N second = curve[2] * (slope * slope);
              lane.set(row + 2, chained ? second + curve[1] * (scale * lane[input + 2]) : second);
            }
          }
        }
      };
      // The commonest case gets a loop without branches.
      if (kind == Curve::step && !of_residual) {
        evaluate(Curve::step, false);
      } else {
        evaluate(kind, of_residual);
      }
    }
  }
}

// The logit's derivatives in one outcome, by the product rule.
template <int order, class N>
ADVEST_INLINE void differentiate_features(const Shape& shape, const FitView& fit,
                                          std::uint32_t outcome, Lanes<N> lanes) {
  const Rows& rows = shape.rows;
  const std::uint32_t gradient = rows.logit_gradient + outcome;
  const std::uint32_t hessian = rows.logit_hessian + outcome * shape.plan.outcomes;
  lanes.fill(gradient, 1, 0.0);
  if constexpr (order == 2) lanes.fill(hessian, shape.plan.outcomes, 0.0);
  for (std::uint32_t place = 0; place < shape.involved; ++place) {
    const Involvement each = fit.table.involvements[outcome * shape.involved + place];
    const std::uint32_t slope_row = shape.outcome_block(outcome) + place;
    if (each.feature == 0) {
      if constexpr (order == 2) lanes.fill(slope_row, 1, 0.0);
      continue;
    }
    const std::uint32_t own = rows.bases + 3 * each.own;
    const std::uint32_t other = rows.bases + 3 * each.other;
    const N psi = fit.psi[each.feature];
    for (const Lane<N> lane : lanes) {
      N slope = lane[own + 1] * lane[other];
      if (each.other_outcome == outcome) slope += lane[own] * lane[other + 1];
      lane.add(gradient, psi * slope);
      if constexpr (order == 2) {
        lane.set(slope_row, slope);
        N second = lane[own + 2] * lane[other];
        if (each.other_outcome == outcome) {
          second += 2.0 * lane[own + 1] * lane[other + 1] + lane[own] * lane[other + 2];
        } else if (each.other_outcome != Involvement::no_outcome) {
          lane.add(hessian + each.other_outcome, psi * (lane[own + 1] * lane[other + 1]));
        }
        lane.add(hessian + outcome, psi * second);
      }
    }
  }
}

template <int order, class N>
ADVEST_INLINE void evaluate_tabled_features(const Shape& shape, const FitView& fit,
                                            Lanes<N> lanes) {
  const Rows& rows = shape.rows;
  lanes.fill(rows.bases, 1, 1.0);
  if (shape.plan.by_model()) take_innovations(shape, fit.table.rows.slopes, order > 0, lanes);
  evaluate_bases<order>(shape, fit.table, lanes);
  for (std::uint32_t i = 1; i < shape.k; ++i) {
    const Term term = fit.table.terms[i];
    lanes.scale(rows.features + i, rows.bases + 3 * term.first, rows.bases + 3 * term.second, 1);
  }
  if constexpr (order > 0) {
    for (std::uint32_t c = 0; c < shape.plan.outcomes && !shape.plan.network(); ++c) {
      differentiate_features<order>(shape, fit, c, lanes);
    }
  }
}

// With a density, the row already holds the model's log density.
template <class N>
ADVEST_INLINE void complete_logit(const Shape& shape, const FitView& fit, Lanes<N> lanes) {
  const Rows& rows = shape.rows;
  if (shape.form != Form::density) {
    lanes.fill(rows.logit, 1, fit.psi[0]);
    for_each_run(
        1, fit.flat ? 1 : shape.k, [&]<std::size_t count>(std::size_t first) ADVEST_FLATTEN {
          const auto psi =
              array_of<count>([&](std::size_t i) ADVEST_FLATTEN { return N(fit.psi[first + i]); });
          for (const Lane<N> lane : lanes) {
            N sum = lane[rows.logit];
            ADVEST_UNROLL
            for (std::size_t i = 0; i < count; ++i) sum += psi[i] * lane[rows.features + first + i];
            lane.set(rows.logit, sum);
          }
        });
    return;
  }
  const N log_scale = std::log(fit.noise.scale);
  for (std::uint32_t c = 0; c < shape.plan.outcomes; ++c) {
    for (const Lane<N> lane : lanes) {
      const N z = (lane[rows.columns + c] - fit.noise.location) * (1 / fit.noise.scale);
      lane.add(rows.logit, log_scale - latent_log_density(fit.noise.latent, z));
    }
  }
}

template <class N>
ADVEST_INLINE Weights<N> weights_at(const Loss<N>& loss, Sweep sweep, N logit) {
  Weights<N> weights{{0.0, 0.0}, {0.0, 0.0}};
  if (sweep.real()) {
    loss.template weigh<Side::real>(
        &logit, 1, [&](std::size_t, const Weights<N>& found) { weights.loss = found.loss; });
  } else {
    loss.template weigh<Side::fake>(&logit, 1,
                                    [&](std::size_t, const Weights<N>& found) { weights = found; });
  }
  return weights;
}

// The factors l' and s, and in `rows.second_factors` the root of l'' and then s'. In a variance
// pass, the factors of g's and h's terms.
template <class N>
ADVEST_INLINE void find_factors(const Shape& shape, const FitView& fit, Sweep sweep,
                                Lanes<N> lanes) {
  const Rows& rows = shape.rows;
  const auto chosen = Loss<N>::of(fit.loss, fit.lambda);
  for (const Lane<N> lane : lanes) {
    Weights<N> weights = weights_at(chosen, sweep, lane[rows.logit]);
    // With a density, h is the loss's own gradient in theta, there is no g, and steps are measured
    // by the scores under the weight |l'|, since the likelihood's l'' is 0.
    if (shape.form == Form::density) {
      weights = {{0.0, abs(weights.loss.first)}, {-weights.loss.first, -weights.loss.second}};
    }
    const auto& [loss, scaling] = weights;
    const N weight = lane[rows.weight];
    if (sweep.pass == Pass::variance) {
      const N root = sqrt(weight);
      lane.set(rows.factors, sweep.g_share * root * loss.first);
      lane.set(rows.factors + 1, -sweep.h_share * root * scaling.first);
      lane.set(rows.gram + shape.k + shape.p, root);
    } else {
      lane.set(rows.factors, weight * loss.first);
      lane.set(rows.factors + 1, weight * scaling.first);
      lane.set(rows.second_factors, sqrt(weight * loss.second));
      lane.set(rows.second_factors + 1, weight * scaling.second);
    }
  }
}

// For each parameter: the rows from `first`, one for each outcome, times dy/dtheta. Those slopes
// stand `shift` points before their own.
template <class N>
ADVEST_INLINE void chain(const Shape& shape, std::uint32_t to, std::uint32_t first, Lanes<N> lanes,
                         std::uint32_t shift = 0) {
  const Rows& rows = shape.rows;
  for_each_run(0, shape.p, [&]<std::size_t count>(std::size_t j) ADVEST_FLATTEN {
    for (const Lane<N> lane : lanes) {
      Lane<N> slopes{lane.first - shift + (rows.outcome_slopes + j) * lane.stride, lane.stride};
      auto sums =
          array_of<count>([&](std::size_t i) ADVEST_FLATTEN { return lane[first] * slopes[i]; });
      for (std::size_t c = 1; c < shape.plan.outcomes; ++c) {
        slopes.first += std::size_t{shape.p} * lane.stride;
        const N factor = lane[first + c];
        ADVEST_UNROLL
        for (std::size_t i = 0; i < count; ++i) sums[i] += factor * slopes[i];
      }
      ADVEST_UNROLL
      for (std::size_t i = 0; i < count; ++i) lane.set(to + j + i, sums[i]);
    }
  });
}

// The rows that the products' factors are, by the chain rule.
template <class N>
ADVEST_INLINE void weigh_tile(const Shape& shape, const FitView& fit, Sweep sweep, Lanes<N> lanes) {
  const Rows& rows = shape.rows;
  const std::uint32_t k = shape.k;
  const std::uint32_t p = shape.p;
  const std::uint32_t d = shape.form == Form::density ? 0 : shape.plan.outcomes;
  const int order = sweep.order(shape.form);
  complete_logit(shape, fit, lanes);
  find_factors(shape, fit, sweep, lanes);
  lanes.fill(rows.features, 1, 1.0);
  if (order == 0) {
    lanes.fill(rows.features + k, p, 0.0);
  } else if (shape.form != Form::density && !sweep.by_strips) {
    chain(shape, rows.features + k, rows.logit_gradient, lanes);
  }

  if (sweep.pass == Pass::variance) {
    if (!sweep.joins) lanes.fill(rows.gram, k + p, 0.0);
    lanes.add_scaled(rows.gram, rows.factors, rows.features, k);
    lanes.add_scaled(rows.gram + k, rows.factors + 1, rows.features + k, p);
    return;
  }
  lanes.scale(rows.gram, rows.second_factors, rows.features, order == 2 ? k + p : k);
  if (order < 2) return;
  lanes.scale(rows.factors + 2, rows.second_factors + 1, rows.features + k, p);
  if (shape.form == Form::scores || (shape.form == Form::features && !fit.curved))
    lanes.fill(rows.curvature, static_cast<std::uint32_t>(triangle(p)), 0.0);
  for (std::uint32_t c = 0; c < d; ++c) {
    const std::uint32_t first = shape.outcome_block(c) + shape.involved;
    if (shape.form == Form::scores) {
      lanes.fill(first, p, 0.0);
    } else {
      chain(shape, first, rows.logit_hessian + c * d, lanes);
    }
    lanes.scale(first + p, rows.factors, rows.outcome_slopes + c * p, p);
    lanes.scale(first + 2 * p, rows.factors + 1, rows.outcome_slopes + c * p, p);
  }
  if (shape.plan.by_model()) restore_logit_gradient(shape, fit.table.rows.slopes, lanes);
}

}  // namespace advest

// Turns a block's outcomes into curves, for one SIMD pack of points at a time. D is a number in
// double precision, which outcomes need, and F one in single, which is enough once they are
// standardised.
#pragma once

#include <array>
#include <cstdint>

#include "group_sums.hpp"

namespace advest::adapted {

// Where the design draws put one outcome of each of a group's rows.
struct PlacedOutcome {
  template <class Real>
  using ByRow = std::array<Real, group_rows>;

  ByRow<double> mean;
  ByRow<double> median;  // Of the innovation: the deviation that earlier outcomes do not predict.
  ByRow<double> scale;   // The inverse of a spread, which brings innovations into single's range.
  // The normal score's slopes in the scaled innovation, below -1, up to 0, up to 1 and beyond. The
  // outer two are multiples of their neighbours.
  std::array<ByRow<float>, 4> slopes;
  std::array<ByRow<float>, lead_count_max> lead_means;
};

// Moves of theta along which a block's outcomes are extended.
struct Tangents {
  const Plan* plan;
  const double* changes;  // Of each parameter, for one tangent after another.
  std::uint32_t count;
};

// moved = y + (dy / dtheta) change, by tangent and then by outcome. A few tangents share each load.
template <class D>
ADVEST_INLINE void move_along(const Block<double> block, const Tangents tangents,
                              Columns<double> moved) {
  const Plan& plan = *tangents.plan;
  const std::size_t p = plan.shape.p;
  const std::size_t d = plan.d();
  for (std::size_t c = 0; c < d; ++c) {
    for_each_band<3>(tangents.count, [&](const auto& band) ADVEST_FLATTEN {
      for (std::size_t at = 0; at < block.count; at += group_rows) {
        GroupSums<D, 3> sums([&](std::size_t) { return block.outcomes[c] + at; });
        for (std::size_t j = 0; j < plan.p(); ++j) {
          const std::size_t own = plan.free[j];
          sums.add(block.slopes[c * p + own] + at, [&](std::size_t i, std::size_t) ADVEST_FLATTEN {
            return D(tangents.changes[band[i] * p + own]);
          });
        }
        sums.store([&](std::size_t i) { return moved[band[i] * d + c] + at; });
      }
    });
  }
}

// One block's outcomes, and room for what follows from them.
struct CurveBlock {
  const FeatureList* list;
  const PlacedOutcome* placed;  // For each outcome.
  std::uint32_t copies;
  bool with_rates;
  Columns<const double> outcomes;
  Columns<double> deviations;  // For each outcome.
  Columns<double> wide;        // Scratch: an outcome's flags and mask.
  Columns<float> scores;       // Each outcome's normal score, and then two rows of scratch.
  Columns<float> curves;
  Columns<float> rates;  // Each step's derivative in its normal score.
  Columns<float> gains;  // Each normal score's derivative in its scaled innovation.

  [[nodiscard]] ADVEST_INLINE std::uint32_t count() const { return copies * group_rows; }
};

template <class D>
ADVEST_INLINE void find_cuts(const CurveBlock& block, std::uint32_t c, const Outcome& outcome) {
  for (std::uint32_t i = 0; i < outcome.cut_count; ++i) {
    double* const flag = block.wide[outcome.flag_count() - outcome.cut_count + i];
    const D cut = outcome.cuts[i];
    for (std::size_t at = 0; at < block.count(); at += lane_count<D>) {
      const D y = as_recorded(outcome, D::load(block.outcomes[c] + at));
      // An unexpected NaN stays one, and fails the fit.
      const D below = outcome.may_be_missing() ? D(0.0) : select(y <= infinity, 0, y);
      select(y > cut, 1, below).store(flag + at);
    }
  }
}

// With the flags that exclude a point, and the mask of the points that are left.
template <class D>
ADVEST_INLINE void find_deviations(const CurveBlock& block, std::uint32_t c,
                                   const Outcome& outcome) {
  const double* const means = block.placed[c].mean.data();
  if (!outcome.excludes_points()) {
    return for_each_pack<D>(block.copies, [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
      (as_recorded(outcome, D::load(block.outcomes[c] + at)) - D::load(means + lane))
          .store(block.deviations[c] + at);
    });
  }
  double* const mask = block.wide[outcome.flag_count()];
  for_each_pack<D>(block.copies, [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
    const D y = as_recorded(outcome, D::load(block.outcomes[c] + at));
    D ordinary = outcome.has_gaps ? select(is_nan(y), 0, 1) : D(1.0);
    for_each_exclusion(outcome, y, [&](std::uint32_t i, Condition<D> holds) ADVEST_FLATTEN {
      select(holds, 1, 0).store(block.wide[i] + at);
      ordinary = select(holds, 0, ordinary);
    });
    select(ordinary > 0, y - D::load(means + lane), 0).store(block.deviations[c] + at);
    ordinary.store(mask + at);
  });
}

// Calls `use(lane, at, innovation)` for each pack of outcome c. It is scaled, and is what the
// earlier outcomes' deviations leave of `deviation(lane, at)`.
template <class D, class F, class Deviation, class Use>
ADVEST_INLINE void for_each_innovation(const CurveBlock& block, std::uint32_t c,
                                       Deviation deviation, Use use) {
  const double* const slopes = block.list->slopes + std::size_t{c} * block.list->d;
  const double* const scales = block.placed[c].scale.data();
  for_each_pack<F>(block.copies, [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
    use(lane, at, narrowed<D, F>([&](std::size_t offset) ADVEST_FLATTEN {
          D rest = deviation(lane + offset, at + offset);
          for (std::uint32_t b = 0; b < c; ++b) {
            if (slopes[b] != 0) rest += -slopes[b] * D::load(block.deviations[b] + at + offset);
          }
          return rest * D::load(scales + lane + offset);
        }));
  });
}

template <class D, class F, bool masked, bool with_rates>
ADVEST_INLINE void find_score(const CurveBlock& block, std::uint32_t c, const Outcome& outcome) {
  const PlacedOutcome& placed = block.placed[c];
  const float* const mask = block.scores[block.list->d];
  const F reach = outcome.reach;
  const auto about_median = [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
    return D::load(block.deviations[c] + at) - D::load(&placed.median[lane]);
  };
  const auto store = [&](std::size_t lane, std::size_t at, F e) ADVEST_FLATTEN {
    const auto slope = [&](std::size_t piece) { return F::load(&placed.slopes[piece][lane]); };
    const F inner = select(e < 0, slope(1), slope(2));
    const F outer = select(e < 0, slope(0), slope(3));
    const F size = abs(e) * inner;
    const F beyond = 1.0 + (size - 1.0) * outer;
    const F far = outcome.folds ? reach * reach / beyond : reach;
    const F value = copysign(select(size < 1, size, select(beyond > reach, far, beyond)), e);
    (masked ? value * F::load(mask + at) : value).store(block.scores[c] + at);
    if constexpr (with_rates)
      select(size < 1, inner, select(beyond > reach, 0, inner * outer)).store(block.gains[c] + at);
  };
  for_each_innovation<D, F>(block, c, about_median, store);
}

// Soft steps u / sqrt(1 + u^2) of the normal score. Their slow tails keep a slope far from the
// data.
template <class D, class F, bool masked, bool with_rates>
ADVEST_INLINE void find_steps(const CurveBlock& block, std::uint32_t c, const Outcome& outcome) {
  find_score<D, F, masked, with_rates>(block, c, outcome);
  const FeatureList& list = *block.list;
  const float* const score = block.scores[c];
  const float* const mask = block.scores[list.d];
  for (std::uint32_t i = 0; i < list.step_count(); ++i) {
    const Step step = list.step(outcome, i);
    const F centre = step.centre;
    const F squared = step.squared_width;
    for (std::size_t at = 0; at < block.count(); at += lane_count<F>) {
      const F u = F::load(score + at) - centre;
      const F root = rough_inverse_sqrt(u * u + squared);
      const F kept = masked ? root * F::load(mask + at) : root;
      (u * kept).store(block.curves[step.curve] + at);
      if constexpr (with_rates)
        (squared * kept * (root * root)).store(block.rates[step.curve] + at);
    }
  }
}

template <class D, class F>
ADVEST_INLINE void find_curves(const CurveBlock block) {
  for (std::uint32_t c = 0; c < block.list->d; ++c) {
    const Outcome outcome = block.list->as_swept(c);  // A copy, which no store to a row can change.
    const std::uint32_t flags = outcome.flag_count();
    find_cuts<D>(block, c, outcome);
    if (!outcome.discrete || outcome.unobserved) find_deviations<D>(block, c, outcome);
    for (std::uint32_t i = 0; i < flags; ++i)
      narrow<D>(block.wide[i], block.count(), block.curves[outcome.first_lead + i]);
    if (!outcome.discrete) {
      if (outcome.excludes_points()) {
        narrow<D>(block.wide[flags], block.count(), block.scores[block.list->d]);
        block.with_rates ? find_steps<D, F, true, true>(block, c, outcome)
                         : find_steps<D, F, true, false>(block, c, outcome);
      } else {
        block.with_rates ? find_steps<D, F, false, true>(block, c, outcome)
                         : find_steps<D, F, false, false>(block, c, outcome);
      }
    }
    for (std::uint32_t i = 0; i < outcome.lead_count() && block.list->centres_leads; ++i) {
      float* const lead = block.curves[outcome.first_lead + i];
      for_each_pack<F>(block.copies, [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
        (F::load(lead + at) - F::load(&block.placed[c].lead_means[i][lane])).store(lead + at);
      });
    }
  }
}

}  // namespace advest::adapted

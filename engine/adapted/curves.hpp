// Turns a block's outcomes into curves, for one SIMD pack of points at a time. D is a number in
// double precision, which outcomes need, and F one in single, which is enough once they are
// standardised.
#pragma once

#include <array>
#include <cstdint>

#include "packs.hpp"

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

// moved = y + (dy / dtheta) change. A group's packs are summed side by side, which is quicker.
template <class D>
ADVEST_INLINE void move_along(const Block<double> block, const Plan* plan, const double* change,
                              Columns<double> moved) {
  constexpr std::size_t packs = group_rows / lane_count<D>;
  const std::size_t p = plan->shape.p;
  const std::size_t free_count = plan->p();
  for (std::uint32_t c = 0; c < plan->d(); ++c) {
    for (std::size_t at = 0; at < block.count; at += group_rows) {
      auto sums = array_of<packs>([](std::size_t) ADVEST_FLATTEN { return D(0.0); });
      for (std::size_t j = 0; j < free_count; ++j) {
        const D step = change[plan->free[j]];
        const double* const slopes = block.slopes[c * p + plan->free[j]] + at;
        ADVEST_UNROLL
        for (std::size_t i = 0; i < packs; ++i)
          sums[i] += step * D::load(slopes + i * lane_count<D>);
      }
      ADVEST_UNROLL
      for (std::size_t i = 0; i < packs; ++i) {
        const std::size_t place = at + i * lane_count<D>;
        (D::load(block.outcomes[c] + place) + sums[i]).store(moved[c] + place);
      }
    }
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
  Columns<double> wide;        // Scratch: an outcome's flags, mask and innovation.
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

// Scaled, and about its median unless the deviations are changes.
template <class D, bool centred>
ADVEST_INLINE void find_innovation(const CurveBlock& block, std::uint32_t c, float* to) {
  const PlacedOutcome& placed = block.placed[c];
  const double* const slopes = block.list->slopes + std::size_t{c} * block.list->d;
  double* const innovation = block.wide[lead_count_max + 1];
  const double* rest = block.deviations[c];
  for (std::uint32_t b = 0; b < c; ++b) {
    if (slopes[b] == 0) continue;
    const D slope = slopes[b];
    for (std::size_t at = 0; at < block.count(); at += lane_count<D>)
      (D::load(rest + at) - slope * D::load(block.deviations[b] + at)).store(innovation + at);
    rest = innovation;
  }
  for_each_pack<D>(block.copies, [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
    const D value = D::load(rest + at);
    ((centred ? value - D::load(&placed.median[lane]) : value) * D::load(&placed.scale[lane]))
        .store(innovation + at);
  });
  narrow<D>(innovation, block.count(), to);
}

// In the place of the innovation.
template <class F, bool masked, bool with_rates>
ADVEST_INLINE void find_score(const CurveBlock& block, std::uint32_t c, const Outcome& outcome) {
  const PlacedOutcome& placed = block.placed[c];
  float* const score = block.scores[c];
  const float* const mask = block.scores[block.list->d];
  const F reach = outcome.reach;
  for_each_pack<F>(block.copies, [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
    const F e = F::load(score + at);
    const auto slope = [&](std::size_t piece) { return F::load(&placed.slopes[piece][lane]); };
    const F inner = select(e < 0, slope(1), slope(2));
    const F outer = select(e < 0, slope(0), slope(3));
    const F size = abs(e) * inner;
    const F beyond = 1.0 + (size - 1.0) * outer;
    const F far = outcome.folds ? reach * reach / beyond : reach;
    const F value = copysign(select(size < 1, size, select(beyond > reach, far, beyond)), e);
    (masked ? value * F::load(mask + at) : value).store(score + at);
    if constexpr (with_rates)
      select(size < 1, inner, select(beyond > reach, 0, inner * outer)).store(block.gains[c] + at);
  });
}

// Soft steps u / sqrt(1 + u^2) of the normal score. Their slow tails keep a slope far from the
// data.
template <class F, bool masked, bool with_rates>
ADVEST_INLINE void find_steps(const CurveBlock& block, std::uint32_t c, const Outcome& outcome) {
  find_score<F, masked, with_rates>(block, c, outcome);
  const float* const score = block.scores[c];
  const float* const mask = block.scores[block.list->d];
  block.list->for_each_step(outcome,
                            [&](std::uint32_t i, double centre, double width) ADVEST_FLATTEN {
                              const F shift = centre;
                              const F squared = width * width;
                              for (std::size_t at = 0; at < block.count(); at += lane_count<F>) {
                                const F u = F::load(score + at) - shift;
                                const F root = rough_inverse_sqrt(u * u + squared);
                                const F kept = masked ? root * F::load(mask + at) : root;
                                (u * kept).store(block.curves[i] + at);
                                if constexpr (with_rates)
                                  (squared * kept * (root * root)).store(block.rates[i] + at);
                              }
                            });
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
      find_innovation<D, true>(block, c, block.scores[c]);
      if (outcome.excludes_points()) {
        narrow<D>(block.wide[flags], block.count(), block.scores[block.list->d]);
        block.with_rates ? find_steps<F, true, true>(block, c, outcome)
                         : find_steps<F, true, false>(block, c, outcome);
      } else {
        block.with_rates ? find_steps<F, false, true>(block, c, outcome)
                         : find_steps<F, false, false>(block, c, outcome);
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

// The work on one block, for one SIMD pack of a group's rows at a time. D is a number in double
// precision, which outcomes need, and F one in single, which is enough once they are standardised.
#pragma once

#include <array>
#include <cstdint>

#include "../math/decompositions.hpp"
#include "../math/stratified.hpp"
#include "../model/black_box.hpp"
#include "filter.hpp"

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

inline constexpr std::uint32_t few_bits = 6;

struct DrawRequest {
  Stream stream;
  const Latent* kinds;
  std::uint32_t latent_count;
  std::uint32_t first_row;  // Of the group.
  std::uint32_t first_copy;
  std::uint32_t copies;
  bool stratified;
  bool few;              // There are at most 2^few_bits copies in all, which are quicker to draw.
  bool own_rows;         // Each row is stratified by itself, and not the whole group.
  std::uint32_t design;  // If not 0, the draws are this many midpoints for each row.
};

template <std::uint32_t bits>
ADVEST_INLINE void draw_words(const DrawRequest& request, std::uint32_t latent,
                              std::uint32_t* words) {
  const std::array<std::uint32_t, 32> directions = directions_of(latent);
  const std::uint32_t by_row = request.own_rows && request.design == 0 ? 1 : 0;
  std::array<std::uint32_t, group_rows> orders;
  std::array<std::uint32_t, group_rows> values;
  for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
    const auto scrambling =
        Scrambling::of(request.stream, latent, by_row * (request.first_row + lane));
    orders[lane] = scrambling.order;
    values[lane] = scrambling.values;
  }
  // The lanes of a shared design are each stratified, and so is any prefix of other shared draws.
  const std::uint32_t per_lane = request.own_rows ? 0 : request.design > 0 ? request.design : 1;
  const std::uint32_t per_copy = per_lane == 1 ? group_rows : 1;
  for (std::uint32_t i = 0; i < request.copies; ++i, words += group_rows) {
    const std::uint32_t copy = request.first_copy + i;
    if (!request.stratified) {
      for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
        words[lane] = random_words(request.stream, latent, copy, request.first_row + lane,
                                   ScalarMultiply{})[0];
      }
      continue;
    }
    ADVEST_ROLLED_EVERYWHERE
    for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
      words[lane] = stratified_word<bits>(directions, {orders[lane], values[lane]},
                                          lane * per_lane + copy * per_copy);
    }
  }
}

template <class D>
ADVEST_INLINE void draw_block(const DrawRequest request, Columns<double> latents) {
  const std::uint32_t count = request.copies * group_rows;
  const double strata =
      request.design == 0 ? 0x1p32 : request.design * (request.own_rows ? 1.0 : group_rows);
  for (std::uint32_t latent = 0; latent < request.latent_count; ++latent) {
    std::array<std::uint32_t, tile_size> words;
    if (request.own_rows && request.few) {
      draw_words<few_bits>(request, latent, words.data());
    } else {
      draw_words<32>(request, latent, words.data());
    }
    draw_from_words<D>(words.data(), count, request.kinds[latent], strata, latents[latent]);
  }
}

// moved = y + (dy / dtheta) change
template <class D>
ADVEST_INLINE void move_along(const Block<double> block, const Plan& plan, const double* change,
                              Columns<double> moved) {
  for (std::uint32_t c = 0; c < plan.d(); ++c) {
    for (std::uint32_t at = 0; at < block.count; at += lane_count<D>) {
      D sum = 0.0;
      for (std::uint32_t j = 0; j < plan.p(); ++j) {
        sum += change[plan.free[j]] * D::load(block.slopes[c * plan.shape.p + plan.free[j]] + at);
      }
      (D::load(block.outcomes[c] + at) + sum).store(moved[c] + at);
    }
  }
}

// One block's outcomes, and room for what follows from them.
struct CurveBlock {
  const FeatureList* list;
  const PlacedOutcome* placed;  // For each outcome.
  std::uint32_t copies;
  Columns<const double> outcomes;
  Columns<double> deviations;  // For each outcome.
  Columns<double> wide;        // Scratch: an outcome's flags, innovation and mask.
  Columns<float> scores;       // Each outcome's normal score, and then one's mask.
  Columns<float> curves;
};

template <class D>
ADVEST_INLINE void find_flags(const CurveBlock& block, std::uint32_t c, const Outcome& outcome) {
  const PlacedOutcome& placed = block.placed[c];
  const std::uint32_t flags = outcome.flag_count();
  for_each_pack<D>(block.copies, [&](std::uint32_t lane, std::uint32_t at) ADVEST_FLATTEN {
    const D y = as_recorded(outcome, D::load(block.outcomes[c] + at));
    D deviation = y - D::load(&placed.mean[lane]);
    D ordinary = 1.0;
    for_each_exclusion(outcome, y, [&](std::uint32_t i, Condition<D> holds) ADVEST_FLATTEN {
      select(holds, 1, 0).store(block.wide[i] + at);
      deviation = select(holds, 0, deviation);
      ordinary = select(holds, 0, ordinary);
    });
    // An unexpected NaN stays one, and fails the fit.
    const D below = outcome.unobserved ? D(0.0) : select(y <= infinity, 0, y);
    for (std::uint32_t i = 0; i < outcome.cut_count; ++i) {
      select(y > outcome.cuts[i], 1, below).store(block.wide[flags - outcome.cut_count + i] + at);
    }
    deviation.store(block.deviations[c] + at);
    ordinary.store(block.wide[flags] + at);
  });
}

template <class D>
ADVEST_INLINE void find_innovation(const CurveBlock& block, std::uint32_t c, double* innovation) {
  const PlacedOutcome& placed = block.placed[c];
  const double* const slopes = block.list->slopes + std::size_t{c} * block.list->d;
  for_each_pack<D>(block.copies, [&](std::uint32_t lane, std::uint32_t at) ADVEST_FLATTEN {
    D rest = D::load(block.deviations[c] + at) - D::load(&placed.median[lane]);
    for (std::uint32_t b = 0; b < c; ++b) {
      if (slopes[b] != 0) rest = rest - slopes[b] * D::load(block.deviations[b] + at);
    }
    (rest * D::load(&placed.scale[lane])).store(innovation + at);
  });
}

// Soft steps u / sqrt(1 + u^2) of the normal score. Their slow tails keep a slope far from the
// data.
template <class F>
ADVEST_INLINE void find_steps(const CurveBlock& block, std::uint32_t c, const Outcome& outcome) {
  const PlacedOutcome& placed = block.placed[c];
  float* const score = block.scores[c];
  const float* const ordinary = block.scores[block.list->d];
  const F reach = outcome.reach;
  for_each_pack<F>(block.copies, [&](std::uint32_t lane, std::uint32_t at) ADVEST_FLATTEN {
    const F e = F::load(score + at);
    const auto slope = [&](std::size_t piece) { return F::load(&placed.slopes[piece][lane]); };
    const F inner = select(e < 0, slope(1), slope(2));
    const F size = abs(e) * inner;
    const F beyond = 1.0 + (size - 1.0) * select(e < 0, slope(0), slope(3));
    const F far = outcome.folds ? reach * reach / beyond : reach;
    const F value = copysign(select(size < 1, size, select(beyond > reach, far, beyond)), e);
    (value * F::load(ordinary + at)).store(score + at);
  });
  const auto step = [&](float* to, double centre, double width, const float* means) ADVEST_FLATTEN {
    const F shift = centre;
    const F squared = width * width;
    for_each_pack<F>(block.copies, [&](std::uint32_t lane, std::uint32_t at) ADVEST_FLATTEN {
      const F u = F::load(score + at) - shift;
      const F value = u * F::load(ordinary + at) * inverse_sqrt(u * u + squared);
      (means == nullptr ? value : value - F::load(means + lane)).store(to + at);
    });
  };
  for (std::uint32_t i = 0; i < coarse_count; ++i) {
    const std::uint32_t lead = outcome.flag_count() + i;
    step(block.curves[outcome.first_lead + lead], (i - 1.0) * coarse_width, coarse_width,
         placed.lead_means[lead].data());
  }
  const FeatureList& list = *block.list;
  for (std::uint32_t i = 0; i < list.fine_count; ++i) {
    step(block.curves[outcome.first_fine + i], list.fine_centres[i], list.fine_widths[i], nullptr);
  }
}

template <class D, class F>
ADVEST_INLINE void find_curves(const CurveBlock block) {
  const std::uint32_t count = block.copies * group_rows;
  for (std::uint32_t c = 0; c < block.list->d; ++c) {
    const Outcome outcome = block.list->as_swept(c);  // A copy, which no store to a row can change.
    const std::uint32_t flags = outcome.flag_count();
    find_flags<D>(block, c, outcome);
    for (std::uint32_t i = 0; i < flags; ++i) {
      float* const flag = block.curves[outcome.first_lead + i];
      narrow(block.wide[i], count, flag);
      for_each_pack<F>(block.copies, [&](std::uint32_t lane, std::uint32_t at) ADVEST_FLATTEN {
        (F::load(flag + at) - F::load(&block.placed[c].lead_means[i][lane])).store(flag + at);
      });
    }
    if (outcome.discrete) continue;
    find_innovation<D>(block, c, block.wide[flags + 1]);
    narrow(block.wide[flags + 1], count, block.scores[c]);
    narrow(block.wide[flags], count, block.scores[block.list->d]);
    find_steps<F>(block, c, outcome);
  }
}

// A block's curves, with its group's weights. A lane beyond the last row has weights of 0.
struct FeatureBlock {
  const FeatureList* list;
  std::uint32_t copies;
  Columns<const float> curves;
  Columns<const float> weights;
};

// Each row's sums over its copies: of every term, and then of every feature.
template <class F>
ADVEST_INLINE void sum_copies(const FeatureBlock block, Columns<float> terms,
                              Columns<float> features) {
  const FeatureList list = *block.list;
  const std::uint32_t end = block.copies * group_rows;
  for (std::uint32_t lane = 0; lane < group_rows; lane += lane_count<F>) {
    for (std::uint32_t i = 0; i < list.curve_count; ++i) {
      F sum = 0.0;
      for (std::uint32_t at = lane; at < end; at += group_rows)
        sum += F::load(block.curves[i] + at);
      sum.store(terms[i] + lane);
    }
    for (std::uint32_t i = 0; i < list.pair_count; ++i) {
      const float* const first = block.curves[list.pairs[i].first];
      const float* const second = block.curves[list.pairs[i].second];
      F sum = 0.0;
      for (std::uint32_t at = lane; at < end; at += group_rows)
        sum += F::load(first + at) * F::load(second + at);
      sum.store(terms[list.curve_count + i] + lane);
    }
    for (std::uint32_t i = 0; i < list.count; ++i) {
      const Feature feature = list.features[i];
      (F::load(terms[feature.term] + lane) * F::load(block.weights[feature.weight] + lane))
          .store(features[i] + lane);
    }
  }
}

// Every feature at every point, less its centre in that row.
template <class F>
ADVEST_INLINE void expand(const FeatureBlock block, Columns<const float> centres,
                          Columns<float> features) {
  const FeatureList list = *block.list;
  for (std::uint32_t i = 0; i < list.count; ++i) {
    const Feature feature = list.features[i];
    const bool paired = feature.term >= list.curve_count;
    const Pair pair = paired ? list.pairs[feature.term - list.curve_count] : Pair{feature.term, 0};
    const float* const weights = block.weights[feature.weight];
    for_each_pack<F>(block.copies, [&](std::uint32_t lane, std::uint32_t at) ADVEST_FLATTEN {
      const F value = F::load(block.curves[pair.first] + at) * F::load(weights + lane);
      const F centre = F::load(centres[i] + lane) * F::load(block.weights[0] + lane);
      ((paired ? value * F::load(block.curves[pair.second] + at) : value) - centre)
          .store(features[i] + at);
    });
  }
}

// `combined` = `matrix` times `rows`, for `count` points.
template <class F>
ADVEST_INLINE void combine(const Dense& matrix, Columns<const float> rows, std::uint32_t count,
                           Columns<float> combined) {
  constexpr std::uint32_t packs = group_rows / lane_count<F>;
  for (std::uint32_t at = 0; at < count; at += group_rows) {
    for (std::size_t j = 0; j < matrix.rows(); ++j) {
      auto sums = array_of<packs>([](std::size_t) { return F(0.0); });
      for (std::size_t i = 0; i < matrix.columns(); ++i) {
        const F factor = matrix(j, i);
        ADVEST_UNROLL
        for (std::uint32_t pack = 0; pack < packs; ++pack)
          sums[pack] += factor * F::load(rows[i] + at + pack * lane_count<F>);
      }
      ADVEST_UNROLL
      for (std::uint32_t pack = 0; pack < packs; ++pack)
        sums[pack].store(combined[j] + at + pack * lane_count<F>);
    }
  }
}

// Sorts each row's copies, of which there are a power of two, by Batcher's odd-even merges.
template <class D>
ADVEST_INLINE void sort_copies(double* values, std::uint32_t copies) {
  for (std::uint32_t run = 1; run < copies; run *= 2) {
    for (std::uint32_t gap = run; gap > 0; gap /= 2) {
      for (std::uint32_t first = gap & (run - 1); first + gap < copies; first += 2 * gap) {
        if ((first ^ (first + gap)) >= 2 * run) continue;
        double* const low = values + std::size_t{first} * group_rows;
        double* const high = low + std::size_t{gap} * group_rows;
        for (std::uint32_t at = 0; at < gap * group_rows; at += lane_count<D>) {
          const D a = D::load(low + at);
          const D b = D::load(high + at);
          select(a < b, a, b).store(low + at);
          select(a < b, b, a).store(high + at);
        }
      }
    }
  }
}

// A back end's compiled stages.
struct Stages {
  void (*draw_block)(DrawRequest, Columns<double> latents);
  void (*move_along)(Block<double>, const Plan&, const double* change, Columns<double> moved);
  void (*find_curves)(CurveBlock);
  void (*sum_copies)(FeatureBlock, Columns<float> terms, Columns<float> features);
  void (*expand)(FeatureBlock, Columns<const float> centres, Columns<float> features);
  void (*combine)(const Dense&, Columns<const float>, std::uint32_t count, Columns<float> combined);
  void (*sort_copies)(double* values, std::uint32_t copies);
  void (*run_filter)(FilterBlock);
  void (*find_summary_curves)(History, Columns<const float> past, std::uint32_t count,
                              Columns<float> curves);
  void (*add)(const float* values, std::size_t count, double* totals);
  void (*multiply)(const RowProduct&, const float* values, std::uint32_t count, float* products);
};

// All that the estimator needs of a back end. It never runs a loop over points itself, so one
// thread of a CUDA block could lead while the block does this work.
struct Machine {
  Stages stages;
  Simulator<double> simulator;
  BlackBox black_box;                                // In its place, if the plan has whole samples.
  void (*run_formulas)(Sweep, const Tile<double>&);  // For the model's own features.
  void (*propose)(const void* context, const DataSummary&, double* theta);
  void (*sort)(const void* context, double* values, std::size_t count);
  const void* context;
  bool (*stopped)(const void* context);
};

}  // namespace advest::adapted

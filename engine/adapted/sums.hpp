// From a block's curves to its features, and their sums over each row's copies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "../math/decompositions.hpp"
#include "curves.hpp"

namespace advest::adapted {

// A block's curves, with its group's weights. A lane beyond the last row has weights of 0.
struct FeatureBlock {
  const FeatureList* list;
  std::uint32_t copies;
  Columns<const float> curves;
  Columns<const float> weights;
  const float* masses;  // What each point counts for. It is null if that is 1.
};

// Writes each row's sum of `count` quantities, times the points' masses if there are any. Quantity
// i is `quantity(i)(at)` at a point, and `height` of them are summed side by side.
template <class F, std::size_t height, class Quantity>
ADVEST_INLINE void sum_by_row(std::size_t count, std::size_t copies, const float* masses,
                              Columns<float> to, Quantity quantity) {
  for_each_band<height>(count, [&](const auto& band) ADVEST_FLATTEN {
    const auto values =
        array_of<height>([&](std::size_t i) ADVEST_FLATTEN { return quantity(band[i]); });
    GroupSums<F, height> sums;
    for (std::size_t copy = 0; copy < copies; ++copy) {
      sums.add(masses == nullptr ? nullptr : masses + copy * group_rows,
               [&](std::size_t i, std::size_t lane)
                   ADVEST_FLATTEN { return values[i](copy * group_rows + lane); });
    }
    sums.store([&](std::size_t i) { return to[band[i]]; });
  });
}

// `terms` has the curves' sums already.
template <class F>
ADVEST_INLINE void finish_sums(const FeatureBlock& block, Columns<float> terms,
                               Columns<float> features) {
  const FeatureList& list = *block.list;
  sum_by_row<F, 3>(list.pair_count, block.copies, block.masses,
                   {terms[list.curve_count], terms.stride}, [&](std::size_t i) ADVEST_FLATTEN {
                     return
                         [first = block.curves[list.pairs[i].first],
                          second = block.curves[list.pairs[i].second]](std::size_t at)
                             ADVEST_FLATTEN { return F::load(first + at) * F::load(second + at); };
                   });
  const Columns<const float> weights = block.weights;
  float* to = features.first;
  for (const Feature feature : std::span(list.features, list.count)) {
    for (std::size_t lane = 0; lane < group_rows; lane += lane_count<F>) {
      (F::load(terms[feature.term] + lane) * F::load(weights[feature.weight] + lane))
          .store(to + lane);
    }
    to += features.stride;
  }
}

// Each row's sums over its copies: of every term, and then of every feature.
template <class F>
ADVEST_INLINE void sum_copies(const FeatureBlock block, Columns<float> terms,
                              Columns<float> features) {
  sum_by_row<F, 5>(block.list->curve_count, block.copies, block.masses, terms,
                   [&](std::size_t i) ADVEST_FLATTEN {
                     return [curve = block.curves[i]](std::size_t at)
                                ADVEST_FLATTEN { return F::load(curve + at); };
                   });
  finish_sums<F>(block, terms, features);
}

// Outcomes that lie a short way from others, whose curves and rates are at hand.
struct MovedBlock {
  CurveBlock curves;
  FeatureBlock features;
  Columns<const double> from;
  Columns<const double> to;
  Columns<float> leads;  // Room for the moved ones.
};

// The change in outcome c's normal score, and that times each point's mass.
template <class D, class F>
ADVEST_INLINE void find_move(const MovedBlock& moved, std::uint32_t c, float* move,
                             float* weighted) {
  const CurveBlock& block = moved.curves;
  const float* const masses = moved.features.masses;
  const bool plain = block.list->d == 1 && !block.list->outcomes[c].may_be_missing();
  const auto change = [&](std::size_t, std::size_t at) ADVEST_FLATTEN {
    const D from = D::load(moved.from[c] + at);
    const D found = D::load(moved.to[c] + at) - from;
    if (plain) return found;
    const D observed = select(from <= infinity, found, 0);
    observed.store(block.deviations[c] + at);
    return observed;
  };
  for_each_innovation<D, F>(block, c, change, [&](std::size_t, std::size_t at, F e) ADVEST_FLATTEN {
    // Beyond a score's reach, even an infinite move changes nothing.
    const F gain = F::load(block.gains[c] + at);
    const F own = select(gain > 0, e * gain, 0);
    if (!plain) own.store(move + at);
    (masses == nullptr ? own : own * F::load(masses + at)).store(weighted + at);
  });
}

// As `sum_copies`, by the chain rule. That takes a product for each step, in place of a root.
template <class D, class F>
ADVEST_INLINE void sum_moved(const MovedBlock moved, Columns<const float> base_terms,
                             Columns<float> terms, Columns<float> features) {
  const CurveBlock& block = moved.curves;
  const FeatureList& list = *block.list;
  float* const move = block.scores[list.d];
  float* const weighted = block.scores[list.d + 1];
  for (std::uint32_t c = 0; c < list.d; ++c) {
    const Outcome& outcome = list.outcomes[c];
    const std::uint32_t first_step = outcome.first_lead + outcome.flag_count();
    for (std::uint32_t i = outcome.first_lead; i < first_step; ++i) {
      for (std::size_t lane = 0; lane < group_rows; lane += lane_count<F>)
        F::load(base_terms[i] + lane).store(terms[i] + lane);
      for (std::size_t at = 0; at < block.count(); at += lane_count<F>)
        F::load(block.curves[i] + at).store(moved.leads[i] + at);
    }
    if (outcome.discrete) continue;
    find_move<D, F>(moved, c, move, weighted);
    for_each_band<5>(list.step_count(), [&](auto band) ADVEST_FLATTEN {
      for (std::size_t& step : band) step = list.step(outcome, step).curve;
      GroupSums<F, 5> sums([&](std::size_t i) { return base_terms[band[i]]; });
      for (std::size_t at = 0; at < block.count(); at += group_rows) {
        sums.add(weighted + at, [&](std::size_t i, std::size_t lane) ADVEST_FLATTEN {
          return F::load(block.rates[band[i]] + at + lane);
        });
      }
      sums.store([&](std::size_t i) { return terms[band[i]]; });
    });
    for (std::uint32_t i = first_step; i < first_step + coarse_count && list.pair_count > 0; ++i) {
      for (std::size_t at = 0; at < block.count(); at += lane_count<F>) {
        (F::load(block.curves[i] + at) + F::load(block.rates[i] + at) * F::load(move + at))
            .store(moved.leads[i] + at);
      }
    }
  }
  FeatureBlock paired = moved.features;
  paired.curves = moved.leads;
  finish_sums<F>(paired, terms, features);
}

// Feature i as a function of the point: less its centre in that row, and times the point's scale if
// there are `scales`.
template <class F>
ADVEST_INLINE auto centred_feature(const FeatureBlock& block, std::size_t i,
                                   Columns<const float> centres, const float* scales) {
  const FeatureList& list = *block.list;
  const Feature feature = list.features[i];
  const bool paired = feature.term >= list.curve_count;
  const Pair pair = paired ? list.pairs[feature.term - list.curve_count] : Pair{feature.term, 0};
  const auto by_pack = [](const float* group) ADVEST_FLATTEN {
    return array_of<group_rows / lane_count<F>>(
        [group](std::size_t pack) ADVEST_FLATTEN { return F::load(group + pack * lane_count<F>); });
  };
  return [paired, scales, first = block.curves[pair.first], second = block.curves[pair.second],
          weights = by_pack(block.weights[feature.weight]),
          own_centres = by_pack(centres[i])](std::size_t at) ADVEST_FLATTEN {
    const std::size_t pack = at % group_rows / lane_count<F>;
    const F term = paired ? F::load(first + at) * F::load(second + at) : F::load(first + at);
    const F value = term * weights[pack] - own_centres[pack];
    return scales == nullptr ? value : value * F::load(scales + at);
  };
}

// Every feature at every point, centred, and times the point's mass. Given room for `roots`, it is
// times the mass's square root instead.
template <class F>
ADVEST_INLINE void expand(const FeatureBlock block, Columns<const float> centres, float* roots,
                          Columns<float> features) {
  const std::size_t count = std::size_t{block.copies} * group_rows;
  const float* scales = block.masses;
  if (scales != nullptr && roots != nullptr) {
    for (std::size_t at = 0; at < count; at += lane_count<F>)
      sqrt(F::load(scales + at)).store(roots + at);
    scales = roots;
  }
  for (std::size_t i = 0; i < block.list->count; ++i) {
    const auto value = centred_feature<F>(block, i, centres, scales);
    float* const to = features[i];
    for (std::size_t copy = 0; copy < block.copies; ++copy) {
      ADVEST_UNROLL
      for (std::size_t lane = 0; lane < group_rows; lane += lane_count<F>)
        value(copy * group_rows + lane).store(to + copy * group_rows + lane);
    }
  }
}

// Replaces each centre with its row's sum of the squares of what `expand` would give.
template <class F>
ADVEST_INLINE void sum_squares(const FeatureBlock block, Columns<float> centres) {
  sum_by_row<F, 1>(
      block.list->count, block.copies, nullptr, centres, [&](std::size_t i) ADVEST_FLATTEN {
        return [value = centred_feature<F>(block, i, centres, block.masses)](std::size_t at)
                   ADVEST_FLATTEN {
                     const F gap = value(at);
                     return gap * gap;
                   };
      });
}

// Each curve's squared distance from the `earlier` one, by row. It then takes that one's place.
template <class F>
ADVEST_INLINE void find_distances(const FeatureBlock block, Columns<float> earlier,
                                  Columns<float> distances) {
  // A band of several would take its last curve more than once.
  sum_by_row<F, 1>(block.list->curve_count, block.copies, block.masses, distances,
                   [&](std::size_t i) ADVEST_FLATTEN {
                     return [curve = block.curves[i], last = earlier[i]](std::size_t at)
                                ADVEST_FLATTEN {
                                  const F now = F::load(curve + at);
                                  const F change = now - F::load(last + at);
                                  now.store(last + at);
                                  return change * change;
                                };
                   });
}

// A matrix in single precision, row by row.
struct Mix {
  float* entries = nullptr;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;

  // To at most as many entries as it has room for.
  template <MatrixLike A>
  ADVEST_HD void set(const A& a) {
    rows = static_cast<std::uint32_t>(a.rows());
    columns = static_cast<std::uint32_t>(a.columns());
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j)
        entries[i * columns + j] = static_cast<float>(a(i, j));
    }
  }
};

// `combined` = `mix` times `rows`, for `count` points. Four of its rows share each load.
template <class F>
ADVEST_INLINE void combine(const Mix mix, Columns<const float> rows, std::uint32_t count,
                           Columns<float> combined) {
  for_each_band<4>(mix.rows, [&](const auto& band) ADVEST_FLATTEN {
    for (std::size_t at = 0; at < count; at += group_rows) {
      GroupSums<F, 4> sums;
      for (std::uint32_t j = 0; j < mix.columns; ++j) {
        sums.add(rows[j] + at, [&](std::size_t i, std::size_t) ADVEST_FLATTEN {
          return F(mix.entries[band[i] * mix.columns + j]);
        });
      }
      sums.store([&](std::size_t i) { return combined[band[i]] + at; });
    }
  });
}

}  // namespace advest::adapted

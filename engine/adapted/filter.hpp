// A series' filter on one block, whose lanes are paths and whose copies are periods.
#pragma once

#include <array>
#include <cstdint>
#include <numbers>

#include "feature_list.hpp"
#include "packs.hpp"

namespace advest::adapted {

struct FilterBlock {
  const FeatureList* list;
  std::uint32_t periods;
  bool begins;              // Whether the first of them is the paths' first.
  Columns<float> state;     // The summaries that come next, with one value for each path.
  Columns<double> columns;  // The covariates follow the outcomes, whose place surprises take.
  Columns<float> past;      // Each period's summaries, and then each outcome's residual.
};

template <class D, class F>
class Filter {
 public:
  ADVEST_INLINE explicit Filter(const FilterBlock& block)
      : block_(block), history_(block.list->history), count_(block.periods * group_rows) {}

  ADVEST_INLINE void run() const {
    for (std::uint32_t c = 0; c < history_.d; ++c) {
      const float* const now = standardise(c, residuals(c));
      const std::uint32_t first = history_.first_level(c);
      for (std::uint32_t i = 0; i < history_.lags(); ++i)
        average(first + i, 0, i == 0 ? now : block_.past[first + i - 1]);
      for (std::uint32_t i = 0; i < Summaries::level_average_count; ++i)
        average(first + history_.lags() + i, Summaries::level_decay(i), now);
    }
    for (std::uint32_t c = 0; c < history_.covariates; ++c) {
      const std::uint32_t first = history_.of_covariate(c);
      average(first + 1, 0, standardise(history_.d + c, block_.past[first]));
      average(first + 2, Summaries::level_decay(0), block_.past[first + 1]);
    }
    for (std::uint32_t c = 0; c < history_.d; ++c) {
      find_residuals(c);
      if (!block_.list->outcomes[c].discrete) find_surprises(c);
    }
  }

 private:
  [[nodiscard]] ADVEST_INLINE float* residuals(std::uint32_t c) const {
    return block_.past[history_.count() + c];
  }

  // The result is finite even where a value is not, so that one period cannot spoil the rest.
  ADVEST_INLINE const float* standardise(std::uint32_t c, float* to) const {
    const Standard standard = history_.columns[c];
    const Outcome outcome = c < history_.d ? block_.list->outcomes[c] : Outcome{};
    std::array<double, tile_size> wide;
    for (std::uint32_t at = 0; at < count_; at += lane_count<D>) {
      const D y = as_recorded(outcome, D::load(block_.columns[c] + at));
      y.store(block_.columns[c] + at);
      const D v = (y - standard.centre) * standard.unit;
      select(abs(v) < 1e8, v, select(abs(v) > 1, copysign(D(1e8), v), 0)).store(&wide[at]);
    }
    narrow<D>(wide.data(), count_, to);
    return to;
  }

  // Summary i is an average of the values before each period or, with no decay, their lag. A path
  // is taken to have stood still before it, so that its first surprise is never huge.
  ADVEST_INLINE void average(std::uint32_t i, double decay, const float* values) const {
    const F kept = decay;
    const F added = 1 - decay;
    float* const to = block_.past[i];
    for (std::uint32_t lane = 0; lane < group_rows; lane += lane_count<F>) {
      F sum = F::load(block_.state[i] + lane);
      if (block_.begins) sum = i < history_.level_count() ? F::load(values + lane) : F(1.0);
      for (std::uint32_t at = lane; at < count_; at += group_rows) {
        sum.store(to + at);
        sum = kept * sum + added * F::load(values + at);
      }
      sum.store(block_.state[i] + lane);
    }
  }

  // A constant, plus a weight times each of `count` summaries.
  ADVEST_INLINE void predict(const double* weights, std::uint32_t first, std::uint32_t count,
                             float* to) const {
    for (std::uint32_t at = 0; at < count_; at += lane_count<F>) F(weights[0]).store(to + at);
    for (std::uint32_t i = 0; i < count; ++i) {
      const F weight = weights[1 + i];
      const float* const summary = block_.past[first + i];
      for (std::uint32_t at = 0; at < count_; at += lane_count<F>)
        (F::load(to + at) + weight * F::load(summary + at)).store(to + at);
    }
  }

  // They take the place of the standardised outcome.
  ADVEST_INLINE void find_residuals(std::uint32_t c) const {
    std::array<float, tile_size> row;
    predict(history_.forecast(c), 0, history_.level_count(), row.data());
    const F unit = history_.units[c];
    float* const to = residuals(c);
    for (std::uint32_t at = 0; at < count_; at += lane_count<F>) {
      const F residual = (F::load(to + at) - F::load(&row[at])) * unit;
      residual.store(to + at);
      abs(residual).store(&row[at]);
    }
    for (std::uint32_t i = 0; i < Summaries::size_count; ++i)
      average(history_.first_size(c) + i, Summaries::size_decay(i), row.data());
  }

  // A surprise stands where the data do, and a value that a flag marks stays as it is.
  ADVEST_INLINE void find_surprises(std::uint32_t c) const {
    const Outcome outcome = block_.list->outcomes[c];
    std::array<float, tile_size> scales;
    predict(history_.scale(c), history_.first_size(c), Summaries::size_count, scales.data());
    std::array<double, tile_size> wide;
    const float* const from = residuals(c);
    for (std::uint32_t at = 0; at < count_; ++at) wide[at] = from[at] / scales[at];
    for (std::uint32_t at = 0; at < count_; at += lane_count<D>) {
      const D y = D::load(block_.columns[c] + at);
      D surprise = select(y <= infinity, outcome.median + outcome.spread * D::load(&wide[at]), y);
      for_each_exclusion(outcome, y, [&](std::uint32_t, Condition<D> holds) ADVEST_FLATTEN {
        surprise = select(holds, y, surprise);
      });
      surprise.store(block_.columns[c] + at);
    }
  }

  const FilterBlock block_;  // Copies, which no store to a row can change.
  const History history_;
  std::uint32_t count_;
};

template <class D, class F>
ADVEST_INLINE void run_filter(const FilterBlock block) {
  Filter<D, F>(block).run();
}

// The summaries as curves. They level off, so that no one period can have much weight.
template <class F>
ADVEST_INLINE void find_summary_curves(const History history, Columns<const float> past,
                                       std::uint32_t count, Columns<float> curves) {
  for (std::uint32_t i = 0; i < history.count(); ++i) {
    const bool level = i < history.level_count();
    // Sizes are scaled to below 1, where logs are quick.
    const F centre = history.summaries[i].centre - (level ? 0 : 64 * std::numbers::ln2);
    const F unit = history.summaries[i].unit / 4;
    for (std::uint32_t at = 0; at < count; at += lane_count<F>) {
      F value = F::load(past[i] + at);
      if (!level) value = log_probability((value + 1e-3) * 0x1p-64);
      (4.0 * soft_step((value - centre) * unit)).store(curves[i] + at);
    }
  }
}

}  // namespace advest::adapted

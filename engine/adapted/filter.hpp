// A series' filter on one block, whose lanes are paths and whose copies are periods.
#pragma once

#include <cstdint>
#include <numbers>

#include "feature_list.hpp"
#include "packs.hpp"

namespace advest::adapted {

struct FilterBlock {
  const FeatureList* list;
  std::uint32_t periods;
  bool begins;              // Whether the first of them is the paths' first.
  Columns<double> state;    // The summaries that come next, with one value for each path.
  Columns<double> columns;  // The covariates follow the outcomes, whose place surprises take.
  Columns<double> past;     // Each period's summaries, and then each outcome's residual.
};

// The filter of one pack of paths.
template <class D>
class Filter {
 public:
  ADVEST_INLINE Filter(const FilterBlock& block, std::uint32_t lane)
      : block_(block), history_(block.list->history), lane_(lane) {}

  // A path is taken to have stood still before it, so that its first surprise is never huge.
  ADVEST_INLINE void begin() const {
    for (std::uint32_t c = 0; c < history_.d; ++c) {
      for (std::uint32_t i = history_.first_level(c); i < history_.first_level(c + 1); ++i)
        keep(i, standard(c, lane_));
    }
    for (std::uint32_t i = 0; i < history_.covariates * Summaries::per_covariate; ++i)
      keep(history_.of_covariate(0) + i,
           standard(history_.d + i / Summaries::per_covariate, lane_));
    for (std::uint32_t i = history_.level_count(); i < history_.count(); ++i) keep(i, 1.0);
  }

  ADVEST_INLINE void step(std::uint32_t at) const {
    for (std::uint32_t c = 0; c < history_.covariates; ++c) {
      const std::uint32_t now = history_.of_covariate(c);
      average(now + 2, Summaries::level_decay(0), kept(now + 1));
      keep(now + 1, kept(now));
      keep(now, standard(history_.d + c, at));
    }
    for (std::uint32_t i = 0; i < history_.count(); ++i) kept(i).store(block_.past[i] + at);
    for (std::uint32_t c = 0; c < history_.d; ++c) take_outcome(c, at);
  }

 private:
  [[nodiscard]] ADVEST_INLINE D kept(std::uint32_t i) const {
    return D::load(block_.state[i] + lane_);
  }
  ADVEST_INLINE void keep(std::uint32_t i, D value) const { value.store(block_.state[i] + lane_); }
  ADVEST_INLINE void average(std::uint32_t i, double decay, D value) const {
    keep(i, decay * kept(i) + (1 - decay) * value);
  }

  [[nodiscard]] ADVEST_INLINE D value(std::uint32_t c, std::uint32_t at) const {
    const D y = D::load(block_.columns[c] + at);
    return c < history_.d ? as_recorded(block_.list->outcomes[c], y) : y;
  }

  // It is finite even if the value is not, so that one period cannot spoil the rest.
  [[nodiscard]] ADVEST_INLINE D standard(std::uint32_t c, std::uint32_t at) const {
    const D v = (value(c, at) - history_.columns[c].centre) * history_.columns[c].unit;
    return select(abs(v) < 1e8, v, select(abs(v) > 1, copysign(D(1e8), v), 0));
  }

  [[nodiscard]] ADVEST_INLINE D predict(const double* weights, std::uint32_t first,
                                        std::uint32_t count, std::uint32_t at) const {
    D sum = weights[0];
    for (std::uint32_t i = 0; i < count; ++i)
      sum += weights[1 + i] * D::load(block_.past[first + i] + at);
    return sum;
  }

  ADVEST_INLINE void take_outcome(std::uint32_t c, std::uint32_t at) const {
    const D now = standard(c, at);
    const D residual =
        (now - predict(history_.forecast(c), 0, history_.level_count(), at)) * history_.units[c];
    residual.store(block_.past[history_.count() + c] + at);

    const std::uint32_t first = history_.first_level(c);
    for (std::uint32_t i = first + history_.lags() - 1; i > first; --i) keep(i, kept(i - 1));
    keep(first, now);
    ADVEST_UNROLL
    for (std::uint32_t i = 0; i < Summaries::level_average_count; ++i)
      average(first + history_.lags() + i, Summaries::level_decay(i), now);
    ADVEST_UNROLL
    for (std::uint32_t i = 0; i < Summaries::size_count; ++i)
      average(history_.first_size(c) + i, Summaries::size_decay(i), abs(residual));

    const Outcome& outcome = block_.list->outcomes[c];
    if (outcome.discrete) return;
    // A surprise stands where the data do, and a value that a flag marks stays as it is.
    const D y = value(c, at);
    const D scale = predict(history_.scale(c), history_.first_size(c), Summaries::size_count, at);
    D surprise = select(y <= infinity, outcome.median + outcome.spread * residual / scale, y);
    for_each_exclusion(outcome, y, [&](std::uint32_t, Condition<D> holds) ADVEST_FLATTEN {
      surprise = select(holds, y, surprise);
    });
    surprise.store(block_.columns[c] + at);
  }

  const FilterBlock& block_;
  const History history_;  // A copy, which no store to a row can change.
  std::uint32_t lane_;
};

template <class D>
ADVEST_INLINE void run_filter(const FilterBlock block) {
  for (std::uint32_t at = 0; at < block.periods * group_rows; at += lane_count<D>) {
    const Filter<D> filter(block, at % group_rows);
    if (block.begins && at < group_rows) filter.begin();
    filter.step(at);
  }
}

// The summaries as curves. They level off, so that no one period can have much weight.
template <class F>
ADVEST_INLINE void find_summary_curves(const History history, Columns<const double> past,
                                       std::uint32_t count, Columns<float> curves) {
  for (std::uint32_t i = 0; i < history.count(); ++i) {
    float* const curve = curves[i];
    narrow(past[i], count, curve);
    // Sizes are scaled to below 1, where logs are quick.
    const F centre =
        history.summaries[i].centre - (i < history.level_count() ? 0 : 64 * std::numbers::ln2);
    const F unit = history.summaries[i].unit / 4;
    for (std::uint32_t at = 0; at < count; at += lane_count<F>) {
      F value = F::load(curve + at);
      if (i >= history.level_count()) value = log_probability((value + 1e-3) * 0x1p-64);
      (4.0 * soft_step((value - centre) * unit)).store(curve + at);
    }
  }
}

}  // namespace advest::adapted

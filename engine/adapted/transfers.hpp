// The stages that only move, clear or rescale a block's values.
#pragma once

#include <cstddef>
#include <cstdint>

#include "packs.hpp"

namespace advest::adapted {

struct ColumnCopy {
  Columns<const double> from;
  Columns<double> to;
  std::uint32_t columns;
  std::uint32_t copies;  // Of a group, in each column.
  bool repeats = false;  // Every copy is of the first group, which may be in place already.
};

template <class D>
ADVEST_INLINE void copy_columns(const ColumnCopy copy) {
  const std::size_t step = copy.repeats ? 0 : group_rows;
  for (std::uint32_t c = 0; c < copy.columns; ++c) {
    for (std::size_t i = 0; i < copy.copies; ++i) {
      for (std::uint32_t lane = 0; lane < group_rows; lane += lane_count<D>)
        D::load(copy.from[c] + i * step + lane).store(copy.to[c] + i * group_rows + lane);
    }
  }
}

template <class D>
ADVEST_INLINE void clear_sums(double* sums, std::size_t count) {
  for_each_point<D>(count, [&](std::size_t i) ADVEST_FLATTEN { sums[i] = 0; });
}

template <class F, class Total>
ADVEST_INLINE void add_sums(const float* values, std::size_t count, Total* totals) {
  for_each_point<F>(count, [&](std::size_t i) ADVEST_FLATTEN { totals[i] += values[i]; });
}

// A group's lanes are folded into this many, so that every variant's totals fit in a small cache.
inline constexpr std::size_t folded_lanes = 4;

// Of `count` groups.
template <class F>
ADVEST_INLINE void add_folded(const float* groups, std::size_t count, double* totals) {
  static_assert(group_rows == 4 * folded_lanes);
  for_each_point<F>(count, [&](std::size_t i) ADVEST_FLATTEN {
    ADVEST_ROLLED_EVERYWHERE
    for (std::size_t lane = 0; lane < folded_lanes; ++lane) {
      const float* const from = groups + i * group_rows + lane;
      totals[i * folded_lanes + lane] +=
          (from[0] + from[2 * folded_lanes]) + (from[folded_lanes] + from[3 * folded_lanes]);
    }
  });
}

// What turns a group's sums of each feature, row by row, into means.
struct RowShares {
  std::size_t feature_count;
  double share;
  const float* masses = nullptr;  // If there are any, each row's sums are divided by its own.
};

// `less` may be null.
template <class F>
ADVEST_INLINE void find_row_means(const RowShares shares, const float* sums, const float* less,
                                  float* means) {
  for (std::size_t lane = 0; lane < group_rows; lane += lane_count<F>) {
    const F share =
        shares.masses == nullptr ? shares.share : shares.share / F::load(shares.masses + lane);
    for (std::size_t at = lane; at < shares.feature_count * group_rows; at += group_rows) {
      const F sum = F::load(sums + at);
      ((less == nullptr ? sum : sum - F::load(less + at)) * share).store(means + at);
    }
  }
}

}  // namespace advest::adapted

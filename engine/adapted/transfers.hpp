// The stages that only move, clear or rescale a block's values.
#pragma once

#include <array>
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

template <class F>
ADVEST_INLINE void add_sums(const float* values, std::size_t count, double* totals) {
  for_each_point<F>(count, [&](std::size_t i) ADVEST_FLATTEN { totals[i] += values[i]; });
}

// What turns a group's sums of each feature, row by row, into means.
struct RowShares {
  std::uint32_t feature_count;
  double share;
  const float* masses = nullptr;  // If there are any, each row's sums are divided by its own.

  template <class F, class Use>
  ADVEST_INLINE void for_each(Use use) const {
    std::array<double, group_rows> shares;
    for_each_point<F>(std::size_t{group_rows}, [&](std::size_t lane) ADVEST_FLATTEN {
      shares[lane] = masses == nullptr ? share : share / masses[lane];
    });
    for (std::size_t i = 0; i < feature_count; ++i) {
      for_each_point<F>(std::size_t{group_rows}, [&](std::size_t lane) ADVEST_FLATTEN {
        use(i * group_rows + lane, shares[lane]);
      });
    }
  }
};

template <class F>
ADVEST_INLINE void scale_rows(const RowShares shares, float* sums) {
  shares.for_each<F>([&](std::size_t i, double share)
                         ADVEST_FLATTEN { sums[i] *= static_cast<float>(share); });
}

// `less` may be null.
template <class F>
ADVEST_INLINE void find_row_means(const RowShares shares, const double* sums, const double* less,
                                  float* means) {
  shares.for_each<F>([&](std::size_t i, double share) ADVEST_FLATTEN {
    means[i] = static_cast<float>((less == nullptr ? sums[i] : sums[i] - less[i]) * share);
  });
}

}  // namespace advest::adapted

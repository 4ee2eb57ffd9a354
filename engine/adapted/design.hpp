// The work on a group's design draws, from which each row's quantiles come.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "packs.hpp"

namespace advest::adapted {

using ByRow = std::array<double, group_rows>;

// Rounds the values as the data are, and adds up each row's ordinary ones. Any other becomes 0, and
// gets a mark of infinity.
template <class D>
ADVEST_INLINE void sum_ordinary(const Outcome outcome, double* values, double* marks,
                                std::uint32_t copies, double* sums, double* counts) {
  for (std::size_t lane = 0; lane < group_rows; lane += lane_count<D>) {
    D sum = 0.0;
    D count = 0.0;
    for (std::size_t at = lane; at < std::size_t{copies} * group_rows; at += group_rows) {
      const D y = as_recorded(outcome, D::load(values + at));
      D ordinary = outcome.has_gaps ? select(is_nan(y), 0, 1) : D(1.0);
      for_each_exclusion(outcome, y, [&](std::uint32_t, Condition<D> holds) ADVEST_FLATTEN {
        ordinary = select(holds, 0, ordinary);
      });
      const D kept = select(ordinary > 0, y, 0);
      kept.store(values + at);
      select(ordinary > 0, 0, D(infinity)).store(marks + at);
      sum += kept;
      count += ordinary;
    }
    sum.store(sums + lane);
    count.store(counts + lane);
  }
}

// Takes each row's mean from its ordinary values.
template <class D>
ADVEST_INLINE void centre_ordinary(double* values, const double* marks, std::uint32_t copies,
                                   const double* means) {
  for_each_pack<D>(copies, [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
    select(D::load(marks + at) > 0, 0, D::load(values + at) - D::load(means + lane))
        .store(values + at);
  });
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
        for (std::size_t at = 0; at < std::size_t{gap} * group_rows; at += lane_count<D>) {
          const D a = D::load(low + at);
          const D b = D::load(high + at);
          select(a < b, a, b).store(low + at);
          select(a < b, b, a).store(high + at);
        }
      }
    }
  }
}

}  // namespace advest::adapted

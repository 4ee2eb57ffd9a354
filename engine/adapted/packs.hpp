// What the stages of a block share: its rows, its packs, and how an outcome's values are read.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/summation.hpp"
#include "feature_list.hpp"

namespace advest::adapted {

template <class Real>
ADVEST_HD Columns<Real> take_rows(Arena& arena, std::size_t rows,
                                  std::size_t stride = tile_stride) {
  return {arena.make<Real>(rows * stride), stride};
}

// As `take_rows`, for many rows that are written before they are read. Those that a fit has no use
// for are then never touched.
template <class Real>
ADVEST_HD Columns<Real> reserve_rows(Arena& arena, std::size_t rows,
                                     std::size_t stride = tile_stride) {
  return {arena.take<Real>(rows * stride).data(), stride};
}

// The threads that hold a pack between them. On a GPU, each lane has its own.
template <class N>
struct Holders {
  static constexpr std::uint32_t count = 1;
  ADVEST_INLINE static std::uint32_t rank() { return 0; }
};

template <class N>
inline constexpr std::uint32_t lane_count = Lanes<N>::width * Holders<N>::count;

// Calls `use(at)` for each point that this thread holds, for work that packs cannot express.
template <class N, class Count, class Use>
ADVEST_INLINE void for_each_point(Count count, Use use) {
  ADVEST_ROLLED_EVERYWHERE
  for (Count at = Holders<N>::rank(); at < count; at += Holders<N>::count) use(at);
}

// That, as a loop of the decompositions.
template <class N>
struct ByHolders {
  template <class Use>
  ADVEST_INLINE static void for_each(std::size_t count, Use use) {
    for_each_point<N>(count, use);
  }
};

// Calls `use(lane, at)` for each pack of a block, where `at` is its first point.
template <class N, class Use>
ADVEST_INLINE void for_each_pack(std::uint32_t copies, Use use) {
  for (std::size_t lane = 0; lane < group_rows; lane += lane_count<N>) {
    for (std::size_t copy = 0; copy < copies; ++copy) use(lane, copy * group_rows + lane);
  }
}

template <class Real>
ADVEST_INLINE void copy_group(const Real* from, Real* to) {
  std::array<Real, group_rows> values;  // It shows a compiler that the two cannot overlap.
  for (std::size_t lane = 0; lane < group_rows; ++lane) values[lane] = from[lane];
  for (std::size_t lane = 0; lane < group_rows; ++lane) to[lane] = values[lane];
}

// Of a group's lanes. Four running sums are quicker than one.
template <class Real>
ADVEST_INLINE double total(const Real* lanes) {
  std::array<Real, 4> sums{};
  for (std::size_t lane = 0; lane < group_rows; ++lane) sums[lane % 4] += lanes[lane];
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

template <class N>
ADVEST_INLINE Condition<N> is_nan(N value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

// To about six digits, which is enough for a step. A back end may have a quicker way to those.
template <class F>
ADVEST_INLINE F rough_inverse_sqrt(F value) {
  return inverse_sqrt(value);
}

// The pack in single precision whose points from `offset` on are those of `wide(offset)`.
template <class D, class F, class Wide>
ADVEST_INLINE F narrowed(Wide wide) {
  constexpr std::size_t width = Lanes<F>::width;
  if constexpr (width == 1) {
    return wide(0).raw;
  } else {
    std::array<double, width> values;
    std::array<float, width> rounded;
    ADVEST_UNROLL
    for (std::size_t at = 0; at < width; at += lane_count<D>) wide(at).store(&values[at]);
    ADVEST_ROLLED_EVERYWHERE
    for (std::size_t at = 0; at < width; ++at) rounded[at] = static_cast<float>(values[at]);
    return F::load(rounded.data());
  }
}

template <class D>
ADVEST_INLINE void narrow(const double* values, std::uint32_t count, float* to) {
  for_each_point<D>(std::size_t{count},
                    [&](std::size_t i) ADVEST_FLATTEN { to[i] = static_cast<float>(values[i]); });
}

template <class D>
ADVEST_INLINE D as_recorded(const Outcome& outcome, D y) {
  if (!outcome.rounds) return y;
  return outcome.origin + outcome.grid * floor((y - outcome.origin) * (1 / outcome.grid) + 0.5);
}

// Calls `use(i, condition)` for each flag that takes a point out of the steps' sight.
template <class D, class Use>
ADVEST_INLINE void for_each_exclusion(const Outcome& outcome, D y, Use use) {
  std::uint32_t i = 0;
  if (outcome.unobserved) use(i++, is_nan(y));
  for (std::uint32_t h = 0; h < outcome.hit_count; ++h) {
    use(i++, abs(y - outcome.hits[h]) <= outcome.heap_tolerance());
  }
}

}  // namespace advest::adapted

// Adds across the lanes of many packs at once, on the including file's instruction set.
#pragma once

#include <cstddef>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "../../engine/math/portability.hpp"

namespace advest::cpu {
namespace {

// Picks lanes by number, where those of `b` follow those of `a`.
template <std::size_t... lane, class Real>
ADVEST_INLINE xsimd::batch<Real> pick_lanes(xsimd::batch<Real> a, xsimd::batch<Real> b) {
#if __has_builtin(__builtin_shufflevector)
  return __builtin_shufflevector(a.data, b.data, lane...);
#else
  return __builtin_shuffle(a.data, b.data, decltype(a.data < b.data){lane...});
#endif
}

// Adds lanes that are `half` apart. Runs of `half` sums come from `a` and `b` in turn.
template <std::size_t half, class Real, std::size_t... lane>
ADVEST_INLINE xsimd::batch<Real> fold_lanes(xsimd::batch<Real> a, xsimd::batch<Real> b,
                                            std::index_sequence<lane...>) {
  constexpr std::size_t width = sizeof...(lane);
  return pick_lanes<((lane & half) == 0 ? lane : width + lane - half)...>(a, b) +
         pick_lanes<((lane & half) == 0 ? lane + half : width + lane)...>(a, b);
}

// Lane i of the result is the total of `packs[first + i]`, where that is one of the `count`.
// xsimd::haddp would not do: in version 8.1 it returns AVX-512's floats out of order.
template <class Real, std::size_t count, std::size_t first = 0, std::size_t half = 1>
ADVEST_INLINE xsimd::batch<Real> lane_totals(const xsimd::batch<Real>* packs) {
  constexpr std::size_t width = xsimd::batch<Real>::size;
  if constexpr (half == width) {
    return packs[first];
  } else {
    constexpr std::size_t second = first + half < count ? first + half : first;
    return fold_lanes<half>(lane_totals<Real, count, first, 2 * half>(packs),
                            lane_totals<Real, count, second, 2 * half>(packs),
                            std::make_index_sequence<width>{});
  }
}

}  // namespace
}  // namespace advest::cpu

// A bitonic sorting network on SIMD packs. It has no branch on a value, so on a thousand values it
// is several times as fast as std::sort.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <limits>
#include <span>

#include "kernels.hpp"
#include "pack.hpp"

namespace advest::cpu {
namespace {

// Orders each pair of places that differ by `mask`. The lesser value goes to the place that lacks
// the bit `top`.
template <class T>
void order_pairs(T* values, std::size_t count, std::size_t mask, std::size_t top) {
  for (std::size_t pair = 0; pair < count / 2; ++pair) {
    const std::size_t low = pair + (pair & -top);
    const T first = values[low];
    const T second = values[low ^ mask];
    if constexpr (std::is_arithmetic_v<T>) {
      values[low] = first < second ? first : second;
      values[low ^ mask] = first > second ? first : second;
    } else {
      values[low] = xsimd::min(first, second);
      values[low ^ mask] = xsimd::max(first, second);
    }
  }
}

// Rank r stands in lane r / rows of pack r % rows, so all but a few steps compare whole packs.
template <class Real>
[[gnu::flatten]] void sort_run(std::span<double> values) {
  using Raw = typename Pack<Real>::Raw;
  constexpr std::size_t lanes = width<Real>;
  const std::size_t rows = std::bit_ceil((values.size() + lanes - 1) / lanes);
  std::array<Raw, sorted_run_max / lanes> packs;
  Real* const flat = reinterpret_cast<Real*>(packs.data());
  for (std::size_t i = 0; i < values.size(); ++i) flat[i] = static_cast<Real>(values[i]);
  for (std::size_t i = values.size(); i < rows * lanes; ++i) {
    flat[i] = std::numeric_limits<Real>::infinity();
  }
  const auto place = [shift = std::countr_zero(rows), rows](std::size_t rank) {
    return (rank & (rows - 1)) * lanes + (rank >> shift);
  };
  const auto compare = [&](std::size_t mask, std::size_t top) {
    if (top < rows) return order_pairs(packs.data(), rows, mask, top);
    order_pairs(flat, rows * lanes, place(mask), place(top));
  };
  for (std::size_t run = 1; run < rows * lanes; run *= 2) {
    compare(2 * run - 1, run);
    for (std::size_t distance = run / 2; distance > 0; distance /= 2) compare(distance, distance);
  }
  for (std::size_t rank = 0; rank < values.size(); ++rank) values[rank] = flat[place(rank)];
}

}  // namespace
}  // namespace advest::cpu

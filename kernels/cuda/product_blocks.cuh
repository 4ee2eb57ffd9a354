// Shares a matrix product of a tile's rows among threads, in blocks of two by two entries.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../engine/pass/products.hpp"
#include "plan.hpp"

namespace advest::cuda {

struct ProductBlock {
  std::array<std::uint32_t, 4> rows;  // Two on the left, and two on the right. An edge repeats one.
  std::size_t first;                  // The place of its first entry.
  std::uint32_t height;               // Of the whole product.

  // `values` and the rows that follow it must be aligned to widest_load.
  template <std::uint32_t count, class Real>
  __device__ __forceinline__ void add_points(const Real* values, std::uint32_t stride,
                                             std::array<Real, 4>& sums) const {
    constexpr std::uint32_t width = widest_load / sizeof(Real);
    struct alignas(widest_load) Run {
      std::array<Real, width> values;
    };
    ADVEST_UNROLL
    for (std::uint32_t at = 0; at < count; at += width) {
      const auto runs = array_of<4>([&](std::size_t i) {
        return *reinterpret_cast<const Run*>(values + rows[i] * stride + at);
      });
      ADVEST_UNROLL
      for (std::uint32_t point = 0; point < width; ++point) {
        ADVEST_UNROLL
        for (std::uint32_t e = 0; e < 4; ++e)
          sums[e] += runs[e % 2].values[point] * runs[2 + e / 2].values[point];
      }
    }
  }

  // Calls `use(entry, at)` with each of those sums that the product has, and its place there.
  template <class Use>
  __device__ __forceinline__ void for_each_entry(const Use& use) const {
    const bool tall = rows[0] != rows[1];
    const bool broad = rows[2] != rows[3];
    use(0, first);
    if (tall) use(1, first + 1);
    if (broad) use(2, first + height);
    if (tall && broad) use(3, first + height + 1);
  }
};

// `count` threads take turns at the blocks, column by column.
template <class Use>
__device__ __forceinline__ void for_each_product_block(const RowProduct& product,
                                                       std::uint32_t rank, std::uint32_t count,
                                                       const Use& use) {
  const std::uint32_t breadth = divide_up(product.right_count, 2);
  const auto height = [&](std::uint32_t j) {
    return product.symmetric() ? j + 1 : divide_up(product.left_count, 2);
  };
  for (std::uint32_t i = rank, j = 0;; i += count) {
    for (; j < breadth && i >= height(j); ++j) i -= height(j);
    if (j == breadth) return;
    const std::uint32_t left = product.left + 2 * i;
    const std::uint32_t right = product.right + 2 * j;
    use(ProductBlock{{left, left + (2 * i + 1 < product.left_count ? 1 : 0), right,
                      right + (2 * j + 1 < product.right_count ? 1 : 0)},
                     product.at(std::size_t{2} * i, std::size_t{2} * j),
                     product.left_count});
  }
}

}  // namespace advest::cuda

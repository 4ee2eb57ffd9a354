// How many threads share a fit. It follows from the sizes, and so does the order of summation.
#pragma once

#include <algorithm>
#include <cstdint>

#include "backend.hpp"

namespace advest::cuda {

inline constexpr std::uint32_t warp_size = 32;
inline constexpr std::uint32_t block_size_max = 128;
inline constexpr std::uint32_t warp_count_max = block_size_max / warp_size;
inline constexpr std::uint32_t grid_size_max = 1024;  // When one fit spans the grid.
// What a block may have on every supported card without opting in.
inline constexpr std::uint32_t shared_bytes_max = 48 * 1024;

// A fit has a block of one warp or of several, unless it spans the grid. Then every resident block
// works on it, and each fit has a launch of its own.
struct Plan {
  bool spans_grid;
  std::uint32_t block_size;

  static constexpr Plan of(std::uint32_t n, std::uint32_t m) {
    const std::uint32_t size = std::max(n, m);
    return {size >= shared_fit_size_min, size <= 2048 ? warp_size : block_size_max};
  }
};

}  // namespace advest::cuda

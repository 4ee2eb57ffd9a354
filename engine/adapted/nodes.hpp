// With one latent, a row's mean is an integral over that latent's probability. If the outcomes are
// smooth, a few weighted nodes give it more precisely than many draws.
//
// The nodes are equally spaced in u, and the probability is u^3 (10 - 15 u + 6 u^2). That crowds
// them into the tails, where the integrand then fades smoothly. A random offset makes the sum
// unbiased.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "plan.hpp"

namespace advest::adapted {

struct Nodes {
  std::uint32_t copies = 0;  // Of each lane. It is a power of two, or 0 if the draws are not nodes.
  bool own_rows = false;     // Each lane has all of a row's nodes, and not a share of one row's.
  double offset = 0.5;       // As a share of their spacing.
  double least = 0;          // Of a tail's probability, since a simulator may fail far out.

  // Calls `use(at, u)` for each point of a block. Those of a row are in order and span the whole
  // range, so that a block can be centred by itself.
  template <class Use>
  ADVEST_INLINE void for_each(std::uint32_t first_row, std::uint32_t first_copy, Use use) const {
    const std::uint32_t count = copies < block_copies ? copies : block_copies;
    const std::uint32_t block = first_copy / block_copies;
    const double step = 1.0 / count;
    const double share = 1.0 * count / copies;
    std::array<double, group_rows> firsts;
    for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
      // The golden ratio spreads the rows' offsets evenly, so their errors cancel.
      const std::uint32_t turns = (first_row + lane) * 0x9E3779B9U;
      const double own = offset + 0x1p-32 * turns;
      firsts[lane] = own_rows ? step * share * (block + (own < 1 ? own : own - 1))
                              : step / group_rows * (lane + share * (block + offset));
    }
    for (std::uint32_t copy = 0; copy < count; ++copy) {
      ADVEST_ROLLED_EVERYWHERE
      for (std::size_t lane = 0; lane < group_rows; ++lane)
        use(std::size_t{copy} * group_rows + lane, firsts[lane] + copy * step);
    }
  }

  ADVEST_INLINE void write_words(std::uint32_t first_row, std::uint32_t first_copy,
                                 std::uint32_t* words) const {
    const double low = 0x1p32 * least;
    for_each(first_row, first_copy, [&](std::size_t at, double u) ADVEST_FLATTEN {
      words[at] = clamped(0x1p32 * u * u * u * (10 - u * (15 - 6 * u)), low, 0x1p32 - 1 - low);
    });
  }

  // Their mean is 1.
  ADVEST_INLINE void write_masses(std::uint32_t first_row, std::uint32_t first_copy,
                                  float* masses) const {
    for_each(first_row, first_copy, [&](std::size_t at, double u) ADVEST_FLATTEN {
      masses[at] = static_cast<float>(30 * (u * (1 - u)) * (u * (1 - u)));
    });
  }
};

}  // namespace advest::adapted

// With one latent and no covariates, a mean is an integral over that latent's probability. A few
// weighted nodes give it more precisely than thousands of draws.
//
// The nodes are equally spaced in u, and the probability is u^3 (10 - 15 u + 6 u^2). That crowds
// them into the tails, where the integrand then fades smoothly. A random offset makes the sum
// unbiased.
#pragma once

#include <cmath>
#include <cstdint>

#include "../math/stratified.hpp"
#include "plan.hpp"

namespace advest::adapted {

struct Nodes {
  std::uint32_t count = 0;  // A power of two, or 0 if the draws are not nodes.
  double offset = 0.5;      // As a share of their spacing.
  double least = 0;         // Of a tail's probability, since a simulator may fail far out.

  // Each block's nodes are in order and span the whole range, so they can be centred by themselves.
  [[nodiscard]] ADVEST_INLINE double place(std::uint32_t block, std::uint32_t i) const {
    return (static_cast<int>(block + divide_up(count, tile_size) * i) + offset) * (1.0 / count);
  }
  [[nodiscard]] ADVEST_INLINE std::uint32_t block_size() const {
    return count < tile_size ? count : tile_size;
  }

  ADVEST_INLINE void write_words(std::uint32_t block, std::uint32_t* words) const {
    for (std::uint32_t i = 0; i < block_size(); ++i) {
      const double u = place(block, i);
      const double probability = u * u * u * (10 - u * (15 - 6 * u));
      words[i] = clamped(0x1p32 * probability, 0x1p32 * least, 0x1p32 * (1 - least) - 1);
    }
  }

  // Their mean is 1.
  ADVEST_INLINE void write_masses(std::uint32_t block, float* masses) const {
    const Nodes nodes = *this;  // A copy, which no store can change.
    for (std::uint32_t i = 0; i < nodes.block_size(); ++i) {
      const double u = nodes.place(block, i);
      masses[i] = static_cast<float>(30 * (u * (1 - u)) * (u * (1 - u)));
    }
  }
};

}  // namespace advest::adapted

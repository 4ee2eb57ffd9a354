// Means over a few standard latents, by adaptive quadrature that looks at the tails before it
// leaves them out.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "kernels/catalog.hpp"

namespace advest {

inline constexpr std::size_t integrated_latents_max = 2;
inline constexpr std::size_t nodes_at_once = 31;

struct Node {
  std::array<double, integrated_latents_max> latents;
  double weight;
};

// The weighted sum of each term, over at most `nodes_at_once` nodes.
using Terms = std::function<std::vector<double>(std::span<const Node>)>;

// Integrates where the latents' density is above e^-depth. A mean is infinite if its integrand is
// still growing at that edge, and NaN if it is falling but not yet negligible, or will not settle.
std::vector<double> integrate_over(std::span<const Latent> latents, double depth,
                                   const Terms& terms);

}  // namespace advest

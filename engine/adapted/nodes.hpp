// With one latent and smooth outcomes, a few weighted nodes give a row's means more precisely than
// many draws. A random offset makes their sums unbiased.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/stratified.hpp"
#include "packs.hpp"

namespace advest::adapted {

struct Nodes {
  // So many groups' offsets are enough for their errors to cancel, and later groups use them again.
  // It is a prime, to keep out of step with any period in the covariates.
  static constexpr std::uint32_t distinct_groups = 61;

  std::uint32_t copies = 0;  // Of each lane. It is a power of two, or 0 if the draws are not nodes.
  bool own_rows = false;     // Each lane has all of a row's nodes, and not a share of one row's.
  double offset = 0.5;       // As a share of their spacing.
  double least = 0;          // Of a tail's probability, since a simulator may fail far out.

  // Calls `use(at, u)` for each point of a block. Those of a row are in order and span the whole
  // range, so that a block can be centred by itself.
  template <class N, class Use>
  ADVEST_INLINE void for_each(std::uint32_t first_row, std::uint32_t first_copy, Use use) const {
    const std::uint32_t count = copies < block_copies ? copies : block_copies;
    const std::uint32_t block = first_copy / block_copies;
    const double step = 1.0 / count;
    const double share = 1.0 * count / copies;
    std::array<double, group_rows> firsts;
    for_each_point<N>(group_rows, [&](std::uint32_t lane) ADVEST_FLATTEN {
      // The golden ratio spreads the rows' offsets evenly, so their errors cancel.
      const std::uint32_t turns = (first_row % (distinct_groups * group_rows) + lane) * 0x9E3779B9U;
      const double own = offset + 0x1p-32 * turns;
      firsts[lane] = own_rows ? step * share * (block + (own < 1 ? own : own - 1))
                              : step / group_rows * (lane + share * (block + offset));
    });
    for (std::size_t copy = 0; copy < count; ++copy) {
      const double passed = static_cast<double>(copy) * step;
      for_each_point<N>(std::size_t{group_rows}, [&](std::size_t lane) ADVEST_FLATTEN {
        use(copy * group_rows + lane, firsts[lane] + passed);
      });
    }
  }

  template <class D>
  ADVEST_INLINE void write_probabilities(std::uint32_t first_row, std::uint32_t first_copy,
                                         double* probabilities) const {
    const double low = least;
    const double high = 1 - 0x1p-32 - least;
    for_each<D>(first_row, first_copy, [&](std::size_t at, double u) ADVEST_FLATTEN {
      const double probability = node_probability(u);
      const double raised = probability < low ? low : probability;
      probabilities[at] = raised > high ? high : raised;
    });
  }
};

// What each point of a block counts for: its node's weight, times its row's sampling weight.
struct MassRequest {
  Nodes nodes;
  std::uint32_t first_row;  // Of the group.
  std::uint32_t first_copy;
  std::uint32_t copies;
  const float* row_masses;  // It is null if the rows count alike.
};

template <class F>
ADVEST_INLINE void find_masses(const MassRequest request, float* masses) {
  const bool by_nodes = request.nodes.copies > 0;
  const auto weigh = [&](std::size_t at, double u)
                         ADVEST_FLATTEN { masses[at] = static_cast<float>(node_weight(u)); };
  if (by_nodes) request.nodes.for_each<F>(request.first_row, request.first_copy, weigh);
  if (request.row_masses == nullptr) return;
  for_each_pack<F>(request.copies, [&](std::size_t lane, std::size_t at) ADVEST_FLATTEN {
    const F row = F::load(request.row_masses + lane);
    (by_nodes ? row * F::load(masses + at) : row).store(masses + at);
  });
}

}  // namespace advest::adapted

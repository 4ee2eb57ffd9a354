// How a block that interprets a graph uses its shared memory, and so how many threads it has.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "../../engine/model/bytecode.hpp"
#include "../../engine/pass/tile.hpp"
#include "plan.hpp"

namespace advest::cuda {

// It holds the scalars in double, those again as Real, and rows with a value for each thread.
template <class Real>
struct GraphPlan {
  static constexpr std::uint32_t block_size_min = 8;

  std::size_t scalar_count;
  std::size_t row_count;
  std::uint32_t block_size = tile_size;

  // `own_rows` follow the program's.
  static constexpr GraphPlan of(const traced::Program& program, std::size_t own_rows = 0) {
    GraphPlan plan{program.scalar_count(), program.row_count + own_rows};
    while (!plan.fits() && plan.block_size > block_size_min) plan.block_size /= 2;
    return plan;
  }

  [[nodiscard]] constexpr std::size_t shared_bytes() const {
    return scalar_count * (sizeof(double) + sizeof(Real)) + row_count * block_size * sizeof(Real);
  }
  [[nodiscard]] constexpr bool fits() const { return shared_bytes() <= shared_bytes_max; }
};

// What the fused kernel sets aside for a graph. It runs the programs of the first and second
// orders.
struct GraphNeeds {
  std::size_t row_count = 0;     // After a tile's own.
  std::size_t scalar_count = 0;  // The most that either program has.

  // Nothing for a model that is not traced.
  static GraphNeeds of(const ModelInfo& model) {
    if (model.route != Route::traced) return {};
    const traced::Program& first = model.entries->bytecode->program_for(1, true);
    const traced::Program& second = model.entries->bytecode->program_for(2, true);
    return {std::max(first.row_count, second.row_count),
            std::max(first.scalar_count(), second.scalar_count())};
  }

  // In doubles: for working out one program's scalars, and then for each program's as Real.
  [[nodiscard]] constexpr std::size_t scalar_room() const { return 3 * scalar_count; }
};

}  // namespace advest::cuda

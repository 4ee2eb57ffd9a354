// How many threads share a fit, and where they keep it. That follows from the sizes alone, and so
// does the order of summation. This header needs no CUDA toolkit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "../../engine/math/arena.hpp"
#include "../job.hpp"
#include "backend.hpp"

namespace advest::cuda {

inline constexpr std::uint32_t warp_size = 32;
inline constexpr std::uint32_t block_size_max = 128;
inline constexpr std::uint32_t grid_size_max = 1024;  // When one fit spans the grid.
// What a block may have on every supported card, without opting in and with.
inline constexpr std::uint32_t shared_bytes_max = 48 * 1024;
inline constexpr std::uint32_t opted_shared_bytes_max = 64 * 1024;

// The most that a thread reads with one instruction.
inline constexpr std::uint32_t widest_load = 16;

// A warp's tile has a point for each lane. The padding puts neighbouring rows in different banks.
template <class Real>
inline constexpr std::uint32_t warp_tile_stride = warp_size + widest_load / sizeof(Real);

// A *team* takes one fit at a time. It is a block of one warp or of several or, for a huge fit,
// every block that the card holds.
struct Plan {
  bool spans_grid;
  bool in_registers;           // Its sums are kept there, and are not products.
  std::uint32_t warps;         // In a block.
  bool shares_fit;             // The fit is in shared memory, and not in global.
  bool shares_sorted;          // Its outcomes are sorted in the warps' scratch.
  std::uint32_t cached_roles;  // Drawn samples whose latents are kept in shared memory.
  double refinement;           // Of the bins that compress its samples.

  std::size_t scratch_bytes;  // Each warp's, for its tile or its tally of bins.
  std::size_t total_count;    // The most sums that a warp has in any sweep.
  std::size_t scalar_count;   // Room for a graph's values that depend on theta alone.
  std::size_t fit_bytes;
  std::size_t node_count;  // For each role.
  std::size_t sorted_count;
  std::size_t cache_count;  // For each role.

  std::size_t shared_bytes;
  std::size_t global_bytes;  // Each team's.

  // None if a warp's tile is too large for shared memory.
  template <class Real>
  static std::optional<Plan> of(const Job<Real>& job, const ModelInfo& model);

  // Enough to fill any card several times, so that fits of unequal length even out.
  [[nodiscard]] constexpr std::uint32_t team_count(std::uint32_t fit_count) const {
    constexpr std::uint32_t most = 8192;
    return spans_grid ? 1 : fit_count < most ? fit_count : most;
  }
};

// Of a valid batch. None if it takes the wide path.
template <class Real>
std::optional<Plan> plan_for(const Batch<Real>& batch);

// What a team keeps of its fit, besides the Fit itself.
template <class Real>
struct TeamState {
  Helpers helpers;
  std::array<Nodes<Real>, role_count> nodes;
  std::array<std::uint32_t, role_count> compressed_rows{};  // How many points each stands for.
};

template <class Real>
struct TeamBuffers {
  Tile<Real>* tiles;  // These three are always in shared memory, and the first two by warp.
  std::byte* scratch;
  Real* cache;
  TeamState<Real>* state;
  double* totals;  // A row for each of the team's warps.
  double* scalars;
  std::byte* fit;
  Real* nodes;
  double* sorted;

  // Both arenas are aligned to widest_load. The result itself belongs at the head of `shared`.
  ADVEST_HD static TeamBuffers carve(Arena& shared, Arena& global, const Plan& plan) {
    shared.take<TeamBuffers>(1);
    Arena& own = plan.shares_fit ? shared : global;
    const std::size_t rows = std::size_t{plan.warps} * (plan.spans_grid ? grid_size_max : 1);
    TeamBuffers buffers{
        .tiles = shared.take<Tile<Real>>(plan.warps).data(),
        .scratch = shared.take<std::byte>(plan.warps * plan.scratch_bytes).data(),
        .cache = shared.take<Real>(plan.cached_roles * plan.cache_count).data(),
        .state = own.take<TeamState<Real>>(1).data(),
        .totals = own.take<double>(rows * plan.total_count).data(),
        .scalars = own.take<double>(plan.scalar_count).data(),
        .fit = own.take<std::byte>(plan.fit_bytes).data(),
        .nodes = global.take<Real>(role_count * plan.node_count).data(),
        .sorted = global.take<double>(plan.shares_sorted ? 0 : plan.sorted_count).data()};
    if (plan.shares_sorted) buffers.sorted = reinterpret_cast<double*>(buffers.scratch);
    return buffers;
  }
};

// The fused kernel's argument.
template <class Real>
struct FusedJob {
  Job<Real> job;
  Plan plan;
  std::uint32_t count;
  const double* placements;  // Each fit's RowPlacement, if it has one.
  std::byte* workspace;
};

}  // namespace advest::cuda

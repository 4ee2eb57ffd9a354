// The fused kernel and its launch.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>

#include "../../engine/math/arena.hpp"
#include "../../engine/solve/driver.hpp"
#include "../entries.hpp"
#include "../job.hpp"
#include "plan.hpp"
#include "runtime.hpp"
#include "sweeper.cuh"
#include "team.cuh"

namespace advest::cuda {

// The head of a block's shared memory. The latent cache follows it.
template <class P>
struct BlockState {
  FusedFit<P> fit;
  Totals<P> totals;
  Results results;  // The solver takes its address, which the kernel's argument must not have.
  typename Team<sum_count_max<P>>::WarpSums warp_sums;
};

// Four blocks leave a thread 128 registers, which small problems fit in without spilling.
template <class P, class Real>
inline constexpr int resident_blocks_min = sizeof(Real) * sum_count_max<P> <= 80 ? 4 : 2;

// A thread's part in driving its team's fit.
template <class P, class Real>
struct BlockWorker {
  BlockState<P>& state;
  const Sweeper<P, Real>& sweeper;
  bool traced;

  [[nodiscard]] __device__ bool running() const { return state.fit.solver().running(); }
  [[nodiscard]] __device__ Pass pass() const { return state.fit.solver().search().pass; }

  __device__ __forceinline__ void sum(Sweep sweep) const {
    if (sweep.pass == Pass::moments) {
      return sweeper.template sum<Pass::moments, Side::real>(sweep.role);
    }
    with_constant_sweep(
        sweep, [&]<Pass kind, Side side>() { sweeper.template sum<kind, side>(sweep.role); });
  }

  // Each sweep ends in a barrier, so no thread still reads the solver when it steps.
  __device__ __forceinline__ void advance() const {
    if (threadIdx.x == 0) state.fit.advance(state.totals, state.results, traced);
    __syncthreads();  // Or a thread would test running() before the solver has stepped.
  }
};

// Solves a whole fit, from the first draw to the standard errors, for each team. When one team
// spans the grid, every block runs a copy of the solver on the same totals.
template <class P, class Real>
__global__ void __launch_bounds__(block_size_max, resident_blocks_min<P, Real>)
    fit_replications(const Job<Real> job, const std::uint32_t first_fit,
                     const std::uint32_t cached_roles, double* const grid_sums) {
  auto& state = *reinterpret_cast<BlockState<P>*>(dynamic_shared_memory());
  const LatentCache<Real> cache{reinterpret_cast<Real*>(&state + 1), cached_roles};
  const Team<sum_count_max<P>> team(state.warp_sums, grid_sums);
  const std::uint32_t fit = first_fit + team.index();
  const Sweeper<P, Real> sweeper(job, fit, team, cache, state.fit, state.totals);

  if (threadIdx.x == 0) {
    new (&state.fit) FusedFit<P>(job, fit);
    state.totals = {};
    state.results = job.results;
  }
  sweeper.fill_cache();
  __syncthreads();  // Or a thread would read the solver before it is made.

  const BlockWorker<P, Real> worker{state, sweeper, team.rank() == 0 && fit == 0};
  drive(job.plan.setup, worker);
  if (team.rank() == 0) state.fit.write(state.results, fit);
}

template <class P>
struct FusedWorkspace {
  std::span<double> grid_sums;

  static FusedWorkspace carve(Arena& arena, const Plan& plan) {
    return {arena.take<double>(plan.spans_grid ? sum_count_max<P> * grid_size_max : 0)};
  }
};

template <class P, class Real>
std::size_t fused_workspace_size(const Batch<Real>& batch) {
  return bytes_needed<FusedWorkspace<P>>(Plan::of(batch.n, batch.m));
}

// A cooperative launch may have only as many blocks as the card holds at once.
template <class Kernel>
Error count_resident_blocks(Kernel kernel, const cudaLaunchConfig_t& config, unsigned& blocks) {
  int device = 0;
  int multiprocessors = 0;
  int blocks_each = 0;
  cudaError_t result = cudaGetDevice(&device);
  if (result == cudaSuccess)
    result = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  if (result == cudaSuccess)
    result = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks_each, kernel, static_cast<int>(config.blockDim.x), config.dynamicSmemBytes);
  blocks = std::min(static_cast<unsigned>(multiprocessors * blocks_each), grid_size_max);
  return check(result);
}

template <class P, class Real>
Error fit_fused(const Batch<Real>& batch, const Results& results, std::span<std::byte> memory,
                StreamHandle stream) {
  static_assert(sizeof(BlockState<P>) <= shared_bytes_max, "too many sums for the fused kernel");
  const ProfiledRange range("advest fit");
  const Plan plan = Plan::of(batch.n, batch.m);
  Arena arena(memory);
  const auto workspace = FusedWorkspace<P>::carve(arena, plan);

  const auto job = Job<Real>::of(batch, results);
  const std::size_t role_bytes = P::latents * batch.m * sizeof(Real);
  const std::size_t cache_room = plan.spans_grid ? 0 : shared_bytes_max - sizeof(BlockState<P>);
  const auto cached_roles =
      std::min(job.drawn_count(), static_cast<std::uint32_t>(cache_room / role_bytes));

  const auto kernel = fit_replications<P, Real>;
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(batch.count);
  config.blockDim = dim3(plan.block_size);
  config.dynamicSmemBytes = sizeof(BlockState<P>) + cached_roles * role_bytes;
  config.stream = stream;
  if (plan.spans_grid) {
    if (const Error error = count_resident_blocks(kernel, config, config.gridDim.x)) return error;
    config.attrs = &cooperative;
    config.numAttrs = 1;
  }

  const std::uint32_t launches = plan.spans_grid ? batch.count : 1;
  for (std::uint32_t first_fit = 0; first_fit < launches; ++first_fit) {
    if (const Error error = check(cudaLaunchKernelEx(&config, kernel, job, first_fit, cached_roles,
                                                     workspace.grid_sums.data()))) {
      return error;
    }
  }
  return {};
}

}  // namespace advest::cuda

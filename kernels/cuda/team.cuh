// The threads that share one fit: how they meet, add up their sums and sort. No order ever varies.
#pragma once

#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "../../engine/math/helpers.hpp"
#include "plan.hpp"

namespace advest::cuda {

#ifdef __CUDACC__
__device__ __forceinline__ std::byte* dynamic_shared_memory() {
  extern __shared__ __align__(16) std::byte block_memory[];
  return block_memory;
}
#endif

// Lets the compiler use shared memory's own instructions, whose addresses are half as long.
template <class T>
__device__ __forceinline__ T* in_shared_memory(T* pointer) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isShared(pointer));
#endif
  return pointer;
}

__device__ __forceinline__ std::uint32_t lane() { return threadIdx.x % warp_size; }

// Every lane gets the sum. The whole warp must call this.
template <class Real>
__device__ __forceinline__ Real warp_sum(Real value) {
  ADVEST_UNROLL
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffffU, value, distance);
  }
  return value;
}

// The warp's first lane does `work`, and the others serve its `Tasks` as `helpers`. The whole warp
// must call this, and may read what was written once it returns.
template <class... Tasks, class Work>
__device__ __forceinline__ void lead_warp(Helpers& helpers, const Work& work) {
#ifdef __CUDACC__
  constexpr Helpers::Meet barrier = nullptr;  // Helpers call a card's own.
#else
  constexpr Helpers::Meet barrier = __syncwarp;
#endif
  if (lane() == 0) {
    helpers.summon(warp_size - 1, barrier);
    work();
    helpers.dismiss();
  } else {
    helpers.serve<Tasks...>(lane() - 1, barrier);
  }
  __syncwarp();
}

// Likewise, for a solver of the paper's methods.
template <class Work>
__device__ __forceinline__ void lead_solver(Helpers& helpers, const Work& work) {
  lead_warp<Elimination, Substitution, Momentum::Entry>(helpers, work);
}

// A warp's lanes but the first, while they serve it.
struct HelperTeam {
  [[nodiscard]] __device__ static std::uint32_t rank() { return lane() - 1; }
  [[nodiscard]] __device__ static constexpr std::uint32_t size() { return warp_size - 1; }
};

__device__ __forceinline__ void synchronise(HelperTeam) { __syncwarp(~1U); }

// One block, or the whole grid of a cooperative launch.
struct Team {
  bool spans_grid;

  [[nodiscard]] __device__ std::uint32_t index() const { return spans_grid ? 0 : blockIdx.x; }
  [[nodiscard]] __device__ std::uint32_t count() const { return spans_grid ? 1 : gridDim.x; }
  [[nodiscard]] __device__ std::uint32_t rank() const {
    return spans_grid ? blockIdx.x * blockDim.x + threadIdx.x : threadIdx.x;
  }
  [[nodiscard]] __device__ std::uint32_t size() const {
    return spans_grid ? gridDim.x * blockDim.x : blockDim.x;
  }
  [[nodiscard]] __device__ std::uint32_t warp() const { return rank() / warp_size; }
  [[nodiscard]] __device__ std::uint32_t warps() const { return size() / warp_size; }
};

ADVEST_DEVICE_CALL inline void synchronise(const Team team) {
  if (team.spans_grid) {
    cooperative_groups::this_grid().sync();
  } else {
    __syncthreads();
  }
}

// The team's first thread does `work`, which every thread may read once this returns.
template <class Work>
__device__ __forceinline__ void on_leader(const Team team, const Work& work) {
  if (team.rank() == 0) work();
  synchronise(team);
}

// Adds the first `used` entries of every warp's row into the first row, 32 rows at a time. Every
// thread may read them once this returns.
ADVEST_DEVICE_CALL inline void gather(const Team team, const Columns<double> rows,
                                      const std::uint32_t used) {
  for (std::uint32_t apart = 1; apart < team.warps(); apart *= warp_size) {
    synchronise(team);  // Or a row would be read before its last addition.
    const std::uint32_t run = apart * warp_size;
    for (std::uint32_t i = team.rank(); i < divide_up(team.warps(), run) * used; i += team.size()) {
      const std::uint32_t first = i / used * run;
      const std::uint32_t end = ::min(first + run, team.warps());
      double sum = 0;
      for (std::uint32_t row = first; row < end; row += apart) sum += rows[row][i % used];
      rows[first][i % used] = sum;
    }
  }
  synchronise(team);
}

// Batcher's bitonic network, in the form whose comparisons all ascend, so that it takes any count.
// CUB's block sorts need theirs at compile time. Every thread may read the values once this
// returns.
template <class Threads>
ADVEST_DEVICE_CALL void sort(const Threads team, double* const values, const std::uint32_t count) {
  for (std::uint32_t run = 1; run < count; run *= 2) {
    for (std::uint32_t gap = run; gap > 0; gap /= 2) {
      synchronise(team);  // Or a value would be read before the last round has placed it.
      const std::uint32_t partner = gap == run ? 2 * gap - 1 : gap;
      for (std::uint32_t pair = team.rank();; pair += team.size()) {
        const std::uint32_t low = 2 * pair - (pair & (gap - 1));
        const std::uint32_t high = low ^ partner;
        if (low >= count) break;
        if (high >= count) continue;
        const double a = values[low];
        const double b = values[high];
        values[low] = b < a ? b : a;
        values[high] = b < a ? a : b;
      }
    }
  }
  synchronise(team);
}

}  // namespace advest::cuda

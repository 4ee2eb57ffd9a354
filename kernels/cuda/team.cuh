// The threads that share one fit, and how they add up their sums. The order never varies.
#pragma once

#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../engine/math/portability.hpp"
#include "plan.hpp"

namespace advest::cuda {

#ifdef __CUDACC__
__device__ __forceinline__ std::byte* dynamic_shared_memory() {
  extern __shared__ __align__(16) std::byte block_memory[];
  return block_memory;
}
#endif

// Every lane gets the sum. The whole warp must call this.
template <class Real>
__device__ __forceinline__ Real warp_sum(Real value) {
  ADVEST_UNROLL
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffffU, value, distance);
  }
  return value;
}

// A team is one block or, given `grid_sums`, the whole grid of a cooperative launch.
// `size` is the most sums that one sweep has.
template <std::size_t size>
class Team {
 public:
  using WarpSums = std::array<std::array<double, size>, warp_count_max>;

  // `warp_sums` is in shared memory. `grid_sums` is in global memory, with size * gridDim.x values.
  __device__ Team(WarpSums& warp_sums, double* grid_sums)
      : warp_sums_(warp_sums), grid_sums_(grid_sums) {}

  [[nodiscard]] __device__ bool spans_grid() const { return grid_sums_ != nullptr; }
  [[nodiscard]] __device__ std::uint32_t index() const { return spans_grid() ? 0 : blockIdx.x; }
  [[nodiscard]] __device__ std::uint32_t rank() const {
    return spans_grid() ? blockIdx.x * blockDim.x + threadIdx.x : threadIdx.x;
  }
  [[nodiscard]] __device__ std::uint32_t thread_count() const {
    return spans_grid() ? gridDim.x * blockDim.x : blockDim.x;
  }

  // Before a sweep. A warp's row is written by its first lane alone.
  template <std::size_t used>
  __device__ __forceinline__ void clear() const {
    if (threadIdx.x % warp_size != 0) return;
    ADVEST_UNROLL
    for (std::size_t i = 0; i < used; ++i) warp_sums_[threadIdx.x / warp_size][i] = 0;
  }

  // Moves each thread's running sums into its warp's doubles. The whole warp must call this.
  template <class N, std::size_t used>
  __device__ __forceinline__ void flush(const std::array<N, used>& sums) const {
    ADVEST_UNROLL
    for (std::size_t i = 0; i < used; ++i) {
      const auto sum = warp_sum(sums[i].raw);
      if (threadIdx.x % warp_size == 0) warp_sums_[threadIdx.x / warp_size][i] += sum;
    }
  }

  // After a sweep, by the whole team. On return every block's `totals`, in its shared memory, holds
  // the team's sums, and any of its threads may read them.
  __device__ __forceinline__ void gather(std::uint32_t used,
                                         std::array<double, size>& totals) const {
    __syncthreads();  // Or a warp's row would be read before its last flush.
    for (std::uint32_t i = threadIdx.x; i < size; i += blockDim.x) {
      double sum = 0;
      if (i < used) {
        for (std::uint32_t warp = 0; warp < blockDim.x / warp_size; ++warp) {
          sum += warp_sums_[warp][i];
        }
        if (spans_grid()) grid_sums_[i * gridDim.x + blockIdx.x] = sum;
      }
      totals[i] = sum;
    }
    if (spans_grid()) {
      gather_blocks(used, totals);
    } else {
      __syncthreads();  // Or the next sweep would clear rows, and the solver read totals, too soon.
    }
  }

 private:
  // Every block adds up the same values in the same order, so all their solvers stay in step.
  __device__ void gather_blocks(std::uint32_t used, std::array<double, size>& totals) const {
    const auto grid = cooperative_groups::this_grid();
    grid.sync();  // Or a block would read another's sums before they are written.
    for (std::uint32_t i = threadIdx.x / warp_size; i < used; i += blockDim.x / warp_size) {
      double sum = 0;
      for (std::uint32_t block = threadIdx.x % warp_size; block < gridDim.x; block += warp_size) {
        sum += grid_sums_[i * gridDim.x + block];
      }
      sum = warp_sum(sum);
      if (threadIdx.x % warp_size == 0) totals[i] = sum;
    }
    grid.sync();  // Or the next sweep would overwrite sums that a slower block is still reading.
  }

  WarpSums& warp_sums_;
  double* grid_sums_;
};

}  // namespace advest::cuda

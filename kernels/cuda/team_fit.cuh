// What a thread of the fused kernel knows of its team's fit. It is small enough to pass by value.
#pragma once

#include <cstddef>
#include <cstdint>

#include "plan.hpp"
#include "team.cuh"

namespace advest::cuda {

template <class Real>
struct TeamFit {
  const FusedJob<Real>* fused;
  std::uint32_t index;  // In the batch.

  [[nodiscard]] __device__ const Job<Real>& job() const { return fused->job; }
  [[nodiscard]] __device__ const Plan& plan() const { return fused->plan; }
  [[nodiscard]] __device__ Team team() const { return {plan().spans_grid}; }

  [[nodiscard]] __device__ static TeamBuffers<Real>& buffers() {
    return *reinterpret_cast<TeamBuffers<Real>*>(dynamic_shared_memory());
  }
  [[nodiscard]] __device__ static Fit& fit() { return *reinterpret_cast<Fit*>(buffers().fit); }
  [[nodiscard]] __device__ static TeamState<Real>& state() { return *buffers().state; }

  // These three are the calling warp's own.
  [[nodiscard]] __device__ static Tile<Real>& tile() {
    return *in_shared_memory(buffers().tiles + threadIdx.x / warp_size);
  }
  template <class T>
  [[nodiscard]] __device__ T* scratch() const {
    return in_shared_memory(
        reinterpret_cast<T*>(buffers().scratch + threadIdx.x / warp_size * plan().scratch_bytes));
  }
  [[nodiscard]] __device__ double* totals() const {
    return buffers().totals + team().warp() * plan().total_count;
  }

  // By the whole warp.
  __device__ __forceinline__ void clear_totals(std::uint32_t used) const {
    double* const own = totals();
    ADVEST_ROLLED
    for (std::uint32_t i = lane(); i < used; i += warp_size) own[i] = 0;
    __syncwarp();  // Or a lane would add to a total that another has yet to clear.
  }

  // By the whole team. No warp may write its totals again until the team has synchronised.
  [[nodiscard]] __device__ __forceinline__ const double* gather_totals(std::uint32_t used) const {
    gather(team(), {buffers().totals, plan().total_count}, used);
    return buffers().totals;
  }

  [[nodiscard]] __device__ __forceinline__ Extent extent(Role role) const {
    return job().plan.setup.extent(role, fit().search().subsample_level);
  }

  // Null unless shared memory keeps this sample's latents.
  [[nodiscard]] __device__ __forceinline__ Real* cache(Role role) const {
    const std::uint32_t place = role == Role::second && job().draws(Role::fake) ? 1 : 0;
    if (place >= plan().cached_roles || !job().draws(role)) return nullptr;
    return buffers().cache + place * plan().cache_count;
  }

  // What the next pass sums over.
  [[nodiscard]] __device__ __forceinline__ Sample<Real> sample(Role role) const {
    const Nodes<Real>& nodes = state().nodes[static_cast<std::size_t>(role)];
    if (fit().rule() != Rule::exact && nodes.usable()) return nodes.sample(fit().rule());
    Sample<Real> found = job().sample(index, role);
    found.extent = extent(role);
    if (const Real* const cached = cache(role)) {
      found.stored_count = job().plan.setup.m;
      found.values = {cached, found.stored_count};
    }
    return found;
  }
};

}  // namespace advest::cuda

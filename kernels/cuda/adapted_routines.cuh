// What a warp's helpers do for the default method: the packs that they run the engine's stages on,
// and the routines that are a back end's own.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../../engine/adapted/stages.hpp"
#include "lanes.cuh"
#include "product_blocks.cuh"
#include "team.cuh"

namespace advest::cuda {

// Which of a group's rows the calling helper has.
ADVEST_INLINE std::uint32_t own_row() {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)  // nvcc's host pass has no threads.
  return threadIdx.x - 1;
#else
  return 0;
#endif
}

// Sixteen helpers hold one pack. Each touches only its own row's points, so a stage needs no
// barrier.
template <class Base>
struct RowLanes : Base {
  using Real = typename Base::Real;

  ADVEST_INLINE static Real load(const Real* values) { return values[own_row()]; }
  ADVEST_INLINE static void store(Real* values, Real a) { values[own_row()] = a; }
};

template <class Real>
using RowPack =
    Number<RowLanes<std::conditional_t<std::is_same_v<Real, float>, FastLanes, PreciseLanes>>>;

// All of a block's shared memory.
struct AdaptedWarp {
  adapted::Relay relay;
  const void* models;
  double* graph_memory;

  __device__ static AdaptedWarp& own() {
    return *reinterpret_cast<AdaptedWarp*>(dynamic_shared_memory());
  }
  template <class Models>
  [[nodiscard]] __device__ const Models& models_as() const {
    return *static_cast<const Models*>(models);
  }
};

// `count` is a whole number of groups.
__device__ inline void multiply_rows(const RowProduct& product, const float* values,
                                     std::uint32_t count, float* products) {
  for_each_product_block(
      product, HelperTeam::rank(), HelperTeam::size(), [&](const ProductBlock& block) {
        std::array<float, 4> sums{};
        for (std::uint32_t at = 0; at < count; at += adapted::group_rows)
          block.add_points<adapted::group_rows>(values + at, tile_stride, sums);
        block.for_each_entry(
            [&](std::size_t entry, std::size_t at) { products[at] = sums[entry]; });
      });
}

template <class Models>
__device__ bool simulate_rows(const void*, const double* theta, const Block<double>& block) {
  const AdaptedWarp& warp = AdaptedWarp::own();
  warp.models_as<Models>().simulate(theta, block, warp.graph_memory);
  return true;
}

template <class Models>
__device__ void find_own_features(const void*, const Tile<double>& tile) {
  AdaptedWarp::own().models_as<Models>().find_own_features(tile);
}

template <class Models>
__device__ void propose_theta(const void*, const DataSummary& data, double* theta) {
  if (HelperTeam::rank() == 0) AdaptedWarp::own().models_as<Models>().propose({data, theta});
}

__device__ inline void sort_values(const void*, double* values, std::size_t count) {
  sort(HelperTeam{}, values, static_cast<std::uint32_t>(count));
}

}  // namespace advest::cuda

template <class Base>
struct advest::adapted::Holders<advest::Number<advest::cuda::RowLanes<Base>>> {
  static constexpr std::uint32_t count = group_rows;
  ADVEST_INLINE static std::uint32_t rank() { return cuda::own_row(); }
};

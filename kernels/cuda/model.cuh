// Every kernel that is compiled for one model.
#pragma once

#include <cstddef>
#include <span>

#include "../../engine/pass/model_stages.hpp"
#include "../entries.hpp"
#include "draw.cuh"
#include "fused.cuh"
#include "lanes.cuh"
#include "runtime.hpp"

namespace advest::cuda {

// A block for each tile, and a thread for each of its samples.
template <class M, class Real>
__global__ void __launch_bounds__(tile_size)
    run_model_stage(const ModelStage stage, const Step step, const Tile<Real>* const tiles) {
  const Tile<Real>& tile = tiles[blockIdx.x];
  ModelStages<M, Value<Real>>(tile.shape, tile.fit, {tile.values + threadIdx.x}).run(stage, step);
}

template <class M, class Real>
__global__ void __launch_bounds__(warp_size)
    propose_starts(const Proposal* const proposals, const std::size_t count) {
  const std::size_t fit = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (fit >= count || proposals[fit].theta == nullptr) return;
  propose_start<M>(proposals[fit].data, proposals[fit].theta);
}

template <class M, class Real>
Error propose(std::span<const Proposal> proposals, StreamHandle stream) {
  return launch(propose_starts<M, Real>, (proposals.size() + warp_size - 1) / warp_size, warp_size,
                stream, proposals.data(), proposals.size());
}

template <class M, class Real>
Error run_stage(ModelStage stage, Step step, std::span<const Tile<Real>> tiles,
                StreamHandle stream) {
  return launch(run_model_stage<M, Real>, tiles.size(), tile_size, stream, stage, step,
                tiles.data());
}

template <class Real>
struct MakeFusedEntry {
  template <class P>
  FitEntry<Real> operator()() const {
    return {fit_fused<P, Real>, fused_workspace_size<P, Real>};
  }
};

template <class Real, Model M, Features... fused>
Entries<Real> model_entries(Compiled<M, fused...>) {
  return {draw_from<M, Real>, propose<M, Real>, run_stage<M, Real>,
          Compiled<M, fused...>::template by_kind<FitEntry<Real>>(MakeFusedEntry<Real>{})};
}

}  // namespace advest::cuda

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

// These two have a block for each tile, and a thread for each of its points.
template <class M, class Real>
__global__ void __launch_bounds__(tile_size)
    simulate_tiles(const int order, const Tile<Real>* const tiles) {
  const Tile<Real>& tile = tiles[blockIdx.x];
  const Simulation<M, Value<Real>> simulation(tile.fit.theta, tile.block(order));
  if (order == 0) simulation.template run<0>(threadIdx.x);
  if (order == 1) simulation.template run<1>(threadIdx.x);
  if (order == 2 && tile.fit.curved) simulation.template run<2>(threadIdx.x);
}

template <class M, class Real>
__global__ void __launch_bounds__(tile_size)
    run_model_formulas(const Sweep sweep, const Tile<Real>* const tiles) {
  ModelStages<M, Value<Real>>(tiles[blockIdx.x], threadIdx.x).run(sweep);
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
Error simulate(int order, std::span<const Tile<Real>> tiles, StreamHandle stream) {
  return launch(simulate_tiles<M, Real>, tiles.size(), tile_size, stream, order, tiles.data());
}

template <class M, class Real>
Error run_formulas(Sweep sweep, std::span<const Tile<Real>> tiles, StreamHandle stream) {
  return launch(run_model_formulas<M, Real>, tiles.size(), tile_size, stream, sweep, tiles.data());
}

// With more than 128 running sums, a thread would run out of registers.
template <class Real, Model M, Features kind>
void add_fused_entry([[maybe_unused]] Entries<Real>& entries) {
  using P = Problem<M, kind>;
  if constexpr (P::plan().polynomial() && covariate_count_of<M> == 0 && P::k > P::p &&
                sum_count_max<P> <= 128) {
    entries.fused[static_cast<std::size_t>(kind)] = {fit_fused<P, Real>,
                                                     fused_workspace_size<P, Real>};
  }
}

template <class Real, Model M, Features... fused>
Entries<Real> model_entries() {
  Entries<Real> entries{draw_from<M, Real>, propose<M, Real>, simulate<M, Real>, nullptr, {}};
  if constexpr (density_of<M> != Density::none || own_feature_count_of<M> > 0) {
    entries.run_formulas = run_formulas<M, Real>;
  }
  (add_fused_entry<Real, M, fused>(entries), ...);
  return entries;
}

}  // namespace advest::cuda

// Every kernel that is compiled for one model.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/pass/model_stages.hpp"
#include "../entries.hpp"
#include "fused.cuh"
#include "lanes.cuh"
#include "runtime.hpp"

namespace advest::cuda {

template <class M, class Real>
struct DrawJob {
  std::array<double, parameter_count_of<M>> theta;
  Real* x;
  std::uint64_t seed;
  std::uint32_t first_replication;
  std::uint32_t n;
  std::size_t group_count;  // Over all the samples.
};

// Draws real samples, with a thread for each group of four rows.
template <class M, class Real>
__global__ void __launch_bounds__(block_size_max) draw_samples(const DrawJob<M, Real> job) {
  using N = Value<Real>;
  constexpr std::size_t outcome_count = outcome_count_of<M>;
  constexpr std::size_t covariate_count = covariate_count_of<M>;
  constexpr auto latents = M::latents;  // A copy, which device code can read.
  const auto theta = slice<N, parameter_count_of<M>>(job.theta, 0);
  const std::uint32_t groups = groups_covering(job.n);
  const std::size_t n = job.n;

  for (std::size_t unit = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
       unit < job.group_count; unit += std::size_t{gridDim.x} * blockDim.x) {
    const auto sample = static_cast<std::uint32_t>(unit / groups);
    const auto group = static_cast<std::uint32_t>(unit % groups);
    Real* const x = job.x + sample * (outcome_count + covariate_count) * n;
    std::array<std::array<N, latent_count_of<M> + covariate_count>, group_size> inputs;
    draw_group(latents, {job.seed, job.first_replication + sample, Role::real}, group, inputs);
    load_group<latent_count_of<M>, covariate_count>(x + outcome_count * n, n, job.n, group, inputs);
    ADVEST_UNROLL
    for (std::uint32_t slot = 0; slot < group_size; ++slot) {
      const std::uint32_t row = draw_index(group, slot);
      const auto outcomes = generate<M>(theta, inputs[slot]);
      ADVEST_UNROLL
      for (std::size_t c = 0; c < outcome_count; ++c) {
        if (row < n) x[c * n + row] = outcomes[c].raw;
      }
    }
  }
}

template <class M, class Real>
Error draw_from(const Draw<Real>& draw, StreamHandle stream) {
  const ProfiledRange range("advest draw");
  DrawJob<M, Real> job{.theta = {},
                       .x = draw.x.data(),
                       .seed = draw.seed,
                       .first_replication = draw.first_replication,
                       .n = draw.n,
                       .group_count = std::size_t{draw.count} * groups_covering(draw.n)};
  std::copy(draw.parameters.begin(), draw.parameters.end(), job.theta.begin());
  const std::size_t blocks = (job.group_count + block_size_max - 1) / block_size_max;
  return launch(draw_samples<M, Real>, std::min<std::size_t>(blocks, 1U << 16), block_size_max,
                stream, job);
}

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
Error propose(const ModelInfo&, std::span<const Proposal> proposals, StreamHandle stream) {
  return launch(propose_starts<M, Real>, (proposals.size() + warp_size - 1) / warp_size, warp_size,
                stream, proposals.data(), proposals.size());
}

template <class M, class Real>
Error simulate(const ModelInfo&, int order, std::span<const Tile<Real>> tiles,
               StreamHandle stream) {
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

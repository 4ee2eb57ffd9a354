// Every kernel that is compiled for a model, or for a list of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>

#include "../../engine/pass/model_stages.hpp"
#include "../entries.hpp"
#include "fused.cuh"
#include "lanes.cuh"
#include "register_sums.cuh"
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

// These two serve both the fused kernel and the wide path, for one point of a tile.
template <class M, class Real>
ADVEST_DEVICE_CALL void simulate_point(const Tile<Real>& tile, const int order,
                                       const std::uint32_t at) {
  const Simulation<M, Value<Real>> simulation(tile.fit.theta, tile.block(order));
  if (order == 0) simulation.template run<0>(at);
  if (order == 1) simulation.template run<1>(at);
  if (order == 2 && tile.fit.curved) simulation.template run<2>(at);
}

template <class M, class Real>
ADVEST_DEVICE_CALL void run_point_formulas(const Tile<Real>& tile, const Sweep sweep,
                                           const std::uint32_t at) {
  ModelStages<M, Value<Real>>(tile, at).run(sweep);
}

template <class M>
inline constexpr bool has_formulas = density_of<M> != Density::none || own_feature_count_of<M> > 0;

// These two have a block for each tile, and a thread for each of its points.
template <class M, class Real>
__global__ void __launch_bounds__(tile_size)
    simulate_tiles(const int order, const Tile<Real>* const tiles) {
  simulate_point<M>(tiles[blockIdx.x], order, threadIdx.x);
}

template <class M, class Real>
__global__ void __launch_bounds__(tile_size)
    run_model_formulas(const Sweep sweep, const Tile<Real>* const tiles) {
  run_point_formulas<M>(tiles[blockIdx.x], sweep, threadIdx.x);
}

template <class M>
__global__ void __launch_bounds__(warp_size)
    propose_starts(const Proposal* const proposals, const std::size_t count) {
  const std::size_t fit = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (fit >= count || proposals[fit].theta == nullptr) return;
  propose_start<M>(proposals[fit].data, proposals[fit].theta);
}

template <class M>
Error propose(const ModelInfo&, std::span<const Proposal> proposals, StreamHandle stream) {
  return launch(propose_starts<M>, (proposals.size() + warp_size - 1) / warp_size, warp_size,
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

template <class M, Features kind, class Real>
__device__ __forceinline__ void sum_if_chosen([[maybe_unused]] TeamFit<Real> at,
                                              [[maybe_unused]] Sweep sweep) {
  if constexpr (fits_registers<M, kind>()) {
    if (at.job().plan.shape.plan.kind == kind) cuda::sum_in_registers<Problem<M, kind>>(at, sweep);
  }
}

template <class M, Features... kinds>
constexpr bool any_fits_registers(Compiled<M, kinds...>) {
  return (fits_registers<M, kinds>() || ...);
}

// Those of `models` that a list names, in its order.
template <class... Each>
std::array<ModelInfo, sizeof...(Each)> listed(std::tuple<Each...>,
                                              [[maybe_unused]] std::span<const ModelInfo> models) {
  return {*std::ranges::find(models, Each::Type::name, &ModelInfo::name)...};
}

template <class List>
struct CompiledModels;

// A list of Compiled as the fused kernel's Models, so that one kernel serves them all.
template <class... Each>
struct CompiledModels<std::tuple<Each...>> {
  static constexpr bool has_register_sums = (any_fits_registers(Each{}) || ...);

  std::uint32_t chosen = sizeof...(Each);

  // Gives each model its kernels, where `models` describe them in order. They run the fused kernel
  // of `Models`, which is this or begins with it.
  template <class Models = CompiledModels>
  static void add_kernels(const ModelInfo* models) {
    add_each<Models>(models, std::make_integer_sequence<std::uint32_t, sizeof...(Each)>());
  }

  [[nodiscard]] __device__ bool has_choice() const { return chosen != sizeof...(Each); }

  ADVEST_DEVICE_CALL void propose(const Proposal& proposal) const {
    with_chosen([&](auto each) {
      propose_start<typename decltype(each)::Type>(proposal.data, proposal.theta);
    });
  }
  template <class Real>
  __device__ void move(TeamFit<Real>) const {}
  template <class Real>
  __device__ void simulate(TeamFit<Real> at, int order) const {
    with_chosen([&](auto each) {
      simulate_point<typename decltype(each)::Type>(at.tile(), order, lane());
    });
  }
  template <class Real>
  __device__ void run_formulas(TeamFit<Real> at, Sweep sweep) const {
    with_chosen([&](auto each) { run_any_formulas(each, at, sweep); });
  }
  template <class Real>
  __device__ void sum_in_registers(TeamFit<Real> at, Sweep sweep) const {
    with_chosen([&](auto each) { sum_any_features(each, at, sweep); });
  }

  template <class Use>
  __device__ __forceinline__ void with_chosen([[maybe_unused]] const Use& use) const {
    [[maybe_unused]] std::uint32_t index = 0;
    ((index++ == chosen ? use(Each{}) : void()), ...);
  }

 private:
  template <class Real, class M, Features... kinds>
  __device__ static void run_any_formulas(Compiled<M, kinds...>, [[maybe_unused]] TeamFit<Real> at,
                                          [[maybe_unused]] Sweep sweep) {
    if constexpr (has_formulas<M>) run_point_formulas<M>(at.tile(), sweep, lane());
  }
  template <class Real, class M, Features... kinds>
  __device__ static void sum_any_features(Compiled<M, kinds...>, [[maybe_unused]] TeamFit<Real> at,
                                          [[maybe_unused]] Sweep sweep) {
    (sum_if_chosen<M, kinds>(at, sweep), ...);
  }

  template <class Real, class Models, std::uint32_t index>
  static Error fit(const ModelInfo&, const FusedJob<Real>& fused, StreamHandle stream) {
    return launch_fused(fused, Models{CompiledModels{index}}, stream);
  }

  template <class Real, class Models, std::uint32_t index, class M, Features... kinds>
  static Entries<Real> entries_of(Compiled<M, kinds...>) {
    Entries<Real> entries{draw_from<M, Real>, fit<Real, Models, index>, {},
                          cuda::propose<M>,   cuda::simulate<M, Real>,  nullptr};
    if constexpr (has_formulas<M>) entries.run_formulas = cuda::run_formulas<M, Real>;
    for (std::size_t kind = 0; kind < polynomial_kind_count; ++kind) {
      entries.in_registers[kind] =
          ((kind == static_cast<std::size_t>(kinds) && fits_registers<M, kinds>()) || ...);
    }
    return entries;
  }

  template <class Models, std::uint32_t... index>
  static void add_each([[maybe_unused]] const ModelInfo* models,
                       std::integer_sequence<std::uint32_t, index...>) {
    ((models[index].entries->in_single.on_gpu = entries_of<float, Models, index>(Each{})), ...);
    ((models[index].entries->in_double.on_gpu = entries_of<double, Models, index>(Each{})), ...);
  }
};

}  // namespace advest::cuda

// The default method's kernel. A block is one warp, whose first lane runs the engine's estimator
// and hands each routine to the others.
//
// All of it is the same for every model, but for its `Models`. That has:
//
//   propose(proposal), which one helper calls;
//   simulate(theta, block, graph_memory) and find_own_features(tile), which every helper calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#include "../adapted_worker.hpp"
#include "adapted_launch.hpp"
#include "adapted_routines.cuh"
#include "runtime.hpp"

namespace advest::cuda {

// One of a Routine's functions, as the leader names it and as a helper runs it.
template <auto function, class Signature = decltype(function)>
struct Relayed;

template <auto function, class Result, class... Arguments>
struct Relayed<function, Result (*)(Arguments...)> {
  using Routine = adapted::Routine<Result(Arguments...)>;

  ADVEST_DEVICE_CALL static void run() {
    call(AdaptedWarp::own().relay.arguments<std::remove_cvref_t<Arguments>...>(),
         std::index_sequence_for<Arguments...>());
  }

 private:
  template <class Given, std::size_t... i>
  __device__ __forceinline__ static void call(const Given& given, std::index_sequence<i...>) {
    function(std::get<i>(given)...);
  }
};

template <class Stages, class Others>
struct Routines;

// The leader knows a routine by its place in these two lists.
template <auto... stages, auto... others>
struct Routines<adapted::RoutineList<stages...>, adapted::RoutineList<others...>> {
  static constexpr Loop loop = Loop::routine;

  // A stage needs only a lane for each of a group's rows.
  __device__ void operator()(std::size_t rank) const {
    const std::uint32_t wanted = AdaptedWarp::own().relay.routine();
    if (wanted < sizeof...(stages) && rank >= adapted::group_rows) return;
    std::uint32_t index = 0;
    ((index++ == wanted ? Relayed<stages>::run() : void()), ...);
    ((index++ == wanted ? Relayed<others>::run() : void()), ...);
  }

  __device__ static adapted::Machine machine(adapted::Relay& relay) {
    return machine_of<others...>(relay);
  }

 private:
  template <auto multiply, auto... rest>
  __device__ static adapted::Machine machine_of(adapted::Relay& relay) {
    std::uint32_t index = 0;
    return {{typename Relayed<stages>::Routine(relay, index++)...,
             typename Relayed<multiply>::Routine(relay, index++)},
            nullptr,
            typename Relayed<rest>::Routine(relay, index++)...};
  }
};

// In the order of a Machine's members.
template <class Models>
using RoutinesOf = Routines<
    adapted::StagesOf<RowPack<double>, RowPack<float>>,
    adapted::RoutineList<&multiply_rows, &simulate_rows<Models>, &find_own_features<Models>,
                         &propose_theta<Models>, &sort_values>>;

ADVEST_DEVICE_CALL inline void lead_fits(const AdaptedJob& job, const adapted::Machine& machine,
                                         const std::span<std::byte> memory) {
  if (job.places) {
    for (std::uint32_t fit = blockIdx.x; fit < job.count; fit += gridDim.x)
      make_worker<PlacingWorker>(job, machine, memory).run(fit);
    return;
  }
  FittingWorker& worker = make_worker<FittingWorker>(job, machine, memory);
  for (std::uint32_t fit = blockIdx.x; fit < job.count; fit += gridDim.x) worker.run(fit);
}

// Eight blocks leave a thread 255 registers, which the leader's deepest calls need.
template <class Models>
__global__ void __launch_bounds__(warp_size, 8)
    adapt_replications(const __grid_constant__ AdaptedLaunch launch,
                       const __grid_constant__ Models models) {
  Arena arena({launch.workspace + blockIdx.x * launch.warp_bytes, launch.warp_bytes});
  const AdaptedLaunch::Memory memory = AdaptedLaunch::Memory::carve(arena, launch);
  AdaptedWarp& warp = AdaptedWarp::own();
  if (lane() == 0)
    new (&warp) AdaptedWarp{adapted::Relay(HelperTeam::size()), &models, memory.graph};
  lead_warp<RoutinesOf<Models>>(warp.relay.helpers, [&] {
    lead_fits(launch.job, RoutinesOf<Models>::machine(warp.relay), memory.worker);
  });
}

template <class Models>
Error launch_adapted(const AdaptedLaunch& launch, const Models& models, StreamHandle stream) {
  static_assert(sizeof(launch) + sizeof(models) <= 4096, "more than a kernel's arguments may take");
  const ProfiledRange range(launch.job.places ? "advest place" : "advest fit");
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(launch.warp_count());
  config.blockDim = dim3(warp_size);
  config.dynamicSmemBytes = sizeof(AdaptedWarp);
  config.stream = stream;
  // Each warp has an equal share of the fits, so one that began late would keep the card waiting.
  if (const Error error = keep_resident(adapt_replications<Models>, config)) return error;
  return check(cudaLaunchKernelEx(&config, adapt_replications<Models>, launch, models));
}

}  // namespace advest::cuda

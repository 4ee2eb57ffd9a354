// Compiled models and graphs, as the Models of the default method's kernel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include "../../engine/model/interpreter.hpp"
#include "adapted.cuh"
#include "graph_start.cuh"
#include "model.cuh"

namespace advest::cuda {

// The helpers take turns at a block's points.
template <class Use>
__device__ __forceinline__ void share_points(std::uint32_t count, const Use& use) {
  ADVEST_ROLLED
  for (std::uint32_t at = HelperTeam::rank(); at < padded_count(count); at += HelperTeam::size())
    use(at);
}

template <class M>
ADVEST_DEVICE_CALL void simulate_points(const double* theta, const Block<double>& block) {
  const Simulation<M, Value<double>> simulation(theta, block);
  share_points(block.count, [&](std::uint32_t at) {
    block.slopes ? simulation.template run<1>(at) : simulation.template run<0>(at);
  });
}

// `List` is a tuple of Compiled.
template <class List>
struct AdaptedModels {
  CompiledModels<List> compiled;

  // As in CompiledModels.
  template <class Models = AdaptedModels>
  static void add_kernel(const ModelInfo* models) {
    add_each<Models>(models, std::make_integer_sequence<std::uint32_t, std::tuple_size_v<List>>());
  }

  __device__ void propose(const Proposal& proposal) const { compiled.propose(proposal); }
  __device__ void simulate(const double* theta, const Block<double>& block, double*) const {
    compiled.with_chosen(
        [&](auto each) { simulate_points<typename decltype(each)::Type>(theta, block); });
  }
  __device__ void find_own_features(const Tile<double>& tile) const {
    compiled.with_chosen([&](auto each) { find_features<typename decltype(each)::Type>(tile); });
  }

 private:
  template <class M>
  __device__ static void find_features([[maybe_unused]] const Tile<double>& tile) {
    if constexpr (own_feature_count_of<M> > 0) {
      share_points(tile.count,
                   [&](std::uint32_t at) { run_point_formulas<M>(tile, own_features_sweep, at); });
    }
  }

  template <class Models, std::uint32_t... index>
  static void add_each(const ModelInfo* models, std::integer_sequence<std::uint32_t, index...>) {
    ((models[index].entries->adapt_on_gpu = adapt<Models, index>), ...);
  }

  template <class Models, std::uint32_t index>
  static Error adapt(const ModelInfo&, const AdaptedLaunch& launch, StreamHandle stream) {
    return launch_adapted(launch, Models{AdaptedModels{{index}}}, stream);
  }
};

class AdaptedGraph : public GraphStart {
 public:
  AdaptedGraph() = default;
  // Of a model whose bytecode is on the device.
  explicit AdaptedGraph(const ModelInfo& model)
      : GraphStart(model),
        programs_{model.entries->bytecode->program_for(0, false),
                  model.entries->bytecode->program_for(1, false)} {}

  ADVEST_DEVICE_CALL void simulate(const double* theta, const Block<double>& block,
                                   double* const scalars) const {
    const traced::Program& program = programs_[block.order()];
    if (HelperTeam::rank() == 0) find_scalars(program, theta, scalars);
    synchronise(HelperTeam{});  // Or a helper would read a scalar that the first has yet to find.
    const Columns<double> rows{scalars + program.scalar_count() + lane(), warp_size};
    share_points(block.count, [&](std::uint32_t at) {
      traced::Interpreter<Value<double>>(block, at, 1, scalars, rows).run(program);
    });
  }

 private:
  std::array<traced::Program, 2> programs_;  // For the outcomes, and for their slopes too.
};

}  // namespace advest::cuda

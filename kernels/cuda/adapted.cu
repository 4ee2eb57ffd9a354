// The default method's kernel for the built-in models and for graphs. They all share it, so that
// the estimator is compiled once.
#include "../builtin_models.hpp"
#include "adapted_models.cuh"
#include "graph.hpp"

namespace advest::cuda {

struct BuiltinsAndGraphs {
  using List = decltype(std::tuple_cat(ADVEST_MODELS{}, BuiltSlowModels{}));
  using Builtins = AdaptedModels<List>;

  Builtins builtins;  // For a graph, it chooses none.
  AdaptedGraph graph{};

  __device__ void propose(const Proposal& proposal) const {
    builtins.compiled.has_choice() ? builtins.propose(proposal) : graph.propose(proposal);
  }
  __device__ void simulate(const double* theta, const Block<double>& block, double* memory) const {
    if (builtins.compiled.has_choice()) return builtins.simulate(theta, block, memory);
    graph.simulate(theta, block, memory);
  }
  // A graph has none.
  __device__ void find_own_features(const Tile<double>& tile) const {
    builtins.find_own_features(tile);
  }
};

void add_builtin_adapted_kernel(std::span<const ModelInfo> models) {
  BuiltinsAndGraphs::Builtins::add_kernel<BuiltinsAndGraphs>(
      listed(BuiltinsAndGraphs::List{}, models).data());
}

Error adapt_graph(const ModelInfo& model, const AdaptedLaunch& launch, StreamHandle stream) {
  return launch_adapted(launch, BuiltinsAndGraphs{{}, AdaptedGraph(model)}, stream);
}

}  // namespace advest::cuda

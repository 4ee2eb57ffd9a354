// The kernels of the built-in models and of graphs. They share fused kernels, so that the solver is
// not compiled for each. The quick models are apart from the rest, which take far more registers.
#include "../builtin_models.hpp"
#include "graph.hpp"
#include "graph_model.cuh"
#include "model.cuh"

namespace advest::cuda {

struct GraphsAndSlowModels {
  using Compiled = CompiledModels<BuiltSlowModels>;
  static constexpr bool has_register_sums = false;

  Compiled compiled;  // For a graph, it chooses none.
  GraphModel graph{};

  __device__ void propose(const Proposal& proposal) const {
    if (compiled.has_choice()) return compiled.propose(proposal);
    graph.propose(proposal);
  }
  template <class Real>
  __device__ void move(TeamFit<Real> at) const {
    if (!compiled.has_choice()) graph.move(at);
  }
  template <class Real>
  __device__ void simulate(TeamFit<Real> at, int order) const {
    if (compiled.has_choice()) return compiled.simulate(at, order);
    graph.simulate(at, order);
  }
  // A graph has no density or features of its own.
  template <class Real>
  __device__ void run_formulas(TeamFit<Real> at, Sweep sweep) const {
    compiled.run_formulas(at, sweep);
  }
};

void add_builtin_kernels(std::span<const ModelInfo> models) {
  CompiledModels<ADVEST_MODELS>::add_kernels(listed(ADVEST_MODELS{}, models).data());
  CompiledModels<BuiltSlowModels>::add_kernels<GraphsAndSlowModels>(
      listed(BuiltSlowModels{}, models).data());
}

template <class Real>
Error fit_graph(const ModelInfo& model, const FusedJob<Real>& fused, StreamHandle stream) {
  return launch_fused(fused, GraphsAndSlowModels{{}, GraphModel(model)}, stream);
}

template Error fit_graph(const ModelInfo&, const FusedJob<float>&, StreamHandle);
template Error fit_graph(const ModelInfo&, const FusedJob<double>&, StreamHandle);

}  // namespace advest::cuda

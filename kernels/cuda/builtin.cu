// The kernels of the list ADVEST_MODELS, compiled once for each precision ADVEST_REAL.
#include "../builtin_models.hpp"
#include "model.cuh"

namespace advest::cuda {

template <class Real, Model M, Features... fused>
void add_kernels(Compiled<M, fused...>, const ModelInfo& model) {
  model.entries->of<Real>().on_gpu = model_entries<Real, M, fused...>();
}

template <class List, class Real>
void add_builtin_kernels(const ModelInfo* models) {
  std::apply([&](auto... each) { (add_kernels<Real>(each, *models++), ...); }, List{});
}

template void add_builtin_kernels<ADVEST_MODELS, ADVEST_REAL>(const ModelInfo*);

}  // namespace advest::cuda

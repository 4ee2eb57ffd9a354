// The real CUDA sources and runners, unchanged, as C++.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "host/run/cuda_runner.cpp"
#include "kernels/builtin_models.hpp"
#include "kernels/cuda/blas.cpp"
#include "kernels/cuda/device.cu"
#include "kernels/cuda/graph.cu"
#include "kernels/cuda/plumbing.cu"
#include "kernels/cuda/wide.cu"
#include "tests/support/models.cu"
// NOLINTEND(bugprone-suspicious-include)

namespace advest::cuda {

// In place of builtin.cu: enough for every path, in a third of the time.
template <class List, class Real>
void add_builtin_kernels(const ModelInfo* models) {
  if (!std::is_same_v<List, QuickModels>) return;
  const std::array all{
      model_entries<Real, Normal>(),
      model_entries<Real, NormalScale, Features::quadratic, Features::abs_quadratic>(),
      model_entries<Real, NormalMean, Features::linear>(), Entries<Real>{},
      model_entries<Real, Laplace>()};
  for (const Entries<Real>& each : all) models++->entries->of<Real>().on_gpu = each;
}

template void add_builtin_kernels<QuickModels, float>(const ModelInfo*);
template void add_builtin_kernels<QuickModels, double>(const ModelInfo*);
template void add_builtin_kernels<SlowModels, float>(const ModelInfo*);
template void add_builtin_kernels<SlowModels, double>(const ModelInfo*);

}  // namespace advest::cuda

// The real CUDA sources and runners, unchanged, as C++.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "engine/model/models.hpp"
#include "host/run/cuda_runner.cpp"
#include "kernels/cuda/blas.cpp"
#include "kernels/cuda/device.cu"
#include "kernels/cuda/plumbing.cu"
#include "kernels/cuda/wide.cu"
#include "tests/support/models.cu"
// NOLINTEND(bugprone-suspicious-include)

namespace advest::cuda {

// In place of builtin.cu: enough for every path, in a third of the time. The order is that of
// `Models`.
template <class Real>
Entries<Real> builtin_entries(std::size_t model) {
  const std::array all{
      model_entries<Real>(Compiled<Normal>{}),
      model_entries<Real>(Compiled<NormalScale, Features::quadratic, Features::abs_quadratic>{}),
      model_entries<Real>(Compiled<NormalMean, Features::linear>{}), Entries<Real>{},
      model_entries<Real>(Compiled<Laplace>{})};
  return model < all.size() ? all[model] : Entries<Real>{};
}

template Entries<float> builtin_entries(std::size_t);
template Entries<double> builtin_entries(std::size_t);

}  // namespace advest::cuda

// The real CUDA sources and runners, unchanged, as C++.
#ifndef ADVEST_WITHOUT_FLOW
#define ADVEST_WITHOUT_FLOW
#endif
#include "kernels/builtin_models.hpp"

namespace advest {

// Enough for every path, in a third of the time.
using EmulatedModels = std::tuple<
    Compiled<Normal>, Compiled<NormalScale, Features::quadratic, Features::abs_quadratic>,
    Compiled<NormalMean, Features::linear>, Compiled<Laplace>, Compiled<Gev>, Compiled<GAndK>>;

}  // namespace advest

#undef ADVEST_MODELS
#define ADVEST_MODELS EmulatedModels

// NOLINTBEGIN(bugprone-suspicious-include)
#include "host/run/cuda_runner.cpp"
#include "kernels/cuda/adapted.cu"
#include "kernels/cuda/blas.cpp"
#include "kernels/cuda/builtin.cu"
#include "kernels/cuda/device.cu"
#include "kernels/cuda/graph.cu"
#include "kernels/cuda/plumbing.cu"
#include "kernels/cuda/wide.cu"
#include "tests/support/models.cu"
// NOLINTEND(bugprone-suspicious-include)

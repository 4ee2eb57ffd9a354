// Compiles a model for CUDA. It needs nvcc's --expt-relaxed-constexpr.
#pragma once

#include "kernels/catalog.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/model.cuh"
#include "model.hpp"

namespace advest {

// `model` is what compile_model gave for the same M. Each of `fused` adds a fused kernel for those
// features, if they have few enough sums.
template <Model M, Features... fused>
void add_cuda_kernels(const ModelInfo& model) {
  model.entries->in_single.on_gpu = cuda::model_entries<float, M, fused...>();
  model.entries->in_double.on_gpu = cuda::model_entries<double, M, fused...>();
}

}  // namespace advest

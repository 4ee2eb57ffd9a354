// Compiles a model for CUDA. It needs nvcc's --expt-relaxed-constexpr.
#pragma once

#include "kernels/catalog.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/adapted_models.cuh"
#include "kernels/cuda/backend.hpp"
#include "model.hpp"

namespace advest {

// `model` is what compile_model gave for the same M. These kernels draw its samples and fit it by
// the paper's methods. Each of `in_registers` has its sums kept there, which is faster, if they are
// few enough.
template <Model M, Features... in_registers>
void add_fused_kernels(const ModelInfo& model) {
  cuda::CompiledModels<std::tuple<Compiled<M, in_registers...>>>::add_kernels(&model);
}

// These draw its samples and fit it by the default method. That also places the soft steps of the
// paper's methods, if there are covariates or several outcomes.
template <Model M>
void add_adapted_kernels(const ModelInfo& model) {
  cuda::AdaptedModels<std::tuple<Compiled<M>>>::add_kernel(&model);
  model.entries->in_single.on_gpu.draw = cuda::draw_from<M, float>;
  model.entries->in_double.on_gpu.draw = cuda::draw_from<M, double>;
}

template <Model M, Features... in_registers>
void add_cuda_kernels(const ModelInfo& model) {
  add_fused_kernels<M, in_registers...>(model);
  add_adapted_kernels<M>(model);
}

}  // namespace advest

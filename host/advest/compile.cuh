// Compiles a model for CUDA. It needs nvcc's --expt-relaxed-constexpr.
#pragma once

#include "kernels/catalog.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/cuda/model.cuh"
#include "model.hpp"

namespace advest {

// `model` is what compile_model gave for the same M. Each of `in_registers` has its sums kept
// there, which is faster, if they are few enough.
template <Model M, Features... in_registers>
void add_cuda_kernels(const ModelInfo& model) {
  cuda::CompiledModels<std::tuple<Compiled<M, in_registers...>>>::add_kernels(
      [&]<class>() -> const ModelInfo& { return model; });
}

}  // namespace advest

// Compiles a model for the CPU, with the instruction set that the including file is built for.
#pragma once

#include "kernels/catalog.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cpu/model_loops.hpp"
#include "kernels/cuda/backend.hpp"
#include "kernels/describe.hpp"
#include "model.hpp"

namespace advest {
namespace {

template <Model M>
const ModelInfo& compile_model() {
  static const ModelInfo info = [] {
    const ModelInfo described = describe<M>();
    described.entries->in_single.on_cpu.fill(&cpu::model_kernels<M, float>);
    described.entries->in_double.on_cpu.fill(&cpu::model_kernels<M, double>);
    return described;
  }();
  return info;
}

template <SeriesModel M>
const ModelInfo& compile_model() {
  static const ModelInfo info = [] {
    const ModelInfo described = describe_series<M>();
    described.entries->in_double.on_cpu.fill(&cpu::step_kernels<M>);
    return described;
  }();
  return info;
}

}  // namespace
}  // namespace advest

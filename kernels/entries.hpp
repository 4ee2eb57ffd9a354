// The compiled functions behind a model: the one place where its type is erased.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <tuple>

#include "../engine/model/black_box.hpp"
#include "../engine/model/simulator.hpp"
#include "../engine/solve/fit.hpp"
#include "batch.hpp"
#include "error.hpp"

namespace advest {

namespace traced {
struct Bytecode;
}  // namespace traced

// A model, and the features whose sums a GPU is to keep in registers for it.
template <Model M, Features... in_registers>
struct Compiled {
  using Type = M;
};

namespace cpu {

// For one instruction set.
template <class Real>
struct ModelKernels {
  Simulator<Real> simulator;
  // These serve only a model that has a log density or features of its own.
  void (*run_formulas)(Sweep, const Tile<Real>&);
  void (*log_density)(const double* theta, const Block<Real>&, Real* out);
};

}  // namespace cpu

namespace cuda {

template <class Real>
struct FusedJob;
struct AdaptedLaunch;

// All null if the model was not compiled for CUDA. The spans are device memory.
template <class Real>
struct Entries {
  Error (*draw)(const Draw<Real>&, StreamHandle);
  Error (*fit)(const ModelInfo&, const FusedJob<Real>&, StreamHandle);
  std::array<bool, polynomial_kind_count>
      in_registers;  // Whether `fit` has those features' sums there.

  // For the wide path.
  Error (*propose)(const ModelInfo&, std::span<const Proposal>, StreamHandle);
  Error (*simulate)(const ModelInfo&, int order, std::span<const Tile<Real>>, StreamHandle);
  Error (*run_formulas)(Sweep, std::span<const Tile<Real>>, StreamHandle);
};

}  // namespace cuda

template <class Real>
struct Entries {
  // By instruction set. Null if the model has not been compiled.
  std::array<const cpu::ModelKernels<Real>*, names(cpu::InstructionSet{}).size()> on_cpu{};
  cuda::Entries<Real> on_gpu{};
};

inline constexpr Error not_compiled{ErrorCode::invalid_argument,
                                    "this build leaves that model out"};

struct ModelEntries {
  void (*propose)(const DataSummary&, double* theta);  // If null, a start is neutral.
  bool starts_at_moments;  // Its start matches the means of polynomial features.
  bool curved;             // Its outcomes have second derivatives in theta.
  Entries<float> in_single{};
  Entries<double> in_double{};
  BlackBox black_box{};                        // In the place of a simulator.
  const traced::Bytecode* bytecode = nullptr;  // Of a traced model.
  int order_max = 2;  // Of the simulator's derivatives. It is lower if a graph's are too large.
  // The default method's kernel, which serves both precisions. Null if it was not compiled.
  Error (*adapt_on_gpu)(const ModelInfo&, const cuda::AdaptedLaunch&, cuda::StreamHandle) = nullptr;

  [[nodiscard]] bool is_compiled() const { return in_double.on_cpu.front() != nullptr; }

  template <class Real>
  Entries<Real>& of() {
    return std::get<Entries<Real>&>(std::tie(in_single, in_double));
  }
};

inline void start_from_data(const ModelInfo& model, const DataSummary& data, double* theta) {
  if (model.entries->propose != nullptr) return model.entries->propose(data, theta);
  for (const Parameter& parameter : model.parameters) *theta++ = parameter.neutral();
}

}  // namespace advest

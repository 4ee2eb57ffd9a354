// The compiled functions behind a model: the one place where types are erased.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

#include "../engine/solve/fit.hpp"
#include "../engine/solve/results.hpp"
#include "batch.hpp"
#include "compiled.hpp"
#include "cpu/backend.hpp"
#include "cpu/chunk.hpp"
#include "cuda/backend.hpp"

namespace advest {

namespace cpu {

class Pool;

// The threads, and the SIMD loops for one instruction set.
template <class Real>
struct Machine {
  Pool& pool;
  const CommonKernels<Real>& common;
  const ModelKernels<Real>& model;
};

template <class Real>
struct FitEntry {
  void (*fit)(const Machine<Real>&, const Batch<Real>&, const Results&, std::span<std::byte>);
  WorkspaceSize (*workspace_size)(const Batch<Real>&, std::size_t threads);
};

}  // namespace cpu

namespace cuda {

template <class Real>
struct FitEntry {
  Error (*fit)(const Batch<Real>&, const Results&, std::span<std::byte>, StreamHandle);
  std::size_t (*workspace_size)(const Batch<Real>&);
};

// All null if the model was not compiled for CUDA. The spans are device memory.
template <class Real>
struct Entries {
  Error (*draw)(const Draw<Real>&, StreamHandle);
  Error (*propose)(std::span<const Proposal>, StreamHandle);
  Error (*run_stage)(ModelStage, Step, std::span<const Tile<Real>>, StreamHandle);
  std::array<FitEntry<Real>, polynomial_kind_count> fused;
};

// By position in builtin_models.hpp.
template <class Real>
Entries<Real> builtin_entries(std::size_t model);

template <class Real>
FitEntry<Real> wide_entry();

}  // namespace cuda

template <class Real>
struct Entries {
  std::array<const cpu::ModelKernels<Real>*, names(cpu::InstructionSet{}).size()> kernels;
  void (*draw)(const cpu::Machine<Real>&, const Draw<Real>&);
  std::array<cpu::FitEntry<Real>, polynomial_kind_count> fused;
  cuda::Entries<Real> on_gpu;
};

struct ModelEntries {
  Entries<float> in_single;
  Entries<double> in_double;
  void (*propose)(const DataSummary&, double* theta);

  template <class Real>
  Entries<Real>& of() {
    if constexpr (std::is_same_v<Real, float>) {
      return in_single;
    } else {
      return in_double;
    }
  }
};

template <class Real>
Entries<Real>& entries_of(const Batch<Real>& batch) {
  return batch.problem.model->entries->template of<Real>();
}

// The fused entry if the batch can have one, and otherwise `wide`.
template <class Entry, class Real>
Entry choose_path(const Batch<Real>& batch, const std::array<Entry, polynomial_kind_count>& fused,
                  Entry wide) {
  const auto kind = static_cast<std::size_t>(batch.problem.features);
  const bool plain = batch.path != Path::wide && uses_features(batch.options.method) &&
                     batch.options.solver != Algorithm::adam &&
                     batch.options.goal == Goal::estimate && batch.held == 0 &&
                     batch.pilots.empty();
  return plain && kind < fused.size() && fused[kind].fit != nullptr ? fused[kind] : wide;
}

}  // namespace advest

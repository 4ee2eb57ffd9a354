// The interface to the code that is compiled once for each instruction set. It works on a chunk or
// a tile of samples at a time, and everything around it is compiled once, for the baseline.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/pass/network.hpp"
#include "../compiled.hpp"
#include "backend.hpp"

namespace advest::cpu {

// Running sums go into double after each chunk, before single precision can drift.
inline constexpr std::uint32_t chunk_size = 1024;
inline constexpr std::uint32_t pack_size_max = 16;

// So that stages compiled for different instruction sets cover the same samples.
constexpr std::uint32_t padded_count(std::uint32_t count) {
  return divide_up(count, pack_size_max) * pack_size_max;
}

template <class Real>
struct Columns {
  const Real* first = nullptr;
  std::size_t stride = 0;
};

// Each column holds valid samples up to the next multiple of pack_size_max.
template <class Real>
struct Chunk {
  Columns<Real> columns;
  std::uint32_t count = 0;
};

// Where a run of draws comes from. `first_row` is a multiple of draw_block_size.
struct DrawPosition {
  Stream stream;
  std::uint32_t copy;
  std::uint32_t first_row;
};

// Each adds a chunk's share to its last argument.
template <class P, class Real>
struct FusedKernels {
  using Sum = void (*)(const Request<P>&, const Chunk<Real>&, Sums<P>&);
  Sum moments;
  Sum real_gradient;
  Sum fake_gradient;
  Sum fake_jacobian;
  Sum real_variance;
  Sum fake_variance;

  [[nodiscard]] Sum of(Pass pass, Side side) const {
    if (pass == Pass::moments) return moments;
    if (pass == Pass::variance) return side == Side::real ? real_variance : fake_variance;
    if (side == Side::real) return real_gradient;
    return pass == Pass::gradient ? fake_gradient : fake_jacobian;
  }
};

template <class Real>
struct ModelKernels {
  // From latents and then covariates. Fills whole packs, in columns chunk_size apart.
  void (*generate)(const double* theta, const Chunk<Real>&, Real* outcomes);
  void (*run_stage)(ModelStage, Step, Tile<Real>);
  std::array<const void*, polynomial_kind_count> fused;  // Each is null, or a FusedKernels.
  // Null, or adds a chunk's sums for the usual soft steps, as Layout has them.
  void (*sum_soft_steps)(Step, const FitView&, const Chunk<Real>&, double* sums);
};

template <class Real>
struct CommonKernels {
  // Fills whole blocks of 128 rows, up to a chunk, in a column for each of `kinds`.
  void (*draw_latents)(const DrawPosition&, std::span<const Latent> kinds, std::uint32_t count,
                       Real* latents, std::size_t stride);
  void (*evaluate_features)(Step, Tile<Real>);
  void (*weigh)(Step, Tile<Real>);
  void (*run_network)(NetworkStage, Step, Tile<Real>);
  void (*add)(const Real* values, std::size_t count, double* totals);
};

template <class Real>
struct KernelTable {
  CommonKernels<Real> common;
  const ModelKernels<Real>* models;  // By position in builtin_models.hpp.
};

// Defined in chunk.cpp, once for each instruction set.
template <InstructionSet instruction_set, class Real>
const KernelTable<Real>& compiled_kernels();

template <class Real>
const KernelTable<Real>& kernels([[maybe_unused]] InstructionSet instruction_set) {
#ifdef __x86_64__
  using enum InstructionSet;
  if (instruction_set == avx512) return compiled_kernels<avx512, Real>();
  if (instruction_set == avx2) return compiled_kernels<avx2, Real>();
#endif
  return compiled_kernels<InstructionSet::baseline, Real>();
}

}  // namespace advest::cpu

// The interface to the loops that are compiled once for each instruction set. Each works on a tile
// of points, and everything around them is compiled once, for the baseline.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <tuple>

#include "../../engine/pass/bins.hpp"
#include "../../engine/pass/fixed_features.hpp"
#include "../entries.hpp"

namespace advest::cpu {

// These have their sums in registers, with any model. More sums than theirs are faster as matrix
// products.
using RegisterFeatures =
    std::tuple<FixedFeatures<Features::soft_steps>, FixedFeatures<Features::soft_steps, 1, 5>,
               FixedFeatures<Features::soft_steps, 1, 3>, FixedFeatures<Features::abs_quadratic>,
               FixedFeatures<Features::quadratic>, FixedFeatures<Features::quadratic, 2>,
               FixedFeatures<Features::linear>, FixedFeatures<Features::linear, 2>,
               FixedFeatures<Features::linear, 3>>;
inline constexpr std::size_t register_features_count = std::tuple_size_v<RegisterFeatures>;

// The features' place in that list, or its length.
inline std::size_t register_features_index(const FeaturePlan& plan) {
  const auto match_all = [&](auto... each) { return std::array{each.match(plan)...}; };
  const auto matches = std::apply(match_all, RegisterFeatures{});
  return static_cast<std::size_t>(std::ranges::find(matches, true) - matches.begin());
}

inline constexpr std::uint32_t sorted_run_max = 4096;

// The loops read whole packs, so a column that ends within one repeats its last value. `to` may be
// `values` itself.
template <class Real>
void copy_padded(const Real* values, std::uint32_t count, Real* to) {
  std::memmove(to, values, count * sizeof(Real));
  std::fill_n(to + count, padded_count(count) - count, values[count - 1]);
}

// What stratified draws are spread over: all the points, or with covariates each row's copies.
enum class Strata : std::uint8_t { none, points, copies };

inline Strata strata_of(const Setup& setup) {
  if (!setup.options.stratified()) return Strata::none;
  return setup.has_covariates ? Strata::copies : Strata::points;
}

// Where a run of draws comes from. `first_row` is a multiple of draw_block_size.
struct DrawPosition {
  Stream stream;
  std::uint32_t copy;
  std::uint32_t first_row;
  Strata strata = Strata::none;
};

template <class Real>
struct CommonKernels {
  // Fills whole blocks of 128 rows, up to a tile, in a column for each of `kinds`.
  void (*draw_latents)(const DrawPosition&, std::span<const Latent> kinds, std::uint32_t count,
                       Columns<Real> latents);
  // Up to sorted_run_max finite or infinite values, which it rounds to Real.
  void (*sort)(std::span<double> values);

  // Up to a tile of draws from the grid's latent.
  void (*tally)(const Grid&, const Real* draws, std::uint32_t count, CellTally* cells);

  // For a tile whose sums are products.
  void (*run_stage)(Stage, Sweep, Tile<Real>);
  void (*add)(const Real* values, std::size_t count, double* totals);

  // `running` has a pack for each sum, and room for a multiple of pack_size_max of them. Flushing
  // adds the first `count` to `totals`, and leaves them zero.
  std::array<void (*)(const Sweep&, const Tile<Real>&, Real* running), register_features_count>
      add_in_registers;
  void (*flush)(Real* running, std::size_t count, double* totals);
};

// Defined in common_loops.cpp, once for each instruction set.
template <InstructionSet instruction_set, class Real>
const CommonKernels<Real>& common_kernels();

// A model's loops and the common ones, for one instruction set.
template <class Real>
struct Kernels {
  const CommonKernels<Real>& common;
  const ModelKernels<Real>& model;
  InstructionSet instruction_set;

  // For a model that has been compiled, and at most best_instruction_set().
  static Kernels of(const ModelInfo& model, InstructionSet instruction_set);
};

}  // namespace advest::cpu

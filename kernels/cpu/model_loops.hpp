// A model's SIMD loops, for the instruction set that the including file is compiled for. They are
// flattened and private to that file, so the linker cannot put wide code in place of a baseline
// copy.
#pragma once

#include <algorithm>
#include <cstddef>

#include "../../engine/model/series.hpp"
#include "../../engine/model/simulation.hpp"
#include "../../engine/pass/model_stages.hpp"
#include "../entries.hpp"
#include "pack.hpp"

namespace advest::cpu {
namespace {

template <class M, int order, class Real>
[[gnu::flatten, gnu::noinline]] void simulate_to_order(const double* theta,
                                                       const Block<Real>& block) {
  const Simulation<M, Pack<Real>> simulation(theta, block);
  constexpr std::size_t p = parameter_count_of<M>;
  const std::size_t end = padded_count(block.count);
  if constexpr (order == 1 && block_sizes<Pack<Real>, 1>(p, p)[0] < p) {
    static const Colouring<M> colouring;
    const Columns<Real> slopes = block.slopes;
    for (std::size_t at = 0; at < end && !block.has_zeros; at += pack_size_max) {
      for (std::size_t row = 0; row < outcome_count_of<M> * p; ++row)
        std::fill_n(slopes[row] + at, pack_size_max, Real(0));
    }
    for (std::size_t at = 0; at < end; at += width<Real>) simulation.run_by_colour(colouring, at);
  } else {
    for (std::size_t at = 0; at < end; at += width<Real>) simulation.template run<order>(at);
  }
}

template <class M, class Real>
[[gnu::flatten]] bool simulate_block(const void*, const double* theta, const Block<Real>& block) {
  if (block.order() == 0) simulate_to_order<M, 0>(theta, block);
  if (block.order() == 1) simulate_to_order<M, 1>(theta, block);
  if (block.order() == 2) simulate_to_order<M, 2>(theta, block);
  return true;
}

template <class M, class Real>
[[gnu::flatten]] void run_formulas(Sweep sweep, const Tile<Real>& given) {
  const Tile<Real> tile = given;  // A copy, which no store to a row can change.
  for (std::size_t at = 0; at < padded_count(tile.count); at += width<Real>) {
    ModelStages<M, Pack<Real>>(tile, at).run(sweep);
  }
}

template <class M, class Real>
[[gnu::flatten]] void find_log_density([[maybe_unused]] const double* theta,
                                       [[maybe_unused]] const Block<Real>& block,
                                       [[maybe_unused]] Real* out) {
  if constexpr (density_of<M> == Density::normalised) {
    const Simulation<M, Pack<Real>> simulation(theta, block);
    for (std::size_t at = 0; at < padded_count(block.count); at += width<Real>) {
      simulation.log_density(at).store(out + at);
    }
  }
}

template <Model M, class Real>
constexpr ModelKernels<Real> model_kernels{
    {nullptr, simulate_block<M, Real>}, run_formulas<M, Real>, find_log_density<M, Real>};

// A series' step is never differentiated.
template <SeriesModel M>
constexpr ModelKernels<double> step_kernels{
    {nullptr,
     [](const void*, const double* theta, const Block<double>& block) {
       simulate_to_order<OneStep<M>, 0>(theta, block);
       return true;
     }},
    nullptr,
    nullptr};

}  // namespace
}  // namespace advest::cpu

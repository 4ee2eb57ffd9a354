// The SIMD loops of `adapted`. This is compiled once for each ADVEST_INSTRUCTION_SET.
#include "adapted_loops.hpp"

#include "blas.hpp"
#include "kernels.hpp"
#include "pack.hpp"

namespace advest::cpu {
namespace {

// A stage as a function of this file alone, with all that it calls inlined.
template <auto stage, class... Arguments>
[[gnu::flatten]] void flattened(Arguments... arguments) {
  stage(arguments...);
}

}  // namespace

template <InstructionSet instruction_set>
adapted::Stages adapted_stages() {
  using D = Pack<double>;
  using F = Pack<float>;
  return {flattened<adapted::draw_block<D>>,
          flattened<adapted::move_along<D>>,
          flattened<adapted::find_curves<D, F>>,
          flattened<adapted::sum_copies<F>>,
          flattened<adapted::expand<F>>,
          flattened<adapted::combine<F>>,
          flattened<adapted::sort_copies<D>>,
          flattened<adapted::run_filter<D, F>>,
          flattened<adapted::find_summary_curves<F>>,
          common_kernels<instruction_set, float>().add,
          product_kernels<instruction_set, float>().product};
}

template adapted::Stages adapted_stages<InstructionSet::ADVEST_INSTRUCTION_SET>();

}  // namespace advest::cpu

// The SIMD loops of `adapted`. This is compiled once for each ADVEST_INSTRUCTION_SET.
#include "adapted_loops.hpp"

#include "blas.hpp"
#include "kernels.hpp"
#include "pack.hpp"

namespace advest::cpu {

#if defined(__AVX2__) && !defined(__AVX512F__)
// AVX2's own estimate differs between makers, and its divider is slow. So halve the exponent's
// bits, and take two of Newton's steps, the first with Kadlec's constants.
ADVEST_INLINE Pack<float> rough_inverse_sqrt(Pack<float> value) {
  using F = Pack<float>;
  using Bits = xsimd::batch<std::uint32_t>;
  constexpr double scale = 0.703952253;
  const F guess =
      F::wrap(std::bit_cast<F::Raw>(Bits(0x5F1FFFF9) - (std::bit_cast<Bits>(value.raw) >> 1)));
  const F better = guess * (2.38924456 - value * guess * guess);
  return better * (1.5 * scale - 0.5 * scale * scale * scale * value * better * better);
}
#endif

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
          flattened<adapted::sum_moved<D, F>>,
          flattened<adapted::expand<F>>,
          flattened<adapted::find_distances<F>>,
          flattened<adapted::combine<F>>,
          flattened<adapted::sum_ordinary<D>>,
          flattened<adapted::centre_ordinary<D>>,
          flattened<adapted::sort_copies<D>>,
          flattened<adapted::run_filter<D, F>>,
          flattened<adapted::find_summary_curves<F>>,
          common_kernels<instruction_set, float>().add,
          product_kernels<instruction_set, float>().product};
}

template adapted::Stages adapted_stages<InstructionSet::ADVEST_INSTRUCTION_SET>();

}  // namespace advest::cpu

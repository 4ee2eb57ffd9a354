// The SIMD loops of `adapted`. This is compiled once for each ADVEST_INSTRUCTION_SET.
#include "adapted_loops.hpp"

#include "blas.hpp"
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

template <auto stage, class Signature = decltype(stage)>
struct Flattened;

// A stage as a function of this file alone, with all that it calls inlined.
template <auto stage, class... Arguments>
struct Flattened<stage, void (*)(Arguments...)> {
  [[gnu::flatten]] static void run(Arguments... arguments) { stage(arguments...); }
};

template <InstructionSet instruction_set, class D, class F, auto... stages>
adapted::Stages stages_of(adapted::RoutineList<stages...>) {
  return {Flattened<stages>::run..., product_kernels<instruction_set, float>().product,
          Flattened<&adapted::run_filter<D, F>>::run,
          Flattened<&adapted::find_summary_curves<F>>::run};
}

}  // namespace

template <InstructionSet instruction_set>
adapted::Stages adapted_stages() {
  using D = Pack<double>;
  using F = Pack<float>;
  return stages_of<instruction_set, D, F>(adapted::StagesOf<D, F>{});
}

template adapted::Stages adapted_stages<InstructionSet::ADVEST_INSTRUCTION_SET>();

}  // namespace advest::cpu

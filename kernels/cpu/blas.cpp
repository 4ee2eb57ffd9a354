#include "blas.hpp"

#include <algorithm>
#include <array>

namespace advest::cpu {
namespace {

template <class Real>
const ProductKernels<Real>& product_kernels_for(InstructionSet widest) {
  using enum InstructionSet;
  constexpr InstructionSet built = ADVEST_WIDEST_INSTRUCTION_SET;
  constexpr std::array tables{product_kernels<baseline, Real>,
                              product_kernels<std::min(avx2, built), Real>,
                              product_kernels<built, Real>};
  static const InstructionSet best = best_instruction_set();
  return tables[static_cast<std::size_t>(std::min(widest, best))]();
}

}  // namespace

template <class Real>
void multiply(const RowProduct& product, const Real* values, std::uint32_t count, Real* products,
              InstructionSet widest, const std::uint32_t* heights) {
  product_kernels_for<Real>(widest).staircase(product, values, count, products, heights);
}

template <class Real>
void multiply(const RowMix& mix, Real* values, std::uint32_t count, InstructionSet widest) {
  product_kernels_for<Real>(widest).mix(mix, values, count);
}

template <class Real>
void sum_copies(const RowGroup<Real>& group, InstructionSet widest) {
  product_kernels_for<Real>(widest).sum_copies(group);
}

template void sum_copies(const RowGroup<float>&, InstructionSet);
template void sum_copies(const RowGroup<double>&, InstructionSet);
template void multiply(const RowProduct&, const float*, std::uint32_t, float*, InstructionSet,
                       const std::uint32_t*);
template void multiply(const RowProduct&, const double*, std::uint32_t, double*, InstructionSet,
                       const std::uint32_t*);
template void multiply(const RowMix&, float*, std::uint32_t, InstructionSet);
template void multiply(const RowMix&, double*, std::uint32_t, InstructionSet);

}  // namespace advest::cpu

// The matrix products that sum a tile. They use no memory but the caller's, on any number of
// threads.
#pragma once

#include <cstdint>

#include "../../engine/pass/products.hpp"
#include "backend.hpp"

namespace advest::cpu {

// Over the first `count` points of the tile whose rows are `values`. Rows are read, and a mix's are
// written, up to padded_count(count). AVX2 and AVX-512 give the same bits.
template <class Real>
void multiply(const RowProduct& product, const Real* values, std::uint32_t count, Real* products,
              InstructionSet widest = InstructionSet::avx512);
template <class Real>
void multiply(const RowMix& mix, Real* values, std::uint32_t count,
              InstructionSet widest = InstructionSet::avx512);

template <class Real>
struct ProductKernels {
  void (*product)(const RowProduct&, const Real* values, std::uint32_t count, Real* products);
  void (*mix)(const RowMix&, Real* values, std::uint32_t count);
};

// Defined in product_loops.cpp, once for each instruction set.
template <InstructionSet instruction_set, class Real>
const ProductKernels<Real>& product_kernels();

}  // namespace advest::cpu

// The matrix products that sum a tile. They use no memory but the caller's, on any number of
// threads.
#pragma once

#include <cstdint>

#include "../../engine/pass/row_sums.hpp"
#include "backend.hpp"

namespace advest::cpu {

// Over the first `count` points of the tile whose rows are `values`. Rows are read, and a mix's are
// written, up to padded_count(count). AVX2 and AVX-512 give the same bits. If there are `heights`,
// a symmetric product may leave out the entries (i, j) with i >= heights[j].
template <class Real>
void multiply(const RowProduct& product, const Real* values, std::uint32_t count, Real* products,
              InstructionSet widest = InstructionSet::avx512,
              const std::uint32_t* heights = nullptr);
template <class Real>
void multiply(const RowMix& mix, Real* values, std::uint32_t count,
              InstructionSet widest = InstructionSet::avx512);

// Adds a group's points to its rows' sums.
template <class Real>
void sum_copies(const RowGroup<Real>& group, InstructionSet widest);

template <class Real>
struct ProductKernels {
  void (*product)(const RowProduct&, const Real* values, std::uint32_t count, Real* products);
  void (*staircase)(const RowProduct&, const Real* values, std::uint32_t count, Real* products,
                    const std::uint32_t* heights);
  void (*mix)(const RowMix&, Real* values, std::uint32_t count);
  void (*sum_copies)(const RowGroup<Real>&);
};

// Defined in product_loops.cpp, once for each instruction set.
template <InstructionSet instruction_set, class Real>
const ProductKernels<Real>& product_kernels();

}  // namespace advest::cpu

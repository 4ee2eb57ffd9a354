// The matrix products that sum a tile, by OpenBLAS.
#pragma once

#include <cstdint>

#include "../../engine/pass/products.hpp"

namespace advest::cpu {

// The processor that OpenBLAS chose its kernels for. Others may round differently.
const char* blas_kernels();

// Over the first `count` samples of the tile whose rows are `values`.
template <class Real>
void multiply(const RowProduct& product, const Real* values, std::uint32_t count, Real* products);
template <class Real>
void multiply(const RowMix& mix, Real* values, std::uint32_t count);

}  // namespace advest::cpu

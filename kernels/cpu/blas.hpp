// The matrix products that sum a tile, by OpenBLAS.
#pragma once

#include <cstdint>

#include "../../engine/pass/products.hpp"

namespace advest::cpu {

// The processor that OpenBLAS chose its kernels for. Others may round differently.
const char* blas_kernels();

// Over the first `count` samples of the tile whose rows are `values`.
void multiply(const RowProduct& product, const float* values, std::uint32_t count, float* products);
void multiply(const RowProduct& product, const double* values, std::uint32_t count,
              double* products);
void multiply(const RowMix& mix, float* values, std::uint32_t count);
void multiply(const RowMix& mix, double* values, std::uint32_t count);

}  // namespace advest::cpu

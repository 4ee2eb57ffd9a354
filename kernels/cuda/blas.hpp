// The wide path's matrix products, by cuBLAS.
#pragma once

#include <cstddef>
#include <span>

#include "../../engine/pass/products.hpp"
#include "backend.hpp"

namespace advest::cuda {

// What cuBLAS asks for on cards before Hopper. Our products are small, and need none to be split.
inline constexpr std::size_t blas_workspace_size = std::size_t{4} << 20;

// Before `multiply`. The workspace is aligned to 256 bytes.
Error begin_products(std::span<std::byte> workspace, StreamHandle stream);

// Equally spaced matrices in device memory.
template <class Real>
struct Strided {
  Real* first;
  std::size_t stride;
};

// Over the whole of each of `count` tiles.
Error multiply(const RowProduct& product, Strided<const float> tiles, std::size_t count,
               Strided<float> products);
Error multiply(const RowProduct& product, Strided<const double> tiles, std::size_t count,
               Strided<double> products);
Error multiply(const RowMix& mix, Strided<float> tiles, std::size_t count);
Error multiply(const RowMix& mix, Strided<double> tiles, std::size_t count);

}  // namespace advest::cuda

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

// Over the whole of each of `count` tiles. Here a column is one tile, or one tile's products.
template <class Real>
Error multiply(const RowProduct& product, Columns<Real> tiles, std::size_t count,
               Columns<Real> products);
template <class Real>
Error multiply(const RowMix& mix, Columns<Real> tiles, std::size_t count);

}  // namespace advest::cuda

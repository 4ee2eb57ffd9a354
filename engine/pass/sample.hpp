// A sample is a source of weighted points. Data, the caller's latents, draws, a compressed sample's
// nodes and theory's quadrature are all samples.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/random.hpp"
#include "../model/simulator.hpp"

namespace advest {

// A sample's shape. With covariates, the generated sample has a whole number of copies of the real
// sample's rows, and a row with its copies is one independent unit. Any other sample is one copy.
struct Extent {
  std::uint32_t rows = 0;
  std::uint32_t copies = 1;

  [[nodiscard]] constexpr std::uint32_t size() const { return rows * copies; }
};

// Consecutive rows of one copy. Pieces are numbered copy by copy, so a subsample's are a prefix of
// the whole's.
struct Piece {
  static constexpr std::uint32_t size_max = 256;

  std::uint32_t copy;
  std::uint32_t row;
  std::uint32_t count;

  static constexpr std::uint32_t total(Extent extent) {
    return divide_up(extent.rows, size_max) * extent.copies;
  }
  static constexpr Piece of(Extent extent, std::uint32_t index) {
    const std::uint32_t per_copy = divide_up(extent.rows, size_max);
    const std::uint32_t copy = extent.copies == 1 ? 0 : index / per_copy;
    const std::uint32_t row = (index - copy * per_copy) * size_max;
    return {copy, row, extent.rows - row < size_max ? extent.rows - row : size_max};
  }
};

template <class Real>
struct Sample {
  Extent extent;
  // The real sample's outcomes, or a generated one's latents. Each column holds `stored_count`
  // values, with its copies `copy_stride` apart. Points beyond those are drawn from `stream`.
  Columns<const Real> values{};
  std::size_t stored_count = 0;
  std::size_t copy_stride = 0;
  const Real* weights = nullptr;  // For each row. Null if all are 1.
  Columns<const Real> covariates{};
  Stream stream{};

  [[nodiscard]] constexpr std::size_t offset(Piece piece) const {
    return piece.copy * copy_stride + piece.row;
  }

  // Null if the piece has to be drawn.
  [[nodiscard]] ADVEST_INLINE Columns<const Real> stored(Piece piece) const {
    if (offset(piece) + piece.count > stored_count) return {};
    return {values.first + offset(piece), values.stride};
  }
};

// One fit's, by Role.
template <class Real>
using Samples = std::array<Sample<Real>, role_count>;

}  // namespace advest

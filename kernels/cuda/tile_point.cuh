// Loads one point of a tile, whose threads have a point each.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../engine/solve/fit.hpp"
#include "lanes.cuh"

namespace advest::cuda {

// Point `at` of the piece goes into `point`'s rows. Those beyond the last repeat it, with no
// weight.
template <class Real>
__device__ __forceinline__ void load_point(const FitPlan& plan, const PlacedRows& placed,
                                           const Sample<Real>& sample, Sweep sweep, Piece piece,
                                           std::uint32_t at, Lane<Value<Real>> point) {
  const Shape& shape = plan.shape;
  const auto set = [&](std::size_t row, Real value) { point.set(row, Value<Real>::wrap(value)); };
  const std::uint32_t own = ::min(at, piece.count - 1);
  const std::uint32_t row = piece.row + own;
  set(shape.rows.weight, at >= piece.count           ? 0
                         : sample.weights == nullptr ? 1
                                                     : sample.weights[row]);
  ADVEST_ROLLED
  for (std::size_t c = 0; c < shape.plan.covariates; ++c) {
    set(shape.rows.columns + shape.plan.outcomes + c, sample.covariates[c][row]);
  }
  ADVEST_ROLLED
  for (std::uint32_t c = 0; c < PlacedRows::column_count(shape.plan); ++c) {
    set(shape.placement_row(c), static_cast<Real>(placed.columns[c][row]));
  }
  if (sweep.joins) piece.copy = sweep.copy;
  const Columns<const Real> stored = sample.stored(piece);
  const std::uint32_t to = sweep.real() ? shape.rows.columns : shape.rows.latents;
  ADVEST_ROLLED
  for (std::uint32_t c = 0; c < (sweep.real() ? shape.plan.outcomes : shape.latents); ++c) {
    set(to + c,
        stored ? stored[c][own]
               : draw_row<Value<Real>>(plan.latents[c], sample.stream, c, piece.copy, row).raw);
  }
}

}  // namespace advest::cuda

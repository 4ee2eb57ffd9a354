// Tallies draws in a grid's cells, for the instruction set that the including file is compiled for.
#pragma once

#include <array>
#include <cstdint>

#include "../../engine/math/functions.hpp"
#include "../../engine/pass/bins.hpp"
#include "../../engine/pass/tile.hpp"
#include "pack.hpp"

namespace advest::cpu {
namespace {

template <class Real>
[[gnu::flatten]] void tally(const Grid& grid, const Real* values, std::uint32_t count,
                            CellTally* cells) {
  const std::uint32_t padded = padded_count(count);
  alignas(64) std::array<Real, tile_size> log_odds;
  for (std::uint32_t i = 0; i < padded && grid.of_log_odds; i += width<Real>) {
    const auto u = Pack<Real>::load(values + i);
    const auto tail = min(u, 1.0 - u);
    copysign(log_probability(tail / (1.0 - tail)), u - 0.5).store(&log_odds[i]);
  }
  if (grid.of_log_odds) values = log_odds.data();

  // In fixed point: the cell's number, and then the place within it.
  alignas(64) std::array<std::int32_t, tile_size> places;
  constexpr double units_per_bin = cells_per_bin << CellTally::place_bits;
  const auto scale = static_cast<Real>(units_per_bin / grid.width);
  const auto middle = static_cast<Real>(units_per_bin * grid.count / 2);
  for (std::size_t i = 0; i < padded; ++i)
    places[i] = static_cast<std::int32_t>(values[i] * scale + middle);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) {
    const auto place = static_cast<std::uint32_t>(places[i]);
    cells[place >> CellTally::place_bits].add(static_cast<std::uint16_t>(place));
  }
}

}  // namespace
}  // namespace advest::cpu

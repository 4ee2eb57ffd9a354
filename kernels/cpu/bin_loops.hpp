// Tallies draws in a grid's cells, for the instruction set that the including file is compiled for.
#pragma once

#include <array>
#include <cstdint>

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
    log_odds_of(Pack<Real>::load(values + i)).store(&log_odds[i]);
  }
  if (grid.of_log_odds) values = log_odds.data();

  alignas(64) std::array<std::int32_t, tile_size> places;
  const CellPlaces<Real> place_of(grid);
  for (std::size_t i = 0; i < padded; ++i) places[i] = place_of(values[i]);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < count; ++i) {
    const auto place = static_cast<std::uint32_t>(places[i]);
    cells[place >> CellTally::place_bits].add(static_cast<std::uint16_t>(place));
  }
}

}  // namespace
}  // namespace advest::cpu

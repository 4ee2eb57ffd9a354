// The bins that compress a sample of one column, and their moments.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../math/functions.hpp"
#include "../math/random.hpp"

namespace advest {

// A rule's error falls as the fourth power of its bins' width, and must keep up with the standard
// errors. So bins are narrower by this factor than those that suit 1,000 rows.
ADVEST_HD inline double bin_refinement(std::uint32_t n) {
  return std::fmin(std::fmax(std::pow(n / 1000.0, 0.125), 0.8), 3);
}

// A bin's count, and the sums of t, t^2 and t^3, where t runs from -1/2 to 1/2 across it.
inline constexpr std::size_t bin_moment_count = 4;

// Equal bins, with an edge at `centre`. The first and the last are spare: data that are beyond the
// others go there.
struct Grid {
  double centre;
  double width;
  std::uint32_t count;
  bool of_log_odds = false;  // The bins are of ln(u / (1 - u)), to resolve both ends of (0, 1).

  // No draw is beyond these.
  ADVEST_HD static Grid of_latent(Latent latent, double refinement) {
    const bool normal = latent == Latent::normal;
    return spanning(0, normal ? 6.8 : 23, (normal ? 0.17 : 0.34) / refinement,
                    latent == Latent::uniform);
  }

  // It has an edge at 0, where the feature |x| has its kink.
  ADVEST_HD static Grid of_data(double mean, double sd, double refinement) {
    Grid grid = spanning(0, 12, 0.22 / refinement, false);
    grid.width *= sd;
    grid.centre = std::round(mean / grid.width) * grid.width;
    return grid;
  }

  [[nodiscard]] ADVEST_HD double edge(std::uint32_t bin) const {
    return centre + (bin - count / 2.0) * width;
  }

 private:
  ADVEST_HD static Grid spanning(double centre, double reach, double width, bool of_log_odds) {
    return {centre, width, 2 * (static_cast<std::uint32_t>(reach / width) + 2), of_log_odds};
  }
};

ADVEST_HD inline void add_moments(double t, double* moments) {
  moments[0] += 1;
  moments[1] += t;
  moments[2] += t * t;
  moments[3] += t * t * t;
}

// Calls `use(bin, t)` for one of the data. `scale` is the inverse of the grid's width.
ADVEST_HOST_OR_DEVICE
template <class Use>
ADVEST_INLINE void with_bin(const Grid& grid, double scale, double value, Use use) {
  const double place = std::clamp((value - grid.edge(0)) * scale, 0.0, grid.count - 0.5);
  const auto bin = static_cast<std::uint32_t>(place);
  use(bin, place - bin - 0.5);
}

template <class Real>
void add_bin_moments(const Grid grid, std::span<const Real> data, double* moments) {
  const double scale = 1 / grid.width;
  for (const double value : data) {
    with_bin(grid, scale, value, [&](std::uint32_t bin, double t) {
      add_moments(t, moments + bin_moment_count * bin);
    });
  }
}

// Draws are far more numerous than data, so they take a faster route. Each bin is cut into cells,
// and a draw costs one integer addition, to its cell's count and sum of places.
inline constexpr std::size_t cells_per_bin = 8;

class CellTally {
 public:
  static constexpr int place_bits = 16;

  // For up to 2^24 draws. A tally is one word, so threads can add a draw's `term` atomically.
  static constexpr std::uint64_t term(std::uint16_t place) {
    return (std::uint64_t{1} << sum_bits) + place;
  }
  ADVEST_INLINE void add(std::uint16_t place) { packed_ += term(place); }

  [[nodiscard]] ADVEST_HD double count() const {
    return static_cast<std::uint32_t>(packed_ >> sum_bits);
  }
  // From 0 to 1 across the cell.
  [[nodiscard]] ADVEST_HD double mean_place() const {
    const auto sum = static_cast<std::int64_t>(packed_ % (std::uint64_t{1} << sum_bits));
    return static_cast<double>(sum) / (count() * (1 << place_bits));
  }

 private:
  static constexpr int sum_bits = 24 + place_bits;
  std::uint64_t packed_ = 0;
};

// What a grid `of_log_odds` takes in the place of a uniform draw.
template <class N>
ADVEST_INLINE N log_odds_of(N u) {
  const N tail = min(u, 1.0 - u);
  return copysign(log_probability(tail / (1.0 - tail)), u - 0.5);
}

// Puts a draw in fixed point: its cell's number, and then its place within that.
template <class Real>
class CellPlaces {
 public:
  ADVEST_INLINE explicit CellPlaces(const Grid& grid)
      : scale_(static_cast<Real>(units_per_bin / grid.width)),
        middle_(static_cast<Real>(units_per_bin * grid.count / 2)) {}

  ADVEST_INLINE std::int32_t operator()(Real draw) const {
    return static_cast<std::int32_t>(draw * scale_ + middle_);
  }

 private:
  static constexpr double units_per_bin = cells_per_bin << CellTally::place_bits;
  Real scale_;
  Real middle_;
};

// A latent's density is all but flat across a cell, which gives the draws' spread about their mean
// there. That adds about 1/12 of the cell's squared width for each draw after the first.
ADVEST_HD inline void find_bin_moments(std::span<const CellTally> cells, double* moments) {
  constexpr double cell_width = 1.0 / cells_per_bin;
  for (std::size_t first = 0; first < cells.size(); first += cells_per_bin) {
    std::array<double, bin_moment_count> sums{};
    for (std::uint32_t i = 0; i < cells_per_bin; ++i) {
      const double count = cells[first + i].count();
      if (count == 0) continue;
      const double place = cells[first + i].mean_place();
      const double t = (i + place) * cell_width - 0.5;
      const double spread = (count - 1) * place * (1 - place) * (cell_width * cell_width / 3);
      sums[0] += count;
      sums[1] += count * t;
      sums[2] += count * t * t + spread;
      sums[3] += (count * t * t + 3 * spread) * t;
    }
    for (const double sum : sums) *moments++ = sum;
  }
}

}  // namespace advest

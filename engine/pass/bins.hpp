// The bins that compress a sample of one column, and their moments.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../math/random.hpp"

namespace advest {

// A rule's error falls as the fourth power of its bins' width, and must keep up with the standard
// errors. So bins are narrower by this factor than those that suit 1,000 rows.
inline double bin_refinement(std::uint32_t n) {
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
  static Grid of_latent(Latent latent, double refinement) {
    const bool normal = latent == Latent::normal;
    return spanning(0, normal ? 6.8 : 23, (normal ? 0.17 : 0.34) / refinement,
                    latent == Latent::uniform);
  }

  // It has an edge at 0, where the feature |x| has its kink.
  static Grid of_data(double mean, double sd, double refinement) {
    Grid grid = spanning(0, 12, 0.22 / refinement, false);
    grid.width *= sd;
    grid.centre = std::round(mean / grid.width) * grid.width;
    return grid;
  }

  [[nodiscard]] double edge(std::uint32_t bin) const {
    return centre + (bin - count / 2.0) * width;
  }

 private:
  static Grid spanning(double centre, double reach, double width, bool of_log_odds) {
    return {centre, width, 2 * (static_cast<std::uint32_t>(reach / width) + 2), of_log_odds};
  }
};

inline void add_moments(double t, double* moments) {
  moments[0] += 1;
  moments[1] += t;
  moments[2] += t * t;
  moments[3] += t * t * t;
}

template <class Real>
void add_bin_moments(const Grid& grid, std::span<const Real> data, double* moments) {
  const double first_edge = grid.edge(0);
  const double scale = 1 / grid.width;
  for (const double value : data) {
    const double place = std::clamp((value - first_edge) * scale, 0.0, grid.count - 0.5);
    const auto bin = static_cast<std::uint32_t>(place);
    add_moments(place - bin - 0.5, moments + bin_moment_count * bin);
  }
}

// Draws are far more numerous than data, so they take a faster route. Each bin is cut into cells,
// and a draw costs one integer addition, to its cell's count and sum of places.
inline constexpr std::size_t cells_per_bin = 8;

class CellTally {
 public:
  static constexpr int place_bits = 16;

  // For up to 2^24 draws.
  ADVEST_INLINE void add(std::uint16_t place) { packed_ += (std::uint64_t{1} << sum_bits) + place; }

  [[nodiscard]] double count() const { return static_cast<std::uint32_t>(packed_ >> sum_bits); }
  // From 0 to 1 across the cell.
  [[nodiscard]] double mean_place() const {
    const auto sum = static_cast<std::int64_t>(packed_ % (std::uint64_t{1} << sum_bits));
    return static_cast<double>(sum) / (count() * (1 << place_bits));
  }

 private:
  static constexpr int sum_bits = 24 + place_bits;
  std::uint64_t packed_ = 0;
};

// A latent's density is all but flat across a cell, which gives the draws' spread about their mean
// there. That adds about 1/12 of the cell's squared width for each draw after the first.
inline void find_bin_moments(std::span<const CellTally> cells, double* moments) {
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
    moments = std::ranges::copy(sums, moments).out;
  }
}

}  // namespace advest

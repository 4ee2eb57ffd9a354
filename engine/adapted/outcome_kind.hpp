// What the real data say about one outcome: whether it is discrete, heaped, rounded or unobserved.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "../features/placement.hpp"

namespace advest::adapted {

// A flag is an indicator: that the outcome is unobserved, lies on a heap, or exceeds a cut.
struct OutcomeKind {
  static constexpr std::uint32_t levels_max = 8;
  static constexpr std::uint32_t heaps_max = 2;

  bool unobserved = false;  // In some rows.
  bool discrete = false;

  // Midway between a discrete outcome's levels. Indicators of exceeding them span the same space as
  // one for each level, so the levels need have no order.
  std::uint32_t cut_count = 0;
  std::array<double, levels_max - 1> cuts{};

  // Values that many rows share, as censoring makes them.
  std::uint32_t heap_count = 0;
  std::array<double, heaps_max> heaps{};

  // If it is positive, nearly every value is `origin` plus a multiple of it.
  double grid = 0;
  double origin = 0;

  double median = 0;
  double spread = 0;  // Robust, and positive unless the outcome is constant.
  double lower_quartile = 0;
  double upper_quartile = 0;

  // A simulated value this near a heap lies on it, since the data may have lost its last digits.
  [[nodiscard]] ADVEST_HD double heap_tolerance() const { return 1e-6 * spread; }

  // Whether a value is observed, and on no heap.
  [[nodiscard]] ADVEST_CALL bool is_ordinary(double y) const {
    bool ordinary = !std::isnan(y);
    for (std::uint32_t h = 0; h < heap_count; ++h)
      ordinary &= std::abs(y - heaps[h]) > heap_tolerance();
    return ordinary;
  }

  // `sorted` holds the `count` values that were observed.
  ADVEST_CALL static OutcomeKind of(const double* sorted, std::size_t count, bool unobserved) {
    OutcomeKind kind{.unobserved = unobserved};
    kind.median = sample_quantile(sorted, count, 0.5);
    kind.lower_quartile = sample_quantile(sorted, count, 0.25);
    kind.upper_quartile = sample_quantile(sorted, count, 0.75);
    kind.spread = (kind.upper_quartile - kind.lower_quartile) / 1.349;
    for (std::size_t parts = 8; kind.spread == 0 && parts < 4 * count; parts *= 2) {
      const double tail = 1 / static_cast<double>(parts);
      kind.spread =
          (sample_quantile(sorted, count, 1 - tail) - sample_quantile(sorted, count, tail)) / 2;
    }

    std::size_t levels = 0;
    std::array<Heap, heaps_max + 1> longest{};
    for_each_level(sorted, count, [&](Heap level) {
      ++levels;
      if (level.count <= longest.back().count) return;
      for (Heap& place : longest) {
        if (level.count <= place.count) continue;
        const Heap displaced = place;
        place = level;
        level = displaced;
      }
    });
    kind.discrete = levels <= levels_max && 2 * levels <= count;
    if (kind.discrete) {
      for_each_level(sorted, count, [&](Heap level) {
        if (level.first > 0)
          kind.cuts[kind.cut_count++] = (sorted[level.first - 1] + sorted[level.first]) / 2;
      });
      return kind;
    }
    for (std::size_t h = 0; h < heaps_max; ++h) {
      const std::size_t size = longest[h].count;
      if (size >= 5 && 50 * size >= count && size > 3 * longest.back().count) {
        kind.heaps[kind.heap_count++] = sorted[longest[h].first];
      }
    }
    kind.origin = sorted[longest[0].first];
    if (levels < count) kind.find_grid(sorted, count);
    return kind;
  }

 private:
  template <class Use>
  ADVEST_HD static void for_each_level(const double* sorted, std::size_t count, Use use) {
    for (std::size_t first = 0, end = 0; first < count; first = end) {
      while (end < count && sorted[end] == sorted[first]) ++end;
      use(Heap{first, end - first});
    }
  }

  // Rounding that is coarse enough to matter leaves ties, and some values that are neighbours. A
  // few values may be off the grid, as imputed ones are, so the levels that tie are tried as well.
  ADVEST_CALL void find_grid(const double* sorted, std::size_t count) {
    for (const std::size_t least : {1, 2}) {
      double step = infinity;
      double last = -infinity;
      for_each_level(sorted, count, [&](Heap level) {
        if (level.count < least) return;
        step = std::fmin(step, sorted[level.first] - last);
        last = sorted[level.first];
      });
      std::size_t strays = 0;
      for (std::size_t i = 0; i < count && 50 * strays <= count; ++i) {
        const double steps = (sorted[i] - origin) / step;
        strays += std::abs(steps - std::round(steps)) < 1e-3 ? 0 : 1;
      }
      if (step < infinity && 50 * strays <= count) grid = step;
    }
  }
};

}  // namespace advest::adapted

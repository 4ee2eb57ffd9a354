// A few values that lie far beyond any that the model simulates are mistakes, such as a code for a
// missing value. Steps bound their influence; folding their normal scores back takes it away.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "sweeper.hpp"

namespace advest::adapted {

ADVEST_CALL inline void unfold(FeatureList& list) {
  for (std::uint32_t c = 0; c < list.d; ++c) {
    list.outcomes[c].reach = Outcome{}.reach;
    list.outcomes[c].folds = false;
  }
}

// With the steps placed, and none folded. Returns their number. More than one row in a hundred
// would show a wrong model or a wrong root.
ADVEST_CALL inline std::uint32_t fold_outliers(Sweeper& sweeper) {
  FeatureList& list = sweeper.list;
  bool continuous = false;
  for (std::uint32_t c = 0; c < list.d; ++c) continuous |= !list.outcomes[c].discrete;
  if (!continuous) return 0;
  const auto for_each_score = [&](std::uint32_t count, auto use) {
    sweeper.find_curves(divide_up(count, group_rows));
    for (std::uint32_t c = 0; c < list.d; ++c) {
      for (std::uint32_t at = 0; at < count && !list.outcomes[c].discrete; ++at)
        use(c, std::abs(sweeper.normal_scores()[c][at]));
    }
  };
  constexpr float least = 30;
  std::array<float, column_count_max> largest{};
  std::array<std::uint32_t, column_count_max> counts{};
  const auto reach = [&](std::uint32_t c) {
    return 8 * largest[c] > least ? 8 * largest[c] : least;
  };
  const auto count_beyond = [&] {
    counts = {};
    sweeper.for_each_group([&](std::uint32_t) {
      sweeper.for_each_real_block([&](std::uint32_t, std::uint32_t count) {
        for_each_score(count,
                       [&](std::uint32_t c, float size) { counts[c] += size > reach(c) ? 1 : 0; });
      });
    });
    bool any = false;
    for (std::uint32_t c = 0; c < list.d; ++c) any |= counts[c] > 0;
    return any;
  };
  if (!count_beyond()) return 0;

  sweeper.for_each_group(
      [&](std::uint32_t) {
        sweeper.for_each_block(
            Purpose::pilot, [&](std::uint32_t, std::uint32_t, std::uint32_t copies) {
              for_each_score(copies * group_rows, [&](std::uint32_t c, float size) {
                largest[c] = size > largest[c] ? size : largest[c];
              });
            });
      },
      divide_up(searched_rows_max, group_rows));
  count_beyond();

  std::uint32_t folded = 0;
  for (std::uint32_t c = 0; c < list.d; ++c) {
    if (counts[c] == 0 || counts[c] > divide_up(sweeper.n(), 100)) continue;
    list.outcomes[c].reach = reach(c);
    list.outcomes[c].folds = true;
    folded += counts[c];
  }
  return folded;
}

}  // namespace advest::adapted

// A few values that lie far beyond any that the model simulates are mistakes, such as a code for a
// missing value. Steps bound their influence; folding their normal scores back takes it away.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "adaptation.hpp"

namespace advest::adapted {

ADVEST_HD inline void unfold(FeatureList& list) {
  for (std::uint32_t c = 0; c < list.d; ++c) {
    list.outcomes[c].reach = Outcome{}.reach;
    list.outcomes[c].folds = false;
  }
}

// Returns their number. More than one row in a hundred would show a wrong model or a wrong root.
ADVEST_HD inline std::uint32_t fold_outliers(Adaptation& adaptation, const Column& eta) {
  Sweeper& sweeper = adaptation.sweeper;
  FeatureList& list = sweeper.list;
  unfold(list);
  adaptation.place(eta, Purpose::rough_design, false);
  const auto for_each_score = [&](std::uint32_t count, auto use) {
    sweeper.find_curves(divide_up(count, group_rows));
    for (std::uint32_t c = 0; c < list.d; ++c) {
      for (std::uint32_t at = 0; at < count && !list.outcomes[c].discrete; ++at)
        use(c, std::abs(sweeper.normal_scores()[c][at]));
    }
  };

  std::array<float, column_count_max> largest{};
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
  const auto reach = [&](std::uint32_t c) { return std::fmax(30.0, 8.0 * largest[c]); };
  std::array<std::uint32_t, column_count_max> counts{};
  sweeper.for_each_group([&](std::uint32_t) {
    sweeper.for_each_real_block([&](std::uint32_t, std::uint32_t count) {
      for_each_score(count,
                     [&](std::uint32_t c, float size) { counts[c] += size > reach(c) ? 1 : 0; });
    });
  });

  std::uint32_t total = 0;
  for (std::uint32_t c = 0; c < list.d; ++c) {
    if (counts[c] == 0 || counts[c] > divide_up(sweeper.n(), 100)) continue;
    list.outcomes[c].reach = reach(c);
    list.outcomes[c].folds = true;
    total += counts[c];
  }
  return total;
}

}  // namespace advest::adapted

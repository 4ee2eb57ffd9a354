// Which features there are. Each is a term times a weight that depends on the row alone, and a term
// is a curve of one outcome or a product of two.
//
// An outcome's curves are its flags and soft steps of its normal score. Its *leads* are the flags
// and three coarse steps; they alone are multiplied by row weights, by other outcomes' leads, and
// by the curves that sum up a series' past.
#pragma once

#include <array>
#include <cstdint>

#include "../math/functions.hpp"
#include "history.hpp"
#include "outcome_kind.hpp"
#include "plan.hpp"

namespace advest::adapted {

inline constexpr std::uint32_t coarse_count = 3;
inline constexpr std::uint32_t fine_count_max = 17;
inline constexpr std::uint32_t lead_count_max = OutcomeKind::levels_max;

struct Outcome : OutcomeKind {
  bool has_gaps = false;        // Its NaNs are the data's own, and say nothing.
  std::uint32_t hit_count = 0;  // The heaps that the simulator hits, which alone have flags.
  std::array<double, heaps_max> hits{};
  bool on_grid = false;  // Whether the simulator keeps to the data's grid by itself.
  bool rounds = false;   // Whether simulations are rounded to the grid.
  // A normal score stops at `reach` or, if it folds, turns back there towards 0.
  double reach = 1e6;
  bool folds = false;
  std::uint32_t first_lead = 0;
  std::uint32_t first_fine = 0;
  std::uint32_t first_feature = 0;
  std::uint32_t sensitivity_count = 0;  // Its own row weights, besides the covariates.

  [[nodiscard]] constexpr bool may_be_missing() const { return unobserved || has_gaps; }
  [[nodiscard]] constexpr bool excludes_points() const { return may_be_missing() || hit_count > 0; }
  [[nodiscard]] constexpr bool jumps_by_grid() const { return on_grid || rounds; }
  [[nodiscard]] constexpr std::uint32_t flag_count() const {
    return (unobserved ? 1 : 0) + hit_count + cut_count;
  }
  [[nodiscard]] constexpr std::uint32_t lead_count() const {
    return flag_count() + (discrete ? 0 : coarse_count);
  }
};

struct Step {
  std::size_t curve;
  double centre;
  double squared_width;
};

struct Pair {
  std::uint16_t first;
  std::uint16_t second;
};

// A row's weights are 1, the orthonormal covariates, and then each outcome's sensitivities.
struct Feature {
  std::uint16_t term;  // The curves come first, and then the pairs.
  std::uint16_t weight;
};

struct FeatureList {
  std::uint32_t d;
  std::uint32_t q;
  std::uint32_t sensitivities_max;  // Of one outcome.
  std::uint32_t capacity;
  std::uint32_t curve_capacity;
  Outcome* outcomes;
  double* slopes;  // d by d: of each outcome on those before it.
  Pair* pairs;
  Feature* features;
  History history;

  HostOnly filters{};  // Whether a series' outcomes are replaced by their surprises.
  std::uint32_t listed_sizes = Summaries::size_count;  // Of each outcome, from the quickest on.
  std::uint32_t first_summary = 0;  // Among the curves. It is 0 while they are not listed.
  bool own = false;                 // Whether the curves are the model's own features.
  bool centres_leads = false;       // On each row's means, as their products need.
  bool takes_covariates = true;     // If not, the sensitivities always stand in for them.
  std::uint32_t lead_count = 0;
  std::uint32_t curve_count = 0;
  std::uint32_t pair_count = 0;
  std::uint32_t count = 0;
  std::uint32_t listed_coarse = coarse_count;  // It is 0 if no feature has a use for them.
  std::uint32_t fine_count = 0;
  std::uint32_t placed_fine_count = 0;  // That these two were last worked out for.
  std::array<double, fine_count_max> fine_centres{};
  std::array<double, fine_count_max> fine_widths{};

  ADVEST_CALL static FeatureList carve(Arena& arena, const Plan& plan) {
    const std::uint32_t d = plan.d();
    const std::uint32_t sensitivities = plan.q() == 0 ? 0 : clamped(plan.p(), 1, 320.0 / d);
    const std::uint32_t weights = plan.q() + sensitivities;
    const Summaries past = plan.series ? Summaries{d, plan.covariates()} : Summaries{};
    const std::uint32_t curves = d * (lead_count_max + fine_count_max) + past.count();
    const std::uint32_t most =
        curves + d * lead_count_max * (weights + past.count() + (d - 1) * lead_count_max / 2);
    const std::uint32_t capacity = clamped(most, plan.own_features, feature_limit);
    return {d,
            plan.q(),
            sensitivities,
            capacity,
            curves > plan.own_features ? curves : plan.own_features,
            arena.make<Outcome>(d),
            arena.make<double>(std::size_t{d} * d),
            arena.make<Pair>(capacity),
            arena.make<Feature>(capacity),
            History::carve(arena, past)};
  }

  // The filter has rounded any outcome that it replaces.
  [[nodiscard]] ADVEST_HD Outcome as_swept(std::uint32_t c) const {
    Outcome outcome = outcomes[c];
    outcome.rounds &= !filters;
    return outcome;
  }

  // Of each continuous outcome. The coarse steps come first.
  [[nodiscard]] constexpr std::uint32_t step_count() const { return listed_coarse + fine_count; }
  [[nodiscard]] ADVEST_INLINE Step step(const Outcome& outcome, std::size_t i) const {
    if (i < listed_coarse) {
      return {outcome.first_lead + outcome.flag_count() + i,
              (static_cast<double>(i) - 1) * coarse_width, coarse_width * coarse_width};
    }
    const std::size_t fine = i - listed_coarse;
    return {outcome.first_fine + fine, fine_centres[fine], fine_widths[fine] * fine_widths[fine]};
  }

  [[nodiscard]] constexpr std::uint32_t weight_count() const { return sensitivity(d, 0); }
  [[nodiscard]] constexpr std::uint32_t sensitivity(std::uint32_t outcome, std::uint32_t i) const {
    return 1 + q + outcome * sensitivities_max + i;
  }

  // If these products alone would pass the limit, the sensitivities stand in for the covariates.
  [[nodiscard]] ADVEST_CALL bool weighs_by_covariates() const {
    std::uint32_t least = 0;
    for (std::uint32_t c = 0; c < d; ++c) {
      least += outcomes[c].flag_count() + (outcomes[c].discrete ? 0 : coarse_count) + q +
               sensitivities_max;
    }
    return takes_covariates && least <= feature_limit;
  }

  [[nodiscard]] ADVEST_CALL bool has_flags_or_grids() const {
    bool found = false;
    for (std::uint32_t c = 0; c < d; ++c)
      found |= outcomes[c].flag_count() > 0 || outcomes[c].jumps_by_grid();
    return found;
  }

  // The features are the leads themselves.
  ADVEST_HD void list_leads() {
    number_leads();
    for (std::uint32_t i = 0; i < lead_count; ++i) add(i, 0);
  }

  // In the most detail that the limit on features allows.
  ADVEST_CALL void list() {
    constexpr std::array<Detail, 7> details{{{11, 2, 64, 8},
                                             {7, 1, 64, 8},
                                             {5, 0, 64, 8},
                                             {5, 0, 8, 2},
                                             {3, 0, 4, 1},
                                             {3, 0, 1, 1},
                                             {3, 0, 0, 1}}};
    // A lone outcome can afford finer steps, which a mixture's modes or a sharp edge need.
    if (is_lone()) return list({fine_count_max, 0, 0, 0});
    for (const Detail& detail : details) {
      list(detail);
      if (count <= capacity) return;
    }
    count = capacity;
  }

  // The model's own features take the place of the curves.
  ADVEST_CALL void list_own(std::uint32_t own_count) {
    number_leads();
    own = true;
    lead_count = curve_count = own_count;
    for (std::uint32_t i = 0; i < own_count; ++i) add(i, 0);
  }

 private:
  struct Detail {
    std::uint32_t fine_count;
    std::uint32_t near;      // Outcomes up to this far apart multiply all their leads.
    std::uint32_t far;       // Those up to this far multiply one each.
    std::uint32_t weighted;  // The most leads of an outcome that get row weights.
  };

  [[nodiscard]] constexpr bool is_lone() const { return d == 1 && q == 0 && history.d == 0; }

  ADVEST_CALL void number_leads() {
    own = false;
    listed_coarse = coarse_count;
    lead_count = pair_count = count = fine_count = first_summary = 0;
    for (std::uint32_t c = 0; c < d; ++c) {
      outcomes[c].first_lead = lead_count;
      lead_count += outcomes[c].lead_count();
    }
    curve_count = lead_count;
  }

  ADVEST_CALL void add(std::uint32_t term, std::uint32_t weight) {
    if (count < capacity) {
      features[count] = {static_cast<std::uint16_t>(term), static_cast<std::uint16_t>(weight)};
    }
    ++count;
  }

  ADVEST_HD void add_pair(std::uint32_t first, std::uint32_t second) {
    if (count >= capacity) return add(0, 0);
    pairs[pair_count] = {static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(second)};
    add(curve_count + pair_count++, 0);
  }

  // The lead that best follows an outcome's level: its middle step, or its middle flag.
  [[nodiscard]] ADVEST_HD std::uint32_t main_lead(std::uint32_t c) const {
    const Outcome& outcome = outcomes[c];
    return outcome.first_lead +
           (outcome.discrete ? outcome.flag_count() / 2 : outcome.flag_count() + 1);
  }

  // Each is as wide as its mean distance from its neighbours.
  ADVEST_CALL void place_fine_steps() {
    if (placed_fine_count == fine_count) return;
    placed_fine_count = fine_count;
    for (std::uint32_t i = 0; i < fine_count; ++i) {
      fine_centres[i] = 1.6 * normal_quantile(Scalar<double>((i + 0.5) / fine_count)).raw;
    }
    for (std::uint32_t i = 0; i < fine_count; ++i) {
      const std::uint32_t below = i > 0 ? i - 1 : i;
      const std::uint32_t above = i + 1 < fine_count ? i + 1 : i;
      fine_widths[i] = (fine_centres[above] - fine_centres[below]) / (above - below);
    }
  }

  ADVEST_CALL void list(const Detail& detail) {
    number_leads();
    if (is_lone()) {
      listed_coarse = 0;
      lead_count = curve_count = outcomes[0].flag_count();
    }
    fine_count = detail.fine_count;
    place_fine_steps();
    for (std::uint32_t c = 0; c < d; ++c) {
      Outcome& outcome = outcomes[c];
      outcome.first_fine = curve_count;
      outcome.first_feature = count;
      for (std::uint32_t i = 0; i < outcome.flag_count(); ++i) add(outcome.first_lead + i, 0);
      for (std::uint32_t i = 0; i < fine_count && !outcome.discrete; ++i) add(curve_count++, 0);
    }
    if (history.d > 0) first_summary = curve_count;
    curve_count += history.count();
    for (std::uint32_t c = 0; c < d; ++c) list_weighted(c, detail.weighted);
    for (std::uint32_t c = 0; c < history.d; ++c) list_with_past(c, detail.weighted > 2);
    for (std::uint32_t second = 1; second < d; ++second) {
      for (std::uint32_t first = 0; first < second; ++first) list_products(first, second, detail);
    }
  }

  ADVEST_CALL void list_weighted(std::uint32_t c, std::uint32_t most) {
    const Outcome& outcome = outcomes[c];
    const std::uint32_t end = outcome.first_lead + outcome.lead_count();
    for (std::uint32_t lead = outcome.first_lead; lead < end; ++lead) {
      const bool main = lead == main_lead(c);
      if (!main && (most <= 1 || lead - outcome.first_lead + 1 >= most)) continue;
      for (std::uint32_t i = 0; i < q && weighs_by_covariates(); ++i) add(lead, 1 + i);
      for (std::uint32_t i = 0; i < outcome.sensitivity_count; ++i) add(lead, sensitivity(c, i));
    }
  }

  // A level moves an outcome's mean, which its main lead follows. A size moves its spread, which
  // takes all its leads to see.
  ADVEST_CALL void list_with_past(std::uint32_t c, bool in_full) {
    const Outcome& outcome = outcomes[c];
    for (std::uint32_t i = 0; i < history.count(); ++i) {
      const bool level = i < history.level_count();
      const bool own_summary = level
                                   ? i >= history.of_covariate(0) || i / history.first_level(1) == c
                                   : (i - history.level_count()) / Summaries::size_count == c;
      const std::uint32_t size = (i - history.level_count()) % Summaries::size_count;
      if (!level && size >= listed_sizes) continue;
      const bool main_size = !level && size == listed_sizes / 2;
      const bool by_all = in_full ? own_summary || main_size : own_summary && main_size;
      for (std::uint32_t lead = 0; lead < outcome.lead_count(); ++lead) {
        if (by_all || (level && outcome.first_lead + lead == main_lead(c)))
          add_pair(outcome.first_lead + lead, first_summary + i);
      }
    }
  }

  ADVEST_CALL void list_products(std::uint32_t first, std::uint32_t second, const Detail& detail) {
    const Outcome& a = outcomes[first];
    const Outcome& b = outcomes[second];
    const bool flagged = detail.near > 0 && a.flag_count() + b.flag_count() > 0;
    if (second - first > detail.near && !flagged) {
      if (second - first <= detail.far) add_pair(main_lead(first), main_lead(second));
      return;
    }
    for (std::uint32_t i = 0; i < a.lead_count(); ++i) {
      for (std::uint32_t j = 0; j < b.lead_count(); ++j)
        add_pair(a.first_lead + i, b.first_lead + j);
    }
  }
};

}  // namespace advest::adapted

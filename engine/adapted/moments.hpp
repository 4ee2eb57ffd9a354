// What sweeps measure: the features' means in each variant and in the data, and their covariances.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "crew.hpp"
#include "tally.hpp"

namespace advest::adapted {

class Moments {
 public:
  // For a sweep whose real rows are of no further use.
  struct Unused {
    ADVEST_HD void operator()(std::uint32_t, std::uint32_t, std::uint32_t,
                              Columns<const float>) const {}
  };

  PerThread<Tally> tallies;

  ADVEST_HD Moments(Crew& crew, Arena& arena)
      : tallies(crew.state.plan, arena,
                [&](std::uint32_t thread) { return Tally(crew.sweepers[thread], arena); }),
        crew_(crew),
        sweeper_(crew.sweepers[0]),
        list_(sweeper_.list),
        real_slot_(tallies.first().real_slot()),
        squares_slot_(tallies.first().squares_slot()),
        means_(take_rows<double>(arena, squares_slot_ + 1, list_.capacity)),
        spread_(reserve_square(arena, list_.capacity)),
        gaps_(reserve_square(arena, list_.capacity)),
        long_run_(sweeper_, arena) {}

  // The generated means in each of the sweeper's variants.
  ADVEST_CALL void find_means(Purpose purpose) {
    sweep(crew_.slices(purpose), {purpose, {}, true, Gaps::none}, Unused{});
  }

  // Those, the real means, `spread` and `squared_gaps`. With products, `gaps` too. All come from at
  // most so many `groups` of the rows.
  ADVEST_CALL void find_all(Purpose purpose, Gaps summed = Gaps::squares,
                            std::uint32_t groups = ~0U) {
    compare({purpose, {.by_row = 1, .with_spread = true}, true, summed, groups}, false, Unused{});
    const bool exact = sweeper_.plan.takes_nodes(purpose, sweeper_.needs);
    const double kept = exact ? 1 : sweeper_.plan.spread_kept(sweeper_.copies(purpose));
    spread_ = 1 / (sweeper_.points(purpose) * swept_share(groups) * kept) * spread_;
  }

  // The means in the first variant and in the data, and `squared_gaps`.
  ADVEST_CALL void find_gap(Purpose purpose) {
    compare({purpose, {.by_row = 1}, true, Gaps::squares}, false, Unused{});
  }

  // All but `spread`, and a series' `long_run`. Calls `use(thread, first_row, count, gaps)` for
  // each block of real rows, when that thread's tally has their group's changes.
  template <class Use>
  ADVEST_HD void find_by_row(Purpose purpose, bool in_order, Use use) {
    const bool series = sweeper_.plan.series;
    if (series) long_run_.begin(purpose);
    compare({purpose,
             {sweeper_.variants.count(), false, series ? &long_run_ : nullptr},
             true,
             Gaps::products},
            in_order, use);
    if (series) long_run_.end(purpose);
  }

  [[nodiscard]] ADVEST_HD double mean(std::uint32_t variant, std::size_t feature) const {
    return means_[variant][feature];
  }

  [[nodiscard]] ADVEST_HD auto gap() const {
    return matrix_of(list_.count, 1, [this](std::size_t i, std::size_t) {
      return means_[0][i] - means_[real_slot_][i];
    });
  }

  // Along each probe.
  [[nodiscard]] ADVEST_HD auto changes() const {
    return matrix_of(list_.count, sweeper_.plan.p(), [this](std::size_t i, std::size_t j) {
      const auto [from, to, factor] = sweeper_.variants.difference(j);
      return factor * (means_[to][i] - means_[from][i]);
    });
  }

  // The part of the change along a probe that is the same on both sides. Slopes must be central.
  [[nodiscard]] ADVEST_HD auto bend(std::size_t probe) const {
    return matrix_of(list_.count, 1, [this, probe](std::size_t i, std::size_t) {
      const Variants::Difference sides = sweeper_.variants.difference(probe);
      return (means_[sides.to][i] + means_[sides.from][i]) / 2 - means_[0][i];
    });
  }

  // The generated features' covariance within rows.
  [[nodiscard]] ADVEST_HD const Dense& spread() const { return spread_; }

  [[nodiscard]] ADVEST_HD const LongRun& long_run() const { return long_run_; }

  // In the model, n times the covariance of the features' means.
  [[nodiscard]] ADVEST_HD const Dense& covariance() const {
    return sweeper_.plan.series ? long_run_.covariance() : spread();
  }

  // The second moment of the real features about their rows' generated means. Each row's gap is
  // multiplied by its mass.
  [[nodiscard]] ADVEST_HD const Dense& gaps() const { return gaps_; }
  // Its diagonal.
  [[nodiscard]] ADVEST_HD std::span<const double> squared_gaps() const {
    return {means_[squares_slot_], list_.count};
  }

 private:
  struct Sides {
    Purpose purpose;
    Extras extras;
    bool generated;
    Gaps real;
    std::uint32_t groups = ~0U;
  };

  // Without covariates, the real rows must wait for the generated means.
  template <class Use>
  ADVEST_HD void compare(Sides sides, bool in_order, Use use) {
    if (list_.q == 0) {
      sides.extras.by_row = 0;
      sweep(crew_.slices(sides.purpose), {sides.purpose, sides.extras, true, Gaps::none}, Unused{});
      sides = {sides.purpose, {}, false, sides.real};
    }
    const bool whole = in_order || is_sketched(sides.purpose) || sides.groups < sweeper_.groups();
    sweep(whole ? 1 : crew_.slices(), sides, use);
  }

  // Of the rows, by a sweep over at most so many groups. It counts a last group as whole.
  [[nodiscard]] ADVEST_HD double swept_share(std::uint32_t groups) const {
    return 1.0 * divide_up(sweeper_.groups(), sweeper_.stride(groups)) / sweeper_.groups();
  }

  [[nodiscard]] ADVEST_HD bool is_sketched(Purpose purpose) const {
    return purpose == Purpose::pilot && sweeper_.real().sketch != nullptr;
  }

  // Calls `use(slot)` for each mean that a sweep finds.
  template <class Use>
  ADVEST_HD void for_each_slot(const Sides& sides, Use use) const {
    for (std::uint32_t v = 0; v < sweeper_.variants.count() && sides.generated; ++v) use(v);
    if (sides.real != Gaps::none) use(real_slot_);
    if (sides.real == Gaps::squares) use(squares_slot_);
  }

  template <class Use>
  ADVEST_HD void sweep(std::uint32_t slices, const Sides& sides, Use use) {
    const std::uint32_t k = list_.count;
    const bool with_spread = sides.extras.with_spread;
    const bool with_gaps = sides.real == Gaps::products;
    for_each_slot(sides, [&](std::uint32_t slot) {
      for (std::uint32_t i = 0; i < k; ++i) means_[slot][i] = 0;
    });
    if (with_spread) spread_.reshape(k, k).clear();
    if (with_gaps) gaps_.reshape(k, k).clear();
    crew_.share(
        slices, [&](std::uint32_t thread) { add_slice(thread, sides, use); },
        [&](std::uint32_t thread) {
          const Tally& tally = tallies[thread];
          for_each_slot(sides, [&](std::uint32_t slot) { tally.gather(slot, means_[slot]); });
          if (with_spread) tally.spread.add_to(spread_);
          if (with_gaps) tally.gaps.add_to(gaps_);
        });
    const double swept = swept_share(sides.groups);
    const double rows = is_sketched(sides.purpose) ? tile_size : swept * sweeper_.n();
    for_each_slot(sides, [&](std::uint32_t slot) {
      const double share = 1 / (slot >= real_slot_ ? rows : swept * sweeper_.points(sides.purpose));
      for (std::uint32_t i = 0; i < k; ++i) means_[slot][i] *= share;
    });
    if (!with_gaps) return;
    gaps_ = 1 / rows * gaps_;
    for (std::uint32_t i = 0; i < k; ++i) means_[squares_slot_][i] = gaps_(i, i);
  }

  template <class Use>
  ADVEST_HD void add_slice(std::uint32_t thread, const Sides& sides, Use use) {
    Sweeper& sweeper = crew_.sweepers[thread];
    Tally& tally = tallies[thread];
    const bool with_spread = sides.extras.with_spread;
    const bool with_gaps = sides.real == Gaps::products;
    if (sides.generated) sweeper.forget_failures();
    for_each_slot(sides, [&](std::uint32_t slot) { tally.clear(slot); });
    if (with_spread) tally.spread.begin(list_.count);
    if (with_gaps) tally.gaps.begin(list_.count);
    sweeper.for_each_group(
        [&](std::uint32_t) {
          if (sides.generated) tally.add_generated(sides.purpose, sides.extras);
          if (sides.real == Gaps::none) return;
          if (is_sketched(sides.purpose)) {
            sweeper.load_sketch();
            tally.add_real(tile_size, means_[0], sides.real);
            return;
          }
          sweeper.for_each_real_block([&](std::uint32_t first_row, std::uint32_t count) {
            use(thread, first_row, count, tally.add_real(count, means_[0], sides.real));
          });
        },
        sides.groups);
    if (with_spread) tally.spread.flush();
    if (with_gaps) tally.gaps.flush();
  }

  Crew& crew_;
  Sweeper& sweeper_;
  const FeatureList& list_;
  std::uint32_t real_slot_;
  std::uint32_t squares_slot_;
  Columns<double> means_;
  Dense spread_;
  Dense gaps_;
  LongRun long_run_;
};

}  // namespace advest::adapted

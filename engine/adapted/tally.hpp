// One thread's sums over a slice of a sweep: of the features, row by row and in all, and of their
// products.
#pragma once

#include <cstddef>
#include <cstdint>

#include "long_run.hpp"

namespace advest::adapted {

// What a sweep sums besides each variant's features.
struct Extras {
  std::uint32_t by_row = 0;  // The first so many variants also keep each row's sums.
  bool with_spread = false;
  LongRun* long_run = nullptr;
  std::uint32_t copies_max = ~0U;  // Of a design, whose first copies are stratified too.
};

// What it sums of the real rows' gaps. Their squares take far less time than all their products.
enum class Gaps : std::uint8_t { none, squares, products };

class Tally {
 public:
  GramSum spread;  // Of the generated features, about the means of their blocks.
  GramSum gaps;    // Of the real ones, about their rows' generated means.

  ADVEST_HD Tally(Sweeper& sweeper, Arena& arena)
      : spread(sweeper.machine, arena, sweeper.list.capacity),
        gaps(sweeper.machine, arena, sweeper.list.capacity),
        sweeper_(sweeper),
        list_(sweeper.list),
        stages_(sweeper.machine.stages),
        base_terms_(take_rows<float>(arena, list_.curve_capacity + list_.capacity, group_rows)),
        terms_(take_rows<float>(arena, list_.curve_capacity + list_.capacity, group_rows)),
        block_sums_(take_rows<float>(arena, list_.capacity, group_rows)),
        roots_(arena.make<float>(tile_size)),
        lane_sums_(take_rows<double>(arena, squares_slot() + 1, list_.capacity * folded_lanes)),
        row_sums_(
            reserve_rows<float>(arena, real_slot(), std::size_t{list_.capacity} * group_rows)) {}

  // The real sample's sums follow the variants', and then come its squared gaps.
  [[nodiscard]] ADVEST_HD std::uint32_t real_slot() const {
    return Variants::capacity(sweeper_.plan);
  }
  [[nodiscard]] ADVEST_HD std::uint32_t squares_slot() const { return real_slot() + 1; }

  ADVEST_HD void clear(std::uint32_t slot) {
    stages_.clear_sums(lane_sums_[slot], list_.count * folded_lanes);
  }

  // Adds the slice's sums to `totals`.
  ADVEST_HD void gather(std::uint32_t slot, double* totals) const {
    const bool failed = slot < real_slot() && sweeper_.failed(slot);
    for (std::size_t i = 0; i < list_.count; ++i) {
      const double* const lanes = lane_sums_[slot] + i * folded_lanes;
      totals[i] += failed ? not_a_number : (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
    }
  }

  // The copies of the group in hand.
  ADVEST_CALL void add_generated(Purpose purpose, const Extras& extras) {
    row_copies_ =
        clamped(sweeper_.copies(purpose), 1, clamped(extras.copies_max, 1, row_copies_max));
    sweeper_.for_each_block(
        purpose,
        [&](std::uint32_t v, std::uint32_t first, std::uint32_t copies) {
          const bool by_row = v < extras.by_row && first < row_copies_;
          const Columns<float> sums{by_row && first == 0 ? row_sums_[v] : block_sums_.first,
                                    group_rows};
          FeatureBlock block{};
          if (v > 0 && sweeper_.linearises()) {
            stages_.sum_moved(sweeper_.moved(v), base_terms_, terms_, sums);
          } else {
            block = sweeper_.find_curves(copies);
            stages_.sum_copies(block, base_terms_, sums);
          }
          if (!is_design(purpose)) stages_.add_folded(sums.first, list_.count, lane_sums_[v]);
          if (by_row && first > 0) stages_.add_row_sums(sums.first, sum_count(), row_sums_[v]);
          if (v == 0 && sweeper_.plan.series && extras.long_run != nullptr)
            extras.long_run->add(first, copies, sums);
          if (v == 0 && extras.with_spread) add_spread(block, sums);
        },
        extras.copies_max);
  }

  // The `count` real rows in hand, whose gaps it returns if it sums their products. Without
  // covariates, all the rows have the same generated `means`.
  ADVEST_CALL Columns<const float> add_real(std::uint32_t count, const double* means, Gaps summed) {
    const FeatureBlock block = sweeper_.find_curves(divide_up(count, group_rows));
    stages_.sum_copies(block, terms_, block_sums_);
    stages_.add_folded(block_sums_.first, list_.count, lane_sums_[real_slot()]);
    if (list_.q > 0) {
      stages_.find_row_means(shares(row_copies_), row_sums_[0], nullptr, block_sums_.first);
    } else {
      for (std::uint32_t i = 0; i < list_.count; ++i) centre_all(i, means[i]);
    }
    if (summed == Gaps::squares) {
      stages_.sum_squares(block, block_sums_);
      stages_.add_folded(block_sums_.first, list_.count, lane_sums_[squares_slot()]);
      return {};
    }
    const Columns<float> found = gaps.room(block.copies * group_rows);
    stages_.expand(block, block_sums_, nullptr, found);
    return found;
  }

  [[nodiscard]] ADVEST_HD double row_mean(std::size_t feature, std::uint32_t lane) const {
    const float* const sums = row_sums_[0] + feature * group_rows;
    return (list_.q > 0 ? sums[lane] : total(sums) / group_rows) / row_copies_;
  }

  // By feature, and then by lane.
  ADVEST_HD void write_row_changes(std::size_t probe, float* to) const {
    const Variants::Difference difference = sweeper_.variants.difference(probe);
    stages_.find_row_means({list_.count, difference.factor / row_copies_}, row_sums_[difference.to],
                           row_sums_[difference.from], to);
  }

 private:
  // A row's own sums need no more, and single precision would drift over many more.
  static constexpr std::uint32_t row_copies_max = 1 << 14;

  [[nodiscard]] ADVEST_HD std::size_t sum_count() const {
    return std::size_t{list_.count} * group_rows;
  }

  [[nodiscard]] ADVEST_HD RowShares shares(std::uint32_t copies) const {
    return {list_.count, 1.0 / copies, sweeper_.row_masses()};
  }

  // Puts a mean in the place of the block's sums.
  ADVEST_HD void centre_all(std::uint32_t feature, double mean) {
    for (std::uint32_t lane = 0; lane < group_rows; ++lane)
      block_sums_[feature][lane] = static_cast<float>(mean);
  }

  ADVEST_CALL void add_spread(const FeatureBlock& block, Columns<const float> sums) {
    const std::uint32_t count = block.copies * group_rows;
    if (list_.q > 0) {
      stages_.find_row_means(shares(block.copies), sums.first, nullptr, block_sums_.first);
    } else {
      for (std::uint32_t i = 0; i < list_.count; ++i) centre_all(i, total(sums[i]) / count);
    }
    stages_.expand(block, block_sums_, roots_, spread.room(count));
  }

  Sweeper& sweeper_;
  const FeatureList& list_;
  const Stages& stages_;
  Columns<float> base_terms_;  // Those that a moved variant's are added to.
  Columns<float> terms_;
  Columns<float> block_sums_;
  float* roots_;               // Of the points' masses.
  Columns<double> lane_sums_;  // For each slot, feature and lane.
  Columns<float> row_sums_;    // Likewise, in the group in hand.
  std::uint32_t row_copies_ = 1;
};

}  // namespace advest::adapted

// What sweeps measure: the features' means in each variant and in the data, and their covariances.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "long_run.hpp"

namespace advest::adapted {

class Moments {
 public:
  ADVEST_HD Moments(Sweeper& sweeper, Arena& arena)
      : sweeper_(sweeper),
        list_(sweeper.list),
        stages_(sweeper.machine.stages),
        terms_(take_rows<float>(arena, list_.curve_capacity + list_.capacity, group_rows)),
        block_sums_(take_rows<float>(arena, list_.capacity, group_rows)),
        earlier_curves_(take_rows<float>(arena, list_.curve_capacity)),
        lane_sums_(
            take_rows<double>(arena, slot_count(), std::size_t{list_.capacity} * group_rows)),
        row_sums_(take_rows<double>(arena, slot_count(), std::size_t{list_.capacity} * group_rows)),
        means_(take_rows<double>(arena, slot_count(), list_.capacity)),
        distances_(arena.make<double>(slot_count())),
        spread_(sweeper.machine, arena, list_.capacity),
        gaps_(sweeper.machine, arena, list_.capacity),
        long_run_(sweeper, arena) {}

  // The generated means in each of the sweeper's variants.
  ADVEST_HD void find_means(Purpose purpose) {
    begin();
    sweeper_.for_each_group([&](std::uint32_t) { add_group(purpose, 0, false); });
    end(purpose);
  }

  // Those, the real means, and both covariances.
  ADVEST_HD void find_all(Purpose purpose) {
    spread_.begin(list_.count);
    compare(purpose, 1, true, [](std::uint32_t, std::uint32_t, Columns<const float>) {});
    spread_.end(sweeper_.points(purpose) * sweeper_.plan.spread_kept(sweeper_.copies(purpose)));
  }

  // All but `spread`, and a series' `long_run`. Calls `use(first_row, count, gaps)` for each block
  // of real rows, when `write_row_changes` serves their group.
  template <class Use>
  ADVEST_HD void find_by_row(Purpose purpose, Use use) {
    with_long_run_ = sweeper_.plan.series;
    if (with_long_run_) long_run_.begin(purpose);
    compare(purpose, sweeper_.variants.count(), false, use);
    if (with_long_run_) long_run_.end(purpose);
    with_long_run_ = false;
  }

  // For `row_mean` and `write_row_changes` alone, in the group in hand.
  ADVEST_HD void find_in_group(Purpose purpose) {
    add_group(purpose, sweeper_.variants.count(), false);
  }

  // How far each variant's curves lie from those of the one before, point by point.
  ADVEST_HD void find_distances(Purpose purpose, std::uint32_t most_groups = ~0U) {
    const std::uint32_t count = sweeper_.variants.count();
    for (std::uint32_t v = 0; v < count; ++v) distances_[v] = 0;
    double points = 0;
    sweeper_.forget_failures();
    sweeper_.for_each_group(
        [&](std::uint32_t) {
          points += sweeper_.copies(purpose) * group_rows;
          sweeper_.for_each_block(
              purpose, [&](std::uint32_t v, std::uint32_t, std::uint32_t copies) {
                distances_[v] += distance_from_earlier(sweeper_.find_curves(copies));
              });
        },
        most_groups);
    const double share = list_.d / (points * list_.curve_count);
    for (std::uint32_t v = 1; v < count; ++v) {
      const bool failed = sweeper_.failed(v - 1) || sweeper_.failed(v);
      distances_[v] = failed ? not_a_number : std::sqrt(share * distances_[v]);
    }
  }

  [[nodiscard]] ADVEST_HD double mean(std::uint32_t variant, std::size_t feature) const {
    return means_[variant][feature];
  }

  [[nodiscard]] ADVEST_HD auto gap() const {
    return matrix_of(list_.count, 1, [this](std::size_t i, std::size_t) {
      return means_[0][i] - means_[real_slot()][i];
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
  [[nodiscard]] ADVEST_HD const Dense& spread() const { return spread_.mean(); }

  [[nodiscard]] ADVEST_HD const LongRun& long_run() const { return long_run_; }

  // In the model, n times the covariance of the features' means.
  [[nodiscard]] ADVEST_HD const Dense& covariance() const {
    return sweeper_.plan.series ? long_run_.covariance() : spread();
  }

  // The second moment of the real features about their rows' generated means.
  [[nodiscard]] ADVEST_HD const Dense& gaps() const { return gaps_.mean(); }

  // A root mean square, for each outcome.
  [[nodiscard]] ADVEST_HD double distance(std::uint32_t v) const { return distances_[v]; }

  [[nodiscard]] ADVEST_HD double row_mean(std::size_t feature, std::uint32_t lane) const {
    return pooled(row_sums_[0] + feature * group_rows, lane) / row_copies_;
  }

  // By feature, and then by lane.
  ADVEST_HD void write_row_changes(std::size_t probe, float* to) const {
    const Variants::Difference difference = sweeper_.variants.difference(probe);
    const double* const from = row_sums_[difference.from];
    const double* const until = row_sums_[difference.to];
    const double share = difference.factor / row_copies_;
    for (std::size_t i = 0, count = sum_count(); i < count; ++i)
      to[i] = static_cast<float>((until[i] - from[i]) * share);
  }

 private:
  // The real sample's sums follow the variants'.
  [[nodiscard]] ADVEST_HD std::uint32_t real_slot() const {
    return Variants::capacity(sweeper_.plan);
  }
  [[nodiscard]] ADVEST_HD std::uint32_t slot_count() const { return real_slot() + 1; }
  [[nodiscard]] ADVEST_HD std::size_t sum_count() const {
    return std::size_t{list_.count} * group_rows;
  }

  ADVEST_HD void clear(double* sums) const {
    for (std::size_t i = 0, count = sum_count(); i < count; ++i) sums[i] = 0;
  }

  // Without covariates, all the lanes are one row.
  template <class Real>
  [[nodiscard]] ADVEST_HD double pooled(const Real* lanes, std::uint32_t lane) const {
    if (list_.q > 0) return lanes[lane];
    double sum = 0;
    for (std::uint32_t i = 0; i < group_rows; ++i) sum += lanes[i];
    return sum / group_rows;
  }

  // Each row's means, in the place of the block's sums.
  template <class Real>
  ADVEST_HD Columns<const float> centres(const Real* sums, std::uint32_t copies) {
    const auto share = static_cast<Real>(1.0 / copies);
    float* const to = block_sums_.first;
    for (std::size_t i = 0, count = sum_count(); i < count; ++i)
      to[i] = static_cast<float>(sums[i] * share);
    for (std::uint32_t i = 0; i < list_.count && list_.q == 0; ++i) {
      const auto mean = static_cast<float>(pooled(block_sums_[i], 0));
      for (std::uint32_t lane = 0; lane < group_rows; ++lane) block_sums_[i][lane] = mean;
    }
    return block_sums_;
  }

  ADVEST_HD void begin() {
    sweeper_.forget_failures();
    for (std::uint32_t v = 0; v < sweeper_.variants.count(); ++v) clear(lane_sums_[v]);
  }

  ADVEST_HD void average(std::uint32_t slot, double count) {
    for (std::uint32_t i = 0; i < list_.count; ++i) {
      double sum = 0;
      for (std::uint32_t lane = 0; lane < group_rows; ++lane)
        sum += lane_sums_[slot][i * group_rows + lane];
      means_[slot][i] = sum / count;
    }
  }

  ADVEST_HD void end(Purpose purpose) {
    for (std::uint32_t v = 0; v < sweeper_.variants.count(); ++v)
      average(v, sweeper_.failed(v) ? not_a_number : sweeper_.points(purpose));
  }

  ADVEST_HD void add_block(const FeatureBlock& block, std::uint32_t slot) {
    stages_.sum_copies(block, terms_, block_sums_);
    stages_.add(block_sums_.first, sum_count(), lane_sums_[slot]);
  }

  // The first `by_row` variants also keep each row's sums.
  ADVEST_HD void add_group(Purpose purpose, std::uint32_t by_row, bool with_spread) {
    if (by_row > 0) row_copies_ = sweeper_.copies(purpose);
    for (std::uint32_t v = 0; v < by_row; ++v) clear(row_sums_[v]);
    sweeper_.for_each_block(purpose, [&](std::uint32_t v, std::uint32_t first,
                                         std::uint32_t copies) {
      const FeatureBlock block = sweeper_.find_curves(copies);
      add_block(block, v);
      if (v == 0 && with_long_run_) long_run_.add(first, copies, block_sums_);
      if (v < by_row) stages_.add(block_sums_.first, sum_count(), row_sums_[v]);
      if (v > 0 || !with_spread) return;
      stages_.expand(block, centres(block_sums_.first, copies), spread_.room(copies * group_rows));
    });
  }

  template <class Use>
  ADVEST_HD void compare(Purpose purpose, std::uint32_t by_row, bool with_spread, Use use) {
    begin();
    clear(lane_sums_[real_slot()]);
    gaps_.begin(list_.count);
    sweeper_.for_each_group([&](std::uint32_t) {
      add_group(purpose, by_row, with_spread);
      sweeper_.for_each_real_block([&](std::uint32_t first_row, std::uint32_t count) {
        const FeatureBlock block = sweeper_.find_curves(divide_up(count, group_rows));
        add_block(block, real_slot());
        const Columns<float> gaps = gaps_.room(block.copies * group_rows);
        stages_.expand(block, centres(row_sums_[0], row_copies_), gaps);
        use(first_row, count, gaps);
      });
    });
    end(purpose);
    average(real_slot(), sweeper_.n());
    gaps_.end(sweeper_.n());
  }

  ADVEST_HD double distance_from_earlier(const FeatureBlock& block) {
    std::array<float, group_rows> sums{};
    for (std::uint32_t i = 0; i < list_.curve_count; ++i) {
      const float* const now = block.curves[i];
      float* const earlier = earlier_curves_[i];
      for (std::uint32_t at = 0; at < block.copies * group_rows; at += group_rows) {
        ADVEST_ROLLED_EVERYWHERE
        for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
          const float change = now[at + lane] - earlier[at + lane];
          sums[lane] += change * change;
          earlier[at + lane] = now[at + lane];
        }
      }
    }
    double sum = 0;
    for (const float part : sums) sum += part;
    return sum;
  }

  Sweeper& sweeper_;
  const FeatureList& list_;
  const Stages& stages_;
  Columns<float> terms_;
  Columns<float> block_sums_;
  Columns<float> earlier_curves_;
  Columns<double> lane_sums_;  // For each slot, feature and lane.
  Columns<double> row_sums_;   // Likewise, in the group in hand.
  Columns<double> means_;
  double* distances_;
  GramSum spread_;
  GramSum gaps_;
  LongRun long_run_;
  bool with_long_run_ = false;
  std::uint32_t row_copies_ = 1;
};

}  // namespace advest::adapted

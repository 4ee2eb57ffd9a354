// The long-run covariance of a series' features in the model: that of their sums over long batches
// of periods. Each batch is centred across paths, so a trend or a covariate adds nothing to it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gram_sum.hpp"

namespace advest::adapted {

class LongRun {
 public:
  ADVEST_HD LongRun(const Sweeper& sweeper, Arena& arena)
      : sweeper_(sweeper),
        gram_(sweeper.machine, arena, sweeper.plan.series ? sweeper.list.capacity : 0),
        sums_(take_rows<double>(arena, sweeper.plan.series ? sweeper.list.capacity : 0,
                                group_rows)) {}

  // Batches are as long as they can be, and still be about 500.
  ADVEST_HD void begin(Purpose purpose) {
    const double n = sweeper_.n();
    const double length = std::fmax(64, sweeper_.points(purpose) / 500);
    batch_periods_ = clamped(std::ceil(n / std::fmax(1, std::round(n / length))), 1, n);
    batch_count_ = periods_ = 0;
    gram_.begin(sweeper_.list.count);
  }

  // `sums` are each path's, over the periods of one block.
  ADVEST_HD void add(std::uint32_t first_copy, std::uint32_t copies, Columns<const float> sums) {
    const std::uint32_t k = sweeper_.list.count;
    if (periods_ == 0) {
      for (std::size_t i = 0; i < std::size_t{k} * group_rows; ++i) sums_.first[i] = 0;
    }
    sweeper_.machine.stages.add_sums(sums.first, std::size_t{k} * group_rows, sums_.first);
    periods_ += copies;
    if (periods_ < batch_periods_ && (first_copy + copies) % sweeper_.n() != 0) return;

    const Columns<float> to = gram_.room(group_rows);
    for (std::uint32_t i = 0; i < k; ++i) {
      double mean = 0;
      for (std::uint32_t lane = 0; lane < group_rows; ++lane) mean += sums_[i][lane] / group_rows;
      for (std::uint32_t lane = 0; lane < group_rows; ++lane)
        to[i][lane] = static_cast<float>(sums_[i][lane] - mean);
    }
    batch_count_ += group_rows - 1;
    periods_ = 0;
  }

  ADVEST_HD void end(Purpose purpose) {
    gram_.end(sweeper_.points(purpose) * (group_rows - 1) / group_rows);
  }

  [[nodiscard]] ADVEST_HD const Dense& covariance() const { return gram_.mean(); }
  [[nodiscard]] ADVEST_HD double degrees_of_freedom() const { return batch_count_; }

 private:
  const Sweeper& sweeper_;
  GramSum gram_;
  Columns<double> sums_;  // Over the batch in hand, by feature and path.
  std::uint32_t batch_periods_ = 0;
  std::uint32_t batch_count_ = 0;
  std::uint32_t periods_ = 0;
};

}  // namespace advest::adapted

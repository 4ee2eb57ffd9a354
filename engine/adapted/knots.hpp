// Places each row's steps on the model's own distribution for that row, as the design draws show
// it. The data have no say, so neither an outlier nor a strong covariate can misplace them.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "forecasts.hpp"

namespace advest::adapted {

class Knots {
 public:
  ADVEST_HD Knots(Sweeper& sweeper, Arena& arena)
      : sweeper_(sweeper),
        list_(sweeper.list),
        forecasts_(sweeper, arena),
        values_(take_rows<double>(arena, list_.d, design_size_max)),
        marks_(take_rows<double>(arena, list_.d, design_size_max)),
        sorted_(arena.make<double>(design_size_max)),
        products_(dense(arena, list_.d, list_.d)),
        inverse_(dense(arena, list_.d, list_.d)),
        scratch_(column(arena, list_.d)),
        records_(arena.make<Record>(list_.d)) {}

  // What holds for all rows at the sweeper's one variant: which heaps the simulator hits, whether
  // its outcomes need rounding, and how each depends on the past and on those before it.
  ADVEST_CALL void survey(Purpose design) {
    bool recorded_coarsely = false;
    std::uint32_t continuous = 0;
    for (std::uint32_t c = 0; c < list_.d; ++c) {
      const Outcome& outcome = list_.outcomes[c];
      recorded_coarsely |= outcome.heap_count > 0 || outcome.grid > 0;
      continuous += outcome.discrete ? 0 : 1;
    }
    list_.filters = false;
    if (recorded_coarsely) compare_records(design);
    list_.filters = sweeper_.plan.series;
    if (list_.filters) forecasts_.fit(design);
    if (continuous > 1) regress(design);
  }

  // The group in hand's, at the sweeper's one variant.
  ADVEST_CALL void place(Purpose design, std::uint32_t group) {
    PlacedOutcome* const placed = sweeper_.placed(group);
    simulate(design);
    for (std::uint32_t c = 0; c < list_.d; ++c) {
      placed[c] = {};
      if (list_.outcomes[c].discrete) continue;
      centre(c, placed[c].mean);
      place_score(c, placed[c]);
    }
  }

  // Calls `use(lane, median, spread)` with outcome c's distribution in each row of the group in
  // hand, after `simulate`. Both are NaN where too few of a row's draws are observed.
  template <class Use>
  ADVEST_HD void describe(std::uint32_t c, Use use) {
    for (std::uint32_t at = 0; at < size_; ++at)
      sorted_[at] = std::isnan(values_[c][at]) ? infinity : values_[c][at];
    const RowKnots& knots = sort_rows();
    for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
      use(lane, knots[2][lane], (knots[3][lane] - knots[1][lane]) / 2);
    }
  }

  // The share of a row's draws that are observed and on no heap. It is never quite 0 or 1.
  [[nodiscard]] ADVEST_CALL double ordinary_share(std::uint32_t c, std::uint32_t lane) const {
    const std::uint32_t step = list_.q > 0 ? group_rows : 1;
    double count = 0.5;
    for (std::uint32_t at = lane % step; at < size_; at += step)
      count += list_.outcomes[c].is_ordinary(values_[c][at]) ? 1 : 0;
    return count * step / (size_ + step);
  }

  ADVEST_CALL void simulate(Purpose design) {
    size_ = std::bit_floor(clamped(sweeper_.copies(design), 1, design_copies_max)) * group_rows;
    bool any = false;
    for (std::uint32_t c = 0; c < list_.d; ++c) any |= !list_.outcomes[c].discrete;
    if (!any) return;
    const auto keep = [&](std::uint32_t, std::uint32_t first, std::uint32_t copies) {
      sweeper_.machine.stages.copy_columns(
          {sweeper_.outcomes(),
           {values_.first + std::size_t{first} * group_rows, values_.stride},
           list_.d,
           clamped(design_copies_max - first, 1, copies)});
    };
    sweeper_.for_each_block(design, keep, design_copies_max);
  }

 private:
  using RowKnots = std::array<ByRow, 5>;  // The quantiles at normal scores from -2 to 2.

  static constexpr std::size_t design_size_max = std::size_t{design_copies_max} * group_rows;
  static constexpr std::uint32_t surveyed_groups = 8;

  struct Record {
    std::array<double, OutcomeKind::heaps_max> hits;
    double observed;
    double off_grid;
    double log_spreads;
    double rows;
  };

  ADVEST_CALL void compare_records(Purpose design) {
    for (std::uint32_t c = 0; c < list_.d; ++c) records_[c] = {};
    sweeper_.for_each_group(
        [&](std::uint32_t) {
          simulate(design);
          for (std::uint32_t c = 0; c < list_.d; ++c) add_to_record(c, records_[c]);
        },
        // With gaps, an outcome may be seen in only a few of the rows.
        sweeper_.plan.gaps != 0 ? thinned_rows / group_rows : surveyed_groups);
    for (std::uint32_t c = 0; c < list_.d; ++c) {
      Outcome& outcome = list_.outcomes[c];
      const Record& record = records_[c];
      // A heap that the simulator misses, such as top-coding that it leaves out, is ordinary data.
      outcome.hit_count = 0;
      for (std::uint32_t h = 0; h < outcome.heap_count; ++h) {
        if (record.hits[h] > 1e-3 * record.observed)
          outcome.hits[outcome.hit_count++] = outcome.heaps[h];
      }
      // Rounding adds grid^2 / 12 to a variance. It matters from a tenth of a standard error.
      const double ratio = outcome.grid / std::exp(record.log_spreads / record.rows);
      outcome.on_grid = outcome.grid > 0 && record.off_grid < 0.01 * record.observed;
      outcome.rounds = !outcome.on_grid && ratio * ratio * std::sqrt(sweeper_.plan.setup.n) > 1.7;
    }
  }

  ADVEST_CALL void add_to_record(std::uint32_t c, Record& record) {
    const Outcome& outcome = list_.outcomes[c];
    for (std::uint32_t at = 0; at < size_; ++at)
      record.observed += std::isnan(values_[c][at]) ? 0 : 1;
    for (std::uint32_t h = 0; h < outcome.heap_count; ++h) {
      for (std::uint32_t at = 0; at < size_; ++at) {
        record.hits[h] +=
            std::abs(values_[c][at] - outcome.heaps[h]) <= outcome.heap_tolerance() ? 1 : 0;
      }
    }
    if (outcome.grid == 0) return;
    for (std::uint32_t at = 0; at < size_; ++at) {
      const double steps = (values_[c][at] - outcome.origin) / outcome.grid;
      record.off_grid += std::abs(steps - std::floor(steps + 0.5)) > 1e-3 ? 1 : 0;
    }
    describe(c, [&](std::uint32_t, double, double spread) {
      if (!(spread > 0)) return;
      record.log_spreads += std::log(spread);
      ++record.rows;
    });
  }

  ADVEST_CALL void regress(Purpose design) {
    products_.clear();
    sweeper_.for_each_group(
        [&](std::uint32_t) {
          // Rows share the design's few draws, which many outcomes would fit exactly.
          simulate(list_.q > 0 ? Purpose::pilot : design);
          for (std::uint32_t c = 0; c < list_.d; ++c) {
            if (list_.outcomes[c].discrete) continue;
            centre(c, means_);
            for (std::uint32_t b = 0; b <= c; ++b) {
              if (!list_.outcomes[b].discrete)
                products_(b, c) += sum_of_products(values_[b], values_[c], size_);
            }
          }
        },
        surveyed_groups + list_.d);
    // Row c of the inverse of U' is outcome c's residual, up to its scale.
    cholesky(products_, 1e-10, scratch_);
    inverse_ = identity(list_.d);
    decorrelate(products_, inverse_);
    for (std::uint32_t c = 0; c < list_.d; ++c) {
      for (std::uint32_t b = 0; b < c; ++b) {
        const double slope = -inverse_(c, b) * products_(c, c);
        list_.slopes[c * list_.d + b] = std::isfinite(slope) ? slope : 0;
      }
    }
  }

  // Replaces an outcome's values with their deviations, which are 0 where a flag excludes them.
  // Without covariates, all the lanes are one row.
  ADVEST_CALL void centre(std::uint32_t c, ByRow& mean) {
    const Stages& stages = sweeper_.machine.stages;
    const std::uint32_t copies = size_ / group_rows;
    stages.sum_ordinary(list_.as_swept(c), values_[c], marks_[c], copies, mean.data(),
                        counts_.data());
    const double pooled_sum = total(mean.data());
    const double pooled_count = total(counts_.data());
    for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
      const double count = list_.q > 0 ? counts_[lane] : pooled_count;
      mean[lane] =
          count > 0 ? (list_.q > 0 ? mean[lane] : pooled_sum) / count : list_.outcomes[c].median;
    }
    stages.centre_ordinary(values_[c], marks_[c], copies, mean.data());
  }

  // Of the values in `sorted_`, where infinity marks one to leave out.
  ADVEST_CALL const RowKnots& sort_rows() {
    RowKnots& knots = knots_;
    if (list_.q > 0) {
      sweeper_.machine.stages.sort_copies(sorted_, size_ / group_rows);
      for (std::uint32_t lane = 0; lane < group_rows; ++lane)
        read_knots(sorted_ + lane, group_rows, size_ / group_rows, knots, lane);
      return knots;
    }
    for (std::uint32_t at = 0; at < size_; ++at)
      sorted_[at] = std::isnan(sorted_[at]) ? infinity : sorted_[at];
    sweeper_.machine.sort(sweeper_.machine.context, sorted_, size_);
    read_knots(sorted_, 1, size_, knots, 0);
    for (ByRow& knot : knots) {
      for (double& value : knot) value = knot[0];
    }
    return knots;
  }

  ADVEST_INLINE static void read_knots(const double* sorted, std::size_t step, std::uint32_t count,
                                       RowKnots& knots, std::uint32_t lane) {
    constexpr std::array probabilities{0.02275, 0.15866, 0.5, 0.84134, 0.97725};
    const auto value = [&](std::uint32_t rank) { return sorted[rank * step]; };
    while (count > 0 && !(value(count - 1) < infinity)) --count;
    for (std::size_t i = 0; i < knots.size(); ++i) {
      knots[i][lane] = not_a_number;
      if (count < 4) continue;
      const double place = probabilities[i] * count - 0.5;
      const std::uint32_t below = clamped(place, 0, count - 2);
      // Among few values, the outer knots lie a little beyond the last.
      knots[i][lane] = value(below) + (place - below) * (value(below + 1) - value(below));
    }
  }

  ADVEST_CALL void place_score(std::uint32_t c, PlacedOutcome& placed) {
    const Outcome& outcome = list_.outcomes[c];
    for (std::size_t at = 0; at < size_; ++at) sorted_[at] = values_[c][at] + marks_[c][at];
    // Values on a grid are spread over their intervals, so that knots never tie.
    for (std::uint32_t at = 0; at < size_ && outcome.jumps_by_grid(); at += group_rows) {
      const double turns = 0.618034 * at / group_rows;
      for (std::uint32_t i = at; i < at + group_rows; ++i)
        sorted_[i] += outcome.grid * (turns - std::floor(turns) - 0.5);
    }
    for (std::uint32_t b = 0; b < c; ++b) {
      const double slope = list_.slopes[c * list_.d + b];
      if (slope == 0) continue;
      for (std::size_t at = 0; at < size_; ++at) sorted_[at] -= slope * values_[b][at];
    }
    const RowKnots& knots = sort_rows();
    for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
      std::array<double, 4> gaps{};
      bool distinct = true;
      for (std::size_t i = 0; i < gaps.size(); ++i) {
        gaps[i] = knots[i + 1][lane] - knots[i][lane];
        distinct &= gaps[i] > 1e-15 * (knots[4][lane] - knots[0][lane]);
      }
      if (!distinct) gaps = {outcome.spread, outcome.spread, outcome.spread, outcome.spread};
      placed.median[lane] = distinct ? knots[2][lane] : outcome.median - placed.mean[lane];
      placed.scale[lane] = 1 / gaps[2];
      placed.slopes[0][lane] = static_cast<float>(gaps[1] / gaps[0]);
      placed.slopes[1][lane] = static_cast<float>(gaps[2] / gaps[1]);
      placed.slopes[2][lane] = 1;
      placed.slopes[3][lane] = static_cast<float>(gaps[2] / gaps[3]);
    }
  }

  Sweeper& sweeper_;
  FeatureList& list_;
  Forecasts forecasts_;
  Columns<double> values_;  // Of the group in hand's design draws.
  Columns<double> marks_;   // Infinite for a value that is not ordinary, and otherwise 0.
  double* sorted_;
  Dense products_;
  Dense inverse_;
  Column scratch_;
  Record* records_;
  RowKnots knots_{};
  ByRow means_{};  // These two are scratch that a stage can reach.
  ByRow counts_{};
  std::uint32_t size_ = 0;  // In points.
};

}  // namespace advest::adapted

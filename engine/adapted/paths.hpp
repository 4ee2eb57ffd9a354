// Takes a series' simulated and real paths through its filter, a block of periods at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "stages.hpp"
#include "variants.hpp"

namespace advest::adapted {

class Paths {
 public:
  ADVEST_HD Paths(const Plan& plan, const Machine& machine, const FeatureList& list, Arena& arena)
      : machine_(machine),
        list_(list),
        columns_(list.history.d + list.history.covariates),
        rows_(list.history.count() + list.history.d),
        states_(take_rows<float>(arena, Variants::capacity(plan) + 1,
                                 std::size_t{list.history.count()} * group_rows)),
        real_slot_(Variants::capacity(plan)),
        past_(take_rows<float>(arena, rows_)),
        real_columns_(take_rows<double>(arena, columns_)),
        real_past_(take_rows<float>(arena, rows_)) {}

  // Of the block in hand, as in a FilterBlock.
  [[nodiscard]] ADVEST_HD Columns<const float> past() const { return past_; }

  // `columns` holds a variant's outcomes for some periods from `first`.
  ADVEST_HD void filter(std::uint32_t variant, const RealRows& real, std::uint32_t first,
                        std::uint32_t periods, Columns<double> columns) {
    spread_over_paths(real, list_.d, first, periods, columns);
    machine_.stages.run_filter(
        {&list_, periods, first == 0, {states_[variant], group_rows}, columns, past_});
  }

  // Fills `columns` with `count` periods from `first`, one in each place. Blocks come in order.
  ADVEST_HD void filter_real(const RealRows& real, std::uint32_t first, std::uint32_t count,
                             Columns<double> columns) {
    for (std::uint32_t done = 0; done < count; done += block_copies) {
      spread_over_paths(real, 0, first + done, block_copies, real_columns_);
      machine_.stages.run_filter({&list_,
                                  block_copies,
                                  first + done == 0,
                                  {states_[real_slot_], group_rows},
                                  real_columns_,
                                  real_past_});
      for (std::size_t period = 0; period < block_copies; ++period) {
        for (std::uint32_t c = 0; c < list_.d; ++c)
          columns[c][done + period] = real_columns_[c][period * group_rows];
        for (std::uint32_t i = 0; i < rows_; ++i)
          past_[i][done + period] = real_past_[i][period * group_rows];
      }
    }
  }

 private:
  // Gives every path the real values of the columns from `first_column` on.
  ADVEST_HD void spread_over_paths(const RealRows& real, std::uint32_t first_column,
                                   std::uint32_t first, std::uint32_t periods,
                                   Columns<double> to) const {
    for (std::uint32_t c = first_column; c < columns_; ++c) {
      for (std::uint32_t period = 0; period < periods; ++period) {
        const double value = real.columns[c][first + period < real.n ? first + period : real.n - 1];
        for (std::uint32_t lane = 0; lane < group_rows; ++lane)
          to[c][period * group_rows + lane] = value;
      }
    }
  }

  const Machine& machine_;
  const FeatureList& list_;
  std::uint32_t columns_;
  std::uint32_t rows_;
  Columns<float> states_;  // For each variant, and then for the real path.
  std::uint32_t real_slot_;
  Columns<float> past_;
  Columns<double> real_columns_;
  Columns<float> real_past_;
};

}  // namespace advest::adapted

// What a fit takes from the real rows before it simulates: each column's summary, each outcome's
// kind, and each row's mass and gaps.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "sweeper.hpp"

namespace advest::adapted {

class Survey {
 public:
  ADVEST_HD Survey(Sweeper& sweeper, Arena& arena)
      : sweeper_(sweeper),
        plan_(sweeper.plan),
        columns_(plan_.d() + plan_.covariates()),
        sorted_(arena.take<double>(plan_.setup.n).data()),
        summary_(take_rows<double>(arena, 4, columns_)),
        masses_(arena.take<float>(plan_.weighted ? plan_.setup.n : 0).data()),
        with_gaps_(take_rows<double>(arena, plan_.gaps != 0 ? columns_ + 1 : 0, plan_.setup.n)) {}

  // The status is `not_run` if a fit can go ahead.
  ADVEST_CALL Report run(const Observed& given) {
    FeatureList& list = sweeper_.list;
    rows_ = {given};
    for (std::size_t i = 0; i < std::size_t{list.d} * list.d; ++i) list.slopes[i] = 0;
    list.filters = false;
    list.listed_sizes = Summaries::size_count;
    for (std::uint32_t c = 0; c < columns_; ++c) {
      if (const Status fault = describe(c); fault != Status::not_run) return {fault, 0, c};
    }
    for (std::uint32_t c = 0; c < columns_ && plan_.series; ++c)
      list.history.columns[c] = {summary_[2][c], 1 / summary_[3][c]};
    if (given.weights != nullptr && !find_masses()) return {Status::not_finite};
    if (plan_.gaps != 0) count_gaps();
    sketch();
    return {};
  }

  [[nodiscard]] ADVEST_HD const RealRows& rows() const { return rows_; }

  [[nodiscard]] ADVEST_HD DataSummary summary() const {
    return {summary_[0], summary_[1], summary_[2], summary_[3]};
  }

 private:
  ADVEST_CALL Status describe(std::uint32_t c) {
    std::uint32_t count = 0;
    for (std::uint32_t row = 0; row < rows_.n; ++row) {
      if (!std::isnan(rows_.columns[c][row])) sorted_[count++] = rows_.columns[c][row];
    }
    if (count == 0 || (count < rows_.n && c >= plan_.d())) return Status::not_finite;
    const ColumnMoments moments = moments_of(count);
    if (moments.fault() != Status::not_run) return moments.fault();
    summary_[0][c] = summary_[2][c] = moments.mean;
    summary_[1][c] = summary_[3][c] = moments.sd;
    if (c >= plan_.d()) return Status::not_run;
    sweeper_.machine.sort(sweeper_.machine.context, sorted_, count);
    const bool has_gaps = (plan_.gaps >> c & 1) != 0;
    Outcome& outcome = sweeper_.list.outcomes[c];
    outcome = {OutcomeKind::of(sorted_, count, count < rows_.n && !has_gaps), has_gaps};
    summary_[2][c] = outcome.median;
    summary_[3][c] = outcome.spread;
    return Status::not_run;
  }

  [[nodiscard]] ADVEST_CALL ColumnMoments moments_of(std::uint32_t count) const {
    const auto shifted = [this](std::size_t i) { return sorted_[i] - sorted_[0]; };
    return ColumnMoments::of(sorted_[0], sum_of(count, shifted),
                             sum_of(count, [&](std::size_t i) { return shifted(i) * shifted(i); }),
                             count);
  }

  // False if a weight is not positive and finite.
  ADVEST_CALL bool find_masses() {
    double mean = 0;
    for (std::uint32_t row = 0; row < rows_.n; ++row)
      mean += rows_.weights[row] > 0 ? rows_.weights[row] / rows_.n : not_a_number;
    double squares = 0;
    for (std::uint32_t row = 0; row < rows_.n; ++row) {
      const double mass = std::fmax(rows_.weights[row] / mean, 1e-15);
      masses_[row] = static_cast<float>(mass);
      squares += mass * mass;
    }
    rows_.masses = masses_;
    rows_.design_effect = squares / rows_.n;
    return std::isfinite(mean);
  }

  // An outcome says more where the others are missing, so a row's gaps count as a covariate.
  ADVEST_CALL void count_gaps() {
    for (std::uint32_t row = 0; row < rows_.n; ++row) with_gaps_[columns_][row] = 0;
    for (std::uint32_t c = 0; c < columns_; ++c) {
      const bool counts = c < plan_.d() && sweeper_.list.outcomes[c].has_gaps;
      for (std::uint32_t row = 0; row < rows_.n; ++row) {
        with_gaps_[c][row] = rows_.columns[c][row];
        with_gaps_[columns_][row] += counts && std::isnan(with_gaps_[c][row]) ? 1 : 0;
      }
    }
    rows_.columns = with_gaps_;
  }

  // The quantiles take the place of the sorted values, which no one needs any more.
  ADVEST_CALL void sketch() {
    const Outcome& outcome = sweeper_.list.outcomes[0];
    if (columns_ > 1 || plan_.series || plan_.q() > 0 || plan_.weighted || outcome.discrete ||
        outcome.unobserved || rows_.n < 2 * tile_size)
      return;
    for (std::size_t i = 0; i < tile_size; ++i)
      sorted_[i] = sorted_[(2 * i + 1) * rows_.n / (2 * std::size_t{tile_size})];
    rows_.sketch = sorted_;
  }

  Sweeper& sweeper_;
  const Plan& plan_;
  std::uint32_t columns_;
  double* sorted_;
  Columns<double> summary_;  // As in a DataSummary.
  float* masses_;
  Columns<double> with_gaps_;  // The columns, and then each row's number of gaps.
  RealRows rows_{};
};

}  // namespace advest::adapted

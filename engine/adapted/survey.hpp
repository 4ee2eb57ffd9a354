// What a fit takes from the real rows before it simulates: each column's summary and each outcome's
// kind, and from a large sample the rows to search on.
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
        columns_(sweeper.plan.d() + sweeper.plan.covariates()),
        sorted_(arena.take<double>(sweeper.plan.setup.n).data()),
        summary_(take_rows<double>(arena, 4, columns_)),
        thinned_(take_rows<double>(arena, sweeper.plan.setup.n > searched_rows_max ? columns_ : 0,
                                   thinned_rows)) {}

  // The status is `not_run` if a fit can go ahead.
  ADVEST_HD Report run(const RealRows& rows) {
    FeatureList& list = sweeper_.list;
    for (std::size_t i = 0; i < std::size_t{list.d} * list.d; ++i) list.slopes[i] = 0;
    list.filters = false;
    for (std::uint32_t c = 0; c < columns_; ++c) {
      std::uint32_t count = 0;
      for (std::uint32_t row = 0; row < rows.n; ++row) {
        if (!std::isnan(rows.columns[c][row])) sorted_[count++] = rows.columns[c][row];
      }
      if (count == 0 || (count < rows.n && c >= list.d)) return {Status::not_finite, 0, c};
      const ColumnMoments moments = moments_of(count);
      if (moments.fault() != Status::not_run) return {moments.fault(), 0, c};
      summary_[0][c] = summary_[2][c] = moments.mean;
      summary_[1][c] = summary_[3][c] = moments.sd;
      if (c >= list.d) continue;
      sweeper_.machine.sort(sweeper_.machine.context, sorted_, count);
      list.outcomes[c] = {OutcomeKind::of(sorted_, count, count < rows.n)};
      summary_[2][c] = list.outcomes[c].median;
      summary_[3][c] = list.outcomes[c].spread;
    }
    for (std::uint32_t c = 0; c < columns_ && sweeper_.plan.series; ++c)
      list.history.columns[c] = {summary_[2][c], 1 / summary_[3][c]};
    return {};
  }

  [[nodiscard]] ADVEST_HD DataSummary summary() const {
    return {summary_[0], summary_[1], summary_[2], summary_[3]};
  }

  // Evenly spread but never periodic, and with each covariate's extremes, which keeps a rare dummy.
  // A series keeps its first periods.
  ADVEST_HD RealRows thin(const RealRows& rows) {
    if (sweeper_.plan.series) return {rows.columns, thinned_rows};
    const auto take = [&](std::uint32_t place, std::uint32_t row) {
      for (std::uint32_t c = 0; c < columns_; ++c) thinned_[c][place] = rows.columns[c][row];
    };
    for (std::uint32_t place = 0; place < thinned_rows; ++place) {
      const double turns = 0.618034 * place;
      take(place,
           static_cast<std::uint32_t>((place + turns - std::floor(turns)) * rows.n / thinned_rows));
    }
    for (std::uint32_t c = sweeper_.list.d; c < columns_; ++c) {
      const double* const values = rows.columns[c];
      for (const double side : {-1.0, 1.0}) {
        std::uint32_t most = 0;
        std::uint32_t kept = 0;
        for (std::uint32_t row = 0; row < rows.n; ++row)
          most = side * values[row] > side * values[most] ? row : most;
        for (std::uint32_t place = 0; place < thinned_rows; ++place)
          kept += thinned_[c][place] == values[most] ? 1 : 0;
        if (kept == 0) take(31 * c + (side > 0 ? 15 : 0), most);
      }
    }
    return {thinned_, thinned_rows};
  }

 private:
  [[nodiscard]] ADVEST_HD ColumnMoments moments_of(std::uint32_t count) const {
    double sum = 0;
    double squares = 0;
    for (std::uint32_t i = 0; i < count; ++i) {
      sum += sorted_[i] - sorted_[0];
      squares += (sorted_[i] - sorted_[0]) * (sorted_[i] - sorted_[0]);
    }
    return ColumnMoments::of(sorted_[0], sum, squares, count);
  }

  Sweeper& sweeper_;
  std::uint32_t columns_;
  double* sorted_;
  Columns<double> summary_;  // As in a DataSummary.
  Columns<double> thinned_;
};

}  // namespace advest::adapted

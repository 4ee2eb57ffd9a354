#include "host/study/row.hpp"

#include <array>
#include <cmath>

#include "host/fit/intervals.hpp"

namespace advest {
namespace {

// The members of a row, in their stored order. A new one goes at the end of its list.
constexpr std::array row_numbers{&Row::p_value};
constexpr std::array row_series{&Row::estimates, &Row::standard_errors, &Row::lower_ends,
                                &Row::upper_ends};

}  // namespace

void for_each_row(const FinishedBatch& batch, const RowReader& read) {
  const Results& results = batch.results;
  const std::size_t p = results.estimates.size() / results.reports.size();
  const std::size_t interval_count = results.intervals.size() / results.reports.size() / 2;
  const std::vector unknown(p, not_a_number);
  std::vector<double> lower_ends = unknown;
  std::vector<double> upper_ends = unknown;
  for (std::uint32_t i = 0; i < results.reports.size(); ++i) {
    Row row{batch.first_replication + i, results.reports[i], results.estimates.subspan(i * p, p),
            results.standard_errors.subspan(i * p, p)};
    for (std::size_t j = 0; j < interval_count; ++j) {
      lower_ends[j] = results.intervals[2 * (i * interval_count + j)];
      upper_ends[j] = results.intervals[2 * (i * interval_count + j) + 1];
    }
    if (!keeps_estimate(row.report.status)) {
      row.estimates = row.standard_errors = unknown;
      if (interval_count > 0) row.lower_ends = row.upper_ends = unknown;
    } else if (interval_count > 0) {
      row.lower_ends = lower_ends;
      row.upper_ends = upper_ends;
      row.p_value = p_value_of(results.misfits[i]);
    }
    read(row);
  }
}

RowLayout RowLayout::of(const Row& row) {
  const auto count = static_cast<std::uint16_t>(row.estimates.size());
  if (row.upper_ends.empty()) return {count, 0, 0};
  return {count, row_numbers.size(), row_series.size() - 2};
}

Row RowLayout::unpack(std::uint32_t replication, std::span<const double> values) const {
  Row row{replication, {static_cast<Status>(values[0]), static_cast<std::uint32_t>(values[1])}};
  for (std::size_t i = 0; const auto number : row_numbers)
    row.*number = i < extra_numbers ? values[2 + i++] : not_a_number;
  values = values.subspan(2 + extra_numbers);
  for (const auto series : row_series) {
    if (values.empty()) break;
    row.*series = values.first(estimate_count);
    values = values.subspan(estimate_count);
  }
  return row;
}

void pack(const Row& row, std::vector<double>& values) {
  values.push_back(static_cast<double>(row.report.status));
  values.push_back(row.report.passes);
  const RowLayout layout = RowLayout::of(row);
  for (const auto number : std::span(row_numbers).first(layout.extra_numbers))
    values.push_back(row.*number);
  for (const auto series : std::span(row_series).first(2 + layout.extra_series))
    values.insert(values.end(), (row.*series).begin(), (row.*series).end());
}

bool has_valid_report(std::span<const double> values) {
  const auto is_count = [](double value, double limit) {
    return value >= 0 && value < limit && value == std::floor(value);
  };
  return is_count(values[0], names(Status{}).size()) && is_count(values[1], 0x1p32);
}

}  // namespace advest

#include "host/study/row.hpp"

#include <array>
#include <cmath>
#include <limits>

namespace advest {
namespace {

// The members of a row, in their stored order. A new one goes at the end of its list.
constexpr std::array<double Row::*, 0> row_numbers{};
constexpr std::array row_series{&Row::estimates, &Row::standard_errors};

}  // namespace

void for_each_row(const FinishedBatch& batch, const RowReader& read) {
  const Results& results = batch.results;
  const std::size_t p = results.estimates.size() / results.reports.size();
  for (std::uint32_t i = 0; i < results.reports.size(); ++i) {
    read({batch.first_replication + i, results.reports[i], results.estimates.subspan(i * p, p),
          results.standard_errors.subspan(i * p, p)});
  }
}

RowLayout RowLayout::for_estimates(std::size_t count) {
  return {static_cast<std::uint16_t>(count), row_numbers.size(), row_series.size() - 2};
}

Row RowLayout::unpack(std::uint32_t replication, std::span<const double> values) const {
  Row row{replication, {static_cast<Status>(values[0]), static_cast<std::uint32_t>(values[1])}};
  for (std::size_t i = 0; const auto number : row_numbers)
    row.*number = i < extra_numbers ? values[2 + i++] : not_a_number;
  values = values.subspan(2 + extra_numbers);
  for (const auto series : row_series) {
    if (values.empty()) {
      static const std::vector unknown(std::numeric_limits<std::uint16_t>::max(), not_a_number);
      values = std::span(unknown).first(estimate_count);
    }
    row.*series = values.first(estimate_count);
    values = values.subspan(estimate_count);
  }
  return row;
}

void pack(const Row& row, std::vector<double>& values) {
  values.push_back(static_cast<double>(row.report.status));
  values.push_back(row.report.passes);
  for (const auto number : row_numbers) values.push_back(row.*number);
  for (const auto series : row_series)
    values.insert(values.end(), (row.*series).begin(), (row.*series).end());
}

bool has_valid_report(std::span<const double> values) {
  const auto is_count = [](double value, double limit) {
    return value >= 0 && value < limit && value == std::floor(value);
  };
  return is_count(values[0], names(Status{}).size()) && is_count(values[1], 0x1p32);
}

}  // namespace advest

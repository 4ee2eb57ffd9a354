// One replication's results, and how the journal lays them out as doubles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "host/run/runner.hpp"

namespace advest {

struct Row {
  std::uint32_t replication;
  Report report;
  std::span<const double> estimates{};
  std::span<const double> standard_errors{};

  // Only adapted has these: the ends of its 95% intervals, and its test of fit.
  std::span<const double> lower_ends{};
  std::span<const double> upper_ends{};
  double p_value = not_a_number;
};

using RowReader = std::function<void(const Row&)>;

void for_each_row(const FinishedBatch& batch, const RowReader& read);

// A stored row is the status, the passes, any extra numbers for the whole fit, the estimates, their
// standard errors, and any extra series with a number for each estimate. Every record says how many
// extras it has, so a column can be added without a new format.
struct RowLayout {
  std::uint16_t estimate_count;
  std::uint8_t extra_numbers;
  std::uint8_t extra_series;

  // The layout that `pack` writes.
  static RowLayout of(const Row& row);

  bool operator==(const RowLayout&) const = default;
  [[nodiscard]] std::size_t size() const {
    return std::size_t{2} + extra_numbers + (std::size_t{2} + extra_series) * estimate_count;
  }
  // The row points into `values`. A number that they lack is NaN, and a series is empty.
  [[nodiscard]] Row unpack(std::uint32_t replication, std::span<const double> values) const;
};

void pack(const Row& row, std::vector<double>& values);

// Whether a stored row begins with a status and a number of passes, as `unpack` requires.
bool has_valid_report(std::span<const double> values);

}  // namespace advest

// Statistics of a cell's converged fits, exact, in memory that does not grow with their number.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "host/study/journal.hpp"
#include "host/study/theory.hpp"

namespace advest {

// A value with its Monte Carlo standard error. NaN where it does not exist.
struct Measured {
  double value = not_a_number;
  double error = not_a_number;
};

// The statistics of one estimate, which make a row of summary.csv. A mean needs one converged fit,
// and the rest need two. With fewer, or without a target or standard errors, a statistic is NaN.
struct Statistics {
  Measured mean{};
  Measured variance{};
  double robust_variance = not_a_number;  // (IQR / 1.349)^2
  Measured mse{};                         // The mean squared error about the target.
  Measured coverage{};                    // Of the 95% intervals.
  Measured standard_error{};              // The mean of those that the fits report.
  double target = not_a_number;
  double asymptotic_variance = not_a_number;
};

struct CellSummary {
  std::array<std::uint32_t, names(Status{}).size()> status_counts{};
  std::vector<Statistics> estimates{};
  Measured rejection_rate{};  // Of the test of fit, at the 5% level.

  [[nodiscard]] std::uint32_t replications() const {
    return std::reduce(status_counts.begin(), status_counts.end());
  }
  [[nodiscard]] std::uint32_t count(Status status) const {
    return status_counts[static_cast<std::size_t>(status)];
  }
  [[nodiscard]] std::uint32_t converged() const { return count(Status::converged); }
};

// The ways in which any fit of these cells failed.
std::vector<Status> failures_in(const auto& summaries) {
  std::vector<Status> failures;
  for (std::size_t i = 0; i < names(Status{}).size(); ++i) {
    const auto status = static_cast<Status>(i);
    const auto occurs = [&](const CellSummary& cell) { return cell.count(status) > 0; };
    if (status != Status::converged && std::ranges::any_of(summaries, occurs))
      failures.push_back(status);
  }
  return failures;
}

// Calls its argument with each value in turn. It can be called again, for another pass over them.
using ValueSource = std::function<void(const std::function<void(double)>&)>;

// Fills in only the mean and the variances.
Statistics summarise(const ValueSource& values);
CellSummary summarise(const Journal& journal, Part part, const Limit& limit, std::uint32_t n);

}  // namespace advest

// Statistics of a cell's converged fits, exact, in memory that does not grow with their number.
#pragma once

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

// NaN where there are too few fits: one for a mean, two for the rest.
struct Statistics {
  Measured mean{};
  Measured variance{};
  double robust_variance = not_a_number;  // (IQR / 1.349)^2
};

// Those that need a target, or standard errors, are NaN without them.
struct Accuracy {
  Measured squared_error;
  Measured coverage;  // Of the 95% intervals.
  Measured standard_error;
};

struct CellSummary {
  std::array<std::uint32_t, names(Status{}).size()> status_counts{};
  std::vector<Statistics> parameters;
  std::vector<Accuracy> accuracies;
  Limit limit;

  [[nodiscard]] std::uint32_t replications() const {
    return std::reduce(status_counts.begin(), status_counts.end());
  }
  [[nodiscard]] std::uint32_t converged() const {
    return status_counts[static_cast<std::size_t>(Status::converged)];
  }
};

// Calls its argument with each value in turn. It can be called again, for another pass over them.
using ValueSource = std::function<void(const std::function<void(double)>&)>;

Statistics summarise(const ValueSource& values);
CellSummary summarise(const Journal& journal, Part part, const Limit& limit);

}  // namespace advest

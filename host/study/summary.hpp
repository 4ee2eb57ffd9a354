// Statistics of a cell's converged fits, exact, in memory that does not grow with their number.
#pragma once

#include <advest/advest.hpp>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "host/study/journal.hpp"
#include "host/study/theory.hpp"

namespace advest {

// NaN where there are too few fits: one for a mean, two for the rest.
struct Statistics {
  double mean = not_a_number;
  double mean_se = not_a_number;
  double variance = not_a_number;
  double variance_se = not_a_number;
  double robust_variance = not_a_number;  // (IQR / 1.349)^2
};

// A mean over the fits, and its Monte Carlo error.
struct Average {
  double value = not_a_number;
  double se = not_a_number;
};

// Those that need a target, or standard errors, are NaN without them.
struct Accuracy {
  Average squared_error;
  Average coverage;  // Of the 95% intervals.
  Average standard_error;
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

// Shows the same values to its argument each time that it is called.
using Values = std::function<void(const std::function<void(double)>&)>;

Statistics summarise(const Values& values);
CellSummary summarise(const Journal& journal, Part part, const Limit& limit);

}  // namespace advest

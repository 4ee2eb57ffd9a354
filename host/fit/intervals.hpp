// Confidence intervals, and the tail of the test of fit.
#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "engine/solve/results.hpp"

namespace advest {

// Both ends, at level 1 - alpha. With `degrees` of freedom it is Student's, and otherwise normal.
std::pair<double, double> symmetric_interval(double estimate, double se,
                                             std::optional<double> degrees, double alpha);

// A 95% interval that need not be symmetric. On a scale that has no bounds, each of its halves is
// taken to be a multiple of the usual quantile, which gives it at any other level.
struct Interval {
  double estimate;
  std::array<double, 2> ends;
  std::array<double, 2> bounds;
  std::optional<double> degrees;

  [[nodiscard]] std::pair<double, double> at_level(double alpha) const;

  // The alpha at which it just reaches `value`. NaN if that is not within the bounds.
  [[nodiscard]] double p_value(double value) const;
};

// NaN with fewer than two values.
std::pair<double, double> percentile_interval(std::vector<double> values, double alpha);

// Of Wald's statistic. With `degrees` of freedom, it is taken over the count of restrictions as an
// F.
double wald_p_value(double statistic, double restrictions, std::optional<double> degrees);

// NaN if there is no test.
double p_value_of(const Misfit& misfit);

}  // namespace advest

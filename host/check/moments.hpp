// Statistics of the data beside the fitted model's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/check/copies.hpp"

namespace advest::check {

enum class Statistic : std::uint8_t { mean, sd, skewness, correlation };

struct Gap {
  double data;
  double model;
  double se;  // Of their difference, as if the estimates were known.
};

// Over the points that are not NaN, with the rows' weights. The error is the delta method's over
// rows or clusters, or for a series the spread over the model's paths.
Gap compare(const Copies& copies, Statistic statistic, const Values& values);
Gap compare_correlation(const Copies& copies, const Values& a, const Values& b);

// The values whose keys lie in [low, high], with NaN in place of the others.
Values where(Values values, const Values& keys, double low, double high);
// Each value's distance from the outcome's median, whose autocorrelation is that of volatility.
Values swings(const Outcome& outcome);

// Of every row, and enough of them for a sample's distribution. Throws BadInput if the fit lacks an
// estimate, or if the simulator fails.
Copies copies_of_all_rows(const FitResult& fit);

struct Moment : Gap {
  std::string name;

  [[nodiscard]] double z() const { return se > 0 ? (data - model) / se : not_a_number; }
};

std::vector<Moment> find_moments(const Copies& copies);

}  // namespace advest::check

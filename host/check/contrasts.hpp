// Ways in which data may differ from a fitted model, each measured in standard errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "host/check/copies.hpp"

namespace advest::check {

// What a contrast is about. `first` and `second` are those of Contrast.
enum class Aspect : std::uint8_t {
  slope,  // The mean, against covariate `first`, its square or cube, or its product with `second`.
  square,
  cube,
  interaction,
  spread_slope,  // The spread, against covariate `first` or its square.
  spread_square,
  lag,             // The correlation with the row `first` places earlier.
  spread_lag,      // The same for the spread, over the first few lags.
  lead,            // The correlation with outcome `first` a period earlier.
  correlation,     // With outcome `first`.
  curved_pair,     // The mean, against the square of that outcome.
  joint_extremes,  // The correlation of the two spreads.
  share,           // Of a category, a heap or the unobserved.
  location,        // The distribution's shape, in the order of Curve.
  spread,
  skew,
  tails,
  common_value,  // The share of any other value that many rows have.
  range,         // The share of the range that holds tenth number `first` of the data.
};

// An outcome itself or, with a level, its flag for that level.
struct Subject {
  std::size_t outcome;
  std::optional<double> level{};
};

struct Contrast {
  Aspect aspect;
  Subject subject;
  std::size_t first = 0;
  std::size_t second = 0;
  double z = 0;  // Positive if the data have more of it than the model.
};

// Under a right model each z is about standard normal, or smaller where the fit has matched it.
// Independent rows have lags only if they are `ordered`, and not sorted by an outcome.
std::vector<Contrast> find_contrasts(const Copies& copies, bool ordered);

// These only describe a fault that a test has found, since the data choose their own ranges.
std::vector<Contrast> find_ranges(const Copies& copies);

}  // namespace advest::check

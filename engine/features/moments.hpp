// A real column's mean and spread, and how polynomial features standardise it.
#pragma once

#include <cmath>
#include <cstdint>

#include "../math/status.hpp"
#include "table.hpp"

namespace advest {

struct ColumnMoments {
  double mean;
  double sd;

  // From sums of the n values' deviations from `origin`, and of their squares.
  ADVEST_HD static ColumnMoments of(double origin, double sum, double squares, std::uint32_t n) {
    const double shift = sum / n;
    const double variance = squares / n - shift * shift;
    return {origin + shift, variance <= 0 ? 0 : std::sqrt(variance)};
  }

  // Status::not_run if a fit can go ahead.
  [[nodiscard]] ADVEST_HD Status fault() const {
    if (!std::isfinite(sd)) return Status::not_finite;
    return sd > 0 ? Status::not_run : Status::constant_data;
  }

  [[nodiscard]] ADVEST_HD double offset() const { return std::abs(mean) / sd; }
  [[nodiscard]] ADVEST_HD Basis basis(Curve curve, bool centred) const {
    return {curve, centred ? mean : 0, 1 / (centred ? sd : std::hypot(sd, mean))};
  }
};

}  // namespace advest

// A parameter's coordinate eta, which has no bounds: the parameter itself, the log of its distance
// from one bound, or its logit between two.
#pragma once

#include <cmath>

#include "../model/parameter.hpp"

namespace advest::adapted {

struct Coordinate {
  double lower = -infinity;
  double upper = infinity;

  [[nodiscard]] constexpr bool has_lower() const { return lower > -infinity; }
  [[nodiscard]] constexpr bool has_upper() const { return upper < infinity; }
  [[nodiscard]] constexpr bool bounded() const { return has_lower() || has_upper(); }

  [[nodiscard]] ADVEST_CALL double theta(double eta) const {
    if (!bounded()) return eta;
    double value = has_lower() ? lower + std::exp(eta) : upper - std::exp(-eta);
    if (has_lower() && has_upper()) value = lower + (upper - lower) / (1 + std::exp(-eta));
    // The bounds are open, so rounding must not reach them.
    if (value <= lower) return std::nextafter(lower, infinity);
    return value >= upper ? std::nextafter(upper, -infinity) : value;
  }

  // Not finite outside the bounds.
  [[nodiscard]] ADVEST_CALL double eta(double theta) const {
    if (!bounded()) return theta;
    return (has_lower() ? std::log(theta - lower) : 0) -
           (has_upper() ? std::log(upper - theta) : 0);
  }

  // dtheta / deta
  [[nodiscard]] ADVEST_CALL double stretch(double eta) const {
    if (!bounded()) return 1;
    if (!has_lower() || !has_upper()) return std::exp(has_lower() ? eta : -eta);
    return (upper - lower) / (2 + 2 * std::cosh(eta));
  }
};

}  // namespace advest::adapted

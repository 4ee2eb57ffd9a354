#include "host/fit/intervals.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "engine/model/parameter.hpp"

namespace advest {

std::pair<double, double> symmetric_interval(double estimate, double se,
                                             std::optional<double> degrees, double alpha) {
  const double reach = degrees ? -quantile(boost::math::students_t(*degrees), alpha / 2)
                               : -quantile(boost::math::normal(), alpha / 2);
  return {estimate - reach * se, estimate + reach * se};
}

std::pair<double, double> percentile_interval(std::vector<double> values, double alpha) {
  if (values.size() < 2) return {not_a_number, not_a_number};
  std::ranges::sort(values);
  const auto percentile = [&](double share) {
    const double position = share * static_cast<double>(values.size() - 1);
    const auto below = std::min(static_cast<std::size_t>(position), values.size() - 2);
    return std::lerp(values[below], values[below + 1], position - static_cast<double>(below));
  };
  return {percentile(alpha / 2), percentile(1 - alpha / 2)};
}

double chi_squared_tail(double statistic, double degrees) {
  if (std::isinf(statistic)) return 0;
  return cdf(complement(boost::math::chi_squared(degrees), std::max(statistic, 0.0)));
}

}  // namespace advest

#include "host/fit/intervals.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "engine/adapted/coordinate.hpp"

namespace advest {

namespace {

double critical_value(std::optional<double> degrees, double alpha) {
  return degrees ? -quantile(boost::math::students_t(*degrees), alpha / 2)
                 : -quantile(boost::math::normal(), alpha / 2);
}

}  // namespace

std::pair<double, double> symmetric_interval(double estimate, double se,
                                             std::optional<double> degrees, double alpha) {
  const double reach = critical_value(degrees, alpha);
  return {estimate - reach * se, estimate + reach * se};
}

std::pair<double, double> Interval::at_level(double alpha) const {
  const adapted::Coordinate scale{bounds[0], bounds[1]};
  const double share = critical_value(degrees, alpha) / critical_value(degrees, 0.05);
  const auto end = [&](double usual) {
    return scale.theta(std::lerp(scale.eta(estimate), scale.eta(usual), share));
  };
  return {end(ends[0]), end(ends[1])};
}

double Interval::p_value(double value) const {
  const adapted::Coordinate scale{bounds[0], bounds[1]};
  const double half = scale.eta(ends[value < estimate ? 0 : 1]) - scale.eta(estimate);
  const double size =
      critical_value(degrees, 0.05) * std::abs((scale.eta(value) - scale.eta(estimate)) / half);
  if (!std::isfinite(size)) return not_a_number;
  return 2 * (degrees ? cdf(boost::math::students_t(*degrees), -size)
                      : cdf(boost::math::normal(), -size));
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

double wald_p_value(double statistic, double restrictions, std::optional<double> degrees) {
  if (std::isnan(statistic)) return not_a_number;
  if (std::isinf(statistic)) return 0;
  if (!degrees) return cdf(complement(boost::math::chi_squared(restrictions), statistic));
  return cdf(complement(boost::math::fisher_f(restrictions, *degrees), statistic / restrictions));
}

double p_value_of(const Misfit& misfit) {
  return wald_p_value(std::max(misfit.statistic, 0.0), misfit.degrees_of_freedom, std::nullopt);
}

}  // namespace advest

// Follows functions of each fit's parameters, with errors by the delta method.
#include <cmath>
#include <vector>

#include "host/base/current_context.hpp"
#include "host/run/execution.hpp"

namespace advest {
namespace {

// How many standard errors a 95% interval reaches on each side.
constexpr double interval_reach = 1.959963984540054;

// The root of g' V g, where g is the function's gradient.
double error_of(const ParameterFunction& function, std::vector<double> theta,
                std::span<const double> covariance) {
  const std::size_t p = theta.size();
  std::vector<double> gradient(p);
  for (std::size_t j = 0; j < p; ++j) {
    const double centre = theta[j];
    const double step = 1e-3 * std::sqrt(covariance[j * p + j]);
    if (!std::isfinite(step)) return not_a_number;
    theta[j] = centre + step;
    const double above = function(theta);
    theta[j] = centre - step;
    gradient[j] = step > 0 ? (above - function(theta)) / (2 * step) : 0;
    theta[j] = centre;
  }
  double variance = 0;
  for (std::size_t i = 0; i < p * p; ++i)
    variance += gradient[i / p] * covariance[i] * gradient[i % p];
  return std::sqrt(variance);
}

// With `width` values for each of `count` fits, of which the new ones are NaN.
std::vector<double> widened(std::span<const double> values, std::size_t count, std::size_t width) {
  const std::size_t own = values.size() / count;
  std::vector<double> all(own > 0 ? count * width : 0, not_a_number);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < own; ++j) all[i * width + j] = values[i * own + j];
  }
  return all;
}

}  // namespace

void add_derived(const Work& work, FinishedBatch batch, const Consumer& consume) {
  const Cell& cell = work.cells[batch.cell];
  if (cell.derived.empty()) return consume(batch);
  Results& fits = batch.results;
  const std::size_t count = fits.reports.size();
  const std::size_t p = cell.fitted_count();
  const std::size_t width = cell.estimate_names.size();
  std::vector<double> estimates = widened(fits.estimates, count, width);
  std::vector<double> errors = widened(fits.standard_errors, count, width);
  std::vector<double> intervals = widened(fits.intervals, count, 2 * width);
  for (std::size_t i = 0; i < count; ++i) {
    if (!keeps_estimate(fits.reports[i].status)) continue;
    const std::vector theta(&estimates[i * width], &estimates[i * width + p]);
    std::size_t at = (i + 1) * width - cell.derived.size();
    for (const ParameterFunction& function : cell.derived) {
      estimates[at] = function(theta);
      if (!std::isfinite(estimates[at])) fits.reports[i].status = Status::not_finite;
      errors[at] = error_of(function, theta, fits.covariances.subspan(i * p * p, p * p));
      if (!intervals.empty()) {
        intervals[2 * at] = estimates[at] - interval_reach * errors[at];
        intervals[2 * at + 1] = estimates[at] + interval_reach * errors[at];
      }
      ++at;
    }
  }
  check_interrupt();
  fits.estimates = estimates;
  fits.standard_errors = errors;
  fits.intervals = intervals;
  consume(batch);
}

}  // namespace advest

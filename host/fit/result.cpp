#include "host/fit/result.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/bad_input.hpp"
#include "host/base/current_context.hpp"
#include "host/base/wording.hpp"
#include "host/fit/intervals.hpp"

namespace advest {
namespace {

constexpr double usual_alpha = 0.05;

std::vector<double> centred(std::vector<double> values) {
  const double mean =
      std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  return values;
}

// Adds `factor` times the products of the centred columns, of which some may be empty.
void add_products(std::vector<double>& covariance, const std::vector<std::vector<double>>& columns,
                  double factor) {
  std::vector<std::vector<double>> deviations(columns.size());
  std::ranges::transform(columns, deviations.begin(), centred);
  for (std::size_t i = 0; i < covariance.size(); ++i) {
    const auto& a = deviations[i / columns.size()];
    const auto& b = deviations[i % columns.size()];
    covariance[i] += a.empty() || b.empty()
                         ? not_a_number
                         : factor * std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }
}

// In the sandwich, replaces the real rows' term with that of their G clusters. With u the rows'
// influences and U their totals by cluster, it adds G / (G - 1) sum U U' - sum u u'.
void allow_for_clusters(std::vector<double>& covariance, const Attempt& attempt,
                        std::span<const std::uint32_t> groups, std::size_t count) {
  std::vector<std::vector<double>> totals;
  for (const std::vector<double>& influences : attempt.influences) {
    std::vector<double>& total = totals.emplace_back(influences.empty() ? 0 : count);
    const std::vector<double> deviations = centred(influences);
    for (std::size_t i = 0; i < deviations.size(); ++i) total[groups[i]] += deviations[i];
  }
  add_products(covariance, attempt.influences, -1);
  add_products(covariance, totals, static_cast<double>(count) / static_cast<double>(count - 1));
}

void set_intervals(FitResult& result, const Inference& inference, const FitInputs& inputs,
                   const Estimate& found) {
  const std::span<const Parameter> parameters = found.task.parameters();
  const std::size_t p = parameters.size();
  result.covariance = found.attempt.covariance;
  if (!inference.cluster.empty() && !found.task.has_network() && found.attempt.converged()) {
    const std::size_t count = std::ranges::max(inputs.data.groups) + 1;
    if (found.task.wants_influences)
      allow_for_clusters(result.covariance, found.attempt, inputs.data.groups, count);
    result.degrees_of_freedom = count - 1;
    if (inference.bootstrap == 0)
      result.notes.push_back(fmt::format("Standard errors are robust to {} clusters of {}.", count,
                                         inference.cluster));
  }
  for (std::size_t j = 0; j < p; ++j) {
    const double estimate = found.attempt.theta[j];
    const double se = std::sqrt(result.covariance[j * p + j]);
    const auto [lower, upper] =
        symmetric_interval(estimate, se, result.degrees_of_freedom, usual_alpha);
    result.parameters.push_back(
        {std::string(parameters[j].name), found.standings[j], estimate, se, lower, upper, se});
    if (!found.task.is_adapted()) continue;
    ParameterResult& parameter = result.parameters.back();
    parameter.lower = found.attempt.intervals[2 * j];
    parameter.upper = found.attempt.intervals[2 * j + 1];
    parameter.interval_bounds = {parameters[j].lower, parameters[j].upper};
  }
}

void use_bootstrap(FitResult& result, const Inference& inference, const Bootstrap& bootstrap) {
  const std::uint32_t converged =
      bootstrap.status_counts[static_cast<std::size_t>(Status::converged)];
  const std::size_t p = result.parameters.size();
  std::ranges::fill(result.covariance, converged < 2 ? not_a_number : 0);
  add_products(result.covariance, bootstrap.estimates, 1 / (converged - 1.0));
  for (std::size_t j = 0; j < p; ++j) {
    ParameterResult& parameter = result.parameters[j];
    parameter.se = std::sqrt(result.covariance[j * p + j]);
    std::tie(parameter.lower, parameter.upper) =
        percentile_interval(bootstrap.estimates[j], usual_alpha);
  }
  std::string samples = "resamples of rows";
  if (inference.block > 0) samples = fmt::format("resamples of blocks of {} rows", inference.block);
  if (!inference.cluster.empty()) samples = "resamples of the clusters of " + inference.cluster;
  if (result.model->series) samples = "paths of the fitted model";
  const std::string failures = failure_list(bootstrap.status_counts);
  result.notes.push_back(fmt::format(
      "Standard errors and percentile intervals are from {} {}; {}.", inference.bootstrap, samples,
      failures.empty() ? "none failed"
                       : fmt::format("{} failed and are left out ({})",
                                     inference.bootstrap - converged, failures)));
}

// A parameter that is not freely estimated has no ordinary error. One that cannot be estimated
// also sets the status of the whole fit.
void mark_standings(FitResult& result) {
  const std::size_t p = result.parameters.size();
  for (const Standing standing :
       {Standing::fixed, Standing::on_bound, Standing::not_identified, Standing::separated}) {
    std::vector<std::string> which;
    for (std::size_t j = 0; j < p; ++j) {
      ParameterResult& parameter = result.parameters[j];
      if (parameter.standing != standing) continue;
      which.push_back(parameter.name);
      parameter.se = parameter.lower = parameter.upper = parameter.sandwich_se = not_a_number;
      if (standing >= Standing::not_identified) parameter.estimate = not_a_number;
      for (std::size_t l = 0; l < p; ++l)
        result.covariance[j * p + l] = result.covariance[l * p + j] = not_a_number;
    }
    if (which.empty() || standing == Standing::fixed) continue;
    result.status = name(standing);
    result.notes.push_back(standing_note(standing, which));
  }
}

// Blocks of rows count as clusters, where the data are compared with the model.
std::vector<std::uint32_t> clusters_of(const FitInputs& inputs, const Inference& inference) {
  if (!inference.cluster.empty()) return inputs.data.groups;
  if (inference.block == 0) return {};
  std::vector<std::uint32_t> blocks(inputs.data.sample.rows);
  for (std::uint32_t row = 0; row < blocks.size(); ++row) blocks[row] = row / inference.block;
  return blocks;
}

}  // namespace

FitResult fit_data(const UserRequest& request, const ModelInfo& model) {
  FitInputs inputs(request, model);
  const Inference& inference = request.inference;
  const FitBudget budget = divide_budget(request, inputs);
  Fitter fitter(budget.fits);
  Estimate found = estimate(fitter, inputs.task);
  const Task& task = found.task;
  const Method method = task.options.method;
  FitResult result{};
  result.status = name(found.attempt.report.status);
  result.discriminator = found.attempt.psi;
  result.method = method;
  result.model = &model;
  if (form_of(method) != Form::density) {
    const bool exact = !task.is_adapted() || found.attempt.findings.exact;
    result.derivatives = exact ? Differentiation::exact : Differentiation::secant;
  }
  if (!task.is_adapted())
    result.features = feature_names(task.problem, method, inputs.column_names);
  result.n = task.n;
  result.m = uses_likelihood(method) ? 0 : task.is_adapted() ? found.attempt.findings.m : task.m;
  result.dropped = inputs.data.dropped;
  result.column_names = inputs.column_names;
  result.heading = heading_of(result, found, request.data.source.file);

  set_intervals(result, inference, inputs, found);
  add_notes(result, found);
  mark_standings(result);
  if (result.converged()) {
    if (inference.bootstrap > 0) {
      use_bootstrap(
          result, inference,
          result.bootstrap.emplace(run_bootstrap(request, inputs, found, budget.bootstrap)));
    } else if (task.has_network()) {
      result.notes.push_back("A network has no sandwich errors. For errors and intervals, add " +
                             spelled("bootstrap", "200") + '.');
    }
  }
  result.clusters = clusters_of(inputs, inference);
  result.seed = task.seed;
  // The task may be run again, so it is pointed at the sample's new place.
  result.sample = std::move(inputs.data.sample);
  found.task.sample = &result.sample;
  if (result.converged()) test_fit(result, fitter, request, found, budget.fits.memory);
  for (ParameterResult& each : result.parameters)
    each.p_value = Interval{each.estimate,
                            {each.lower, each.upper},
                            each.interval_bounds,
                            result.degrees_of_freedom}
                       .p_value(0);
  result.simulator_calls += fitter.simulator_calls();
  return result;
}

FitResult restore_fit(const UserRequest& request, const ModelInfo& model,
                      std::span<const double> estimates) {
  if (estimates.size() < model.parameters.size())
    throw BadInput("the fit has fewer parameters than {}", model.name);
  FitInputs inputs(request, model);
  FitResult result{};
  for (const double estimate : estimates) result.parameters.emplace_back().estimate = estimate;
  result.model = &model;
  result.n = inputs.task.n;
  result.column_names = inputs.column_names;
  result.clusters = clusters_of(inputs, request.inference);
  result.seed = inputs.task.seed;
  result.sample = std::move(inputs.data.sample);
  return result;
}

}  // namespace advest

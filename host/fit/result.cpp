#include "host/fit/result.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/current_context.hpp"
#include "host/base/wording.hpp"
#include "host/fit/intervals.hpp"
#include "host/request/field.hpp"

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
  if (found.task.wants_influences && found.attempt.converged()) {
    const std::size_t count = std::ranges::max(inputs.data.groups) + 1;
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
  std::string unit =
      inference.block > 0 ? fmt::format("blocks of {} rows", inference.block) : "rows";
  if (!inference.cluster.empty()) unit = "the clusters of " + inference.cluster;
  const std::string failures = failure_list(bootstrap.status_counts);
  result.notes.push_back(
      fmt::format("Standard errors and percentile intervals are from {} resamples of {}; {}.",
                  inference.bootstrap, unit,
                  failures.empty() ? "none failed"
                                   : fmt::format("{} failed and are left out ({})",
                                                 inference.bootstrap - converged, failures)));
}

// A parameter that is not freely estimated has no ordinary error. One that is on a bound or not
// identified also sets the status of the whole fit.
void mark_standings(FitResult& result) {
  const std::size_t p = result.parameters.size();
  for (const Standing standing : {Standing::fixed, Standing::on_bound, Standing::not_identified}) {
    std::vector<std::string> which;
    for (std::size_t j = 0; j < p; ++j) {
      ParameterResult& parameter = result.parameters[j];
      if (parameter.standing != standing) continue;
      which.push_back(parameter.name);
      parameter.se = parameter.lower = parameter.upper = parameter.sandwich_se = not_a_number;
      if (standing == Standing::not_identified) parameter.estimate = not_a_number;
      for (std::size_t l = 0; l < p; ++l)
        result.covariance[j * p + l] = result.covariance[l * p + j] = not_a_number;
    }
    if (which.empty() || standing == Standing::fixed) continue;
    result.status = name(standing);
    result.notes.push_back(fmt::format(
        fmt::runtime(standing == Standing::on_bound
                         ? "On a bound, where no ordinary standard error holds: {}. The others' "
                           "errors take that value as known."
                         : "Not identified by these data and features: {}. Hold a parameter with "
                           "{}, or change the model or the features."),
        fmt::join(which, ", "), spelled("fix")));
  }
}

void test_fit(FitResult& result, Fitter& fitter, const Inference& inference,
              const Estimate& found) {
  if (!inference.cluster.empty() || inference.block > 0) {
    result.notes.emplace_back("There is no test of fit, since it would need independent rows.");
    return;
  }
  result.test = fitter.run(found.task.with_goal(Goal::diagnosis, found.attempt.theta)).misfit;
  if (std::isnan(result.test.statistic)) {
    result.notes.emplace_back(
        "There is no test of fit, since the features leave it no degree of freedom.");
    return;
  }
  result.p_value = chi_squared_tail(result.test.statistic, result.test.degrees_of_freedom);
  result.notes.push_back(fmt::format(
      "Test of fit: chi-squared {:.2f} on {} of freedom, p = {:.2g}.{}", result.test.statistic,
      counted(result.test.degrees_of_freedom, "degree"), result.p_value,
      result.p_value < 0.05 ? " The model does not fit, so the estimates depend on the features."
                            : ""));
}

std::string failure_note(const Report& report, const FitResult& result) {
  std::string detail;
  if (report.status == Status::collinear && report.culprit < result.features.size()) {
    detail =
        fmt::format(": {} is a combination of those before it", result.features[report.culprit]);
  } else if (report.status == Status::not_identified) {
    detail = fmt::format(", such as {}", result.parameters[report.culprit].name);
  } else if (report.status == Status::not_finite) {
    detail =
        "; check the model's formula, or give a " + spelled("start") + " at which it is finite";
  }
  return fmt::format("The fit did not converge ({}): {}{}.", name(report.status),
                     advice(report.status), detail);
}

}  // namespace

FitResult fit_data(const UserRequest& request, const ModelInfo& model) {
  FitInputs inputs(request, model);
  const Inference& inference = request.inference;
  const FitBudget budget = divide_budget(request, inputs);
  Fitter fitter(budget.fits);
  const Estimate found = estimate(fitter, inputs.task);
  const Task& task = found.task;
  const Method method = task.options.method;
  FitResult result{};
  result.status = name(found.attempt.report.status);
  result.discriminator = found.attempt.psi;
  result.features = feature_names(task.problem, method, inputs.column_names);
  result.n = task.n;
  result.m = uses_likelihood(method) ? 0 : task.m;
  result.dropped = inputs.data.dropped;
  result.notes = found.notes;
  const std::span<const std::string> columns = inputs.column_names;
  result.heading = fmt::format("{} fitted to {} in {}\n{} rows, {}", model.name,
                               fmt::join(columns.first(model.outcomes), ", "),
                               request.data.source.file, result.n, name(method));
  if (task.has_network()) {
    result.heading += fmt::format(" with {}, mlp {}", name(task.options.divergence),
                                  value_text(task.problem.layers));
  } else if (uses_features(method)) {
    result.heading += fmt::format(" with {}, {} {} features", name(task.options.divergence),
                                  result.features.size(), name(task.problem.features));
  }
  if (result.m > 0)
    result.heading += fmt::format(", lambda {:.6g}",
                                  static_cast<double>(result.m) / static_cast<double>(result.n));
  if (result.dropped > 0)
    result.notes.push_back(
        fmt::format("Left out for a missing value: {}.", counted(result.dropped, "row")));

  set_intervals(result, inference, inputs, found);
  if (!found.attempt.converged())
    result.notes.push_back(failure_note(found.attempt.report, result));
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
    test_fit(result, fitter, inference, found);
  }
  result.model = &model;
  result.sample = std::move(inputs.data.sample);
  result.column_names = inputs.column_names;
  result.seed = task.seed;
  return result;
}

}  // namespace advest

// Reads and checks the data and latents that a request to fit names.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/wording.hpp"
#include "host/data/model_data.hpp"
#include "host/fit/result.hpp"

namespace advest {
namespace {

// An option that would be ignored in silence is more likely a mistake.
void refuse_idle_options(const UserRequest& request) {
  const Estimator& estimator = request.estimator;
  const Inference& inference = request.inference;
  const auto needs = [](std::string_view option, std::string_view other, std::string_view value) {
    return BadOption(option, "needs " + spelled(other, value));
  };
  if (is_adaptive(estimator.method) && asks_for_the_paper(request)) {
    throw BadOption("method", fmt::format("{} takes no polynomial, network, divergence, "
                                          "scheme, solver, path or latents; use {} for those",
                                          name(estimator.method), spelled("method", "age")));
  }
  if (!is_adaptive(estimator.method)) {
    if (estimator.derivatives == Differentiation::secant)
      throw needs("derivatives", "method", "adapted");
    if (!request.data.unobserved.empty()) throw needs("unobserved", "method", "adapted");
    if (!request.data.weights.empty()) throw needs("weights", "method", "adapted");
  }
  if (estimator.layers && estimator.features != name(Features::mlp))
    throw needs("layers", "features", name(Features::mlp));
  if (!estimator.pilot.empty() && !uses_pilot(estimator.method))
    throw BadOption("pilot", "only local-gan and one-step have a pilot");
  if (!estimator.latents.empty() && uses_likelihood(estimator.method))
    throw BadOption("latents", fmt::format("{} has none", name(estimator.method)));
  if (!estimator.second_latents.empty()) {
    if (estimator.latents.empty()) throw needs("second_latents", "latents", "");
    if (estimator.scheme != Scheme::two_sample || estimator.method == Method::nce)
      throw needs("second_latents", "scheme", name(Scheme::two_sample));
  }
  if (inference.block > 0 && inference.bootstrap == 0) throw needs("block", "bootstrap", "");
  if (inference.block > 0 && !inference.cluster.empty())
    throw BadOption("block", "cannot be used with " + spelled("cluster"));
}

void refuse_for_series(const UserRequest& request) {
  if (request.data.drop_missing)
    throw BadOption("drop_missing", "a series cannot leave out a period; fit an unbroken stretch");
  if (!request.inference.cluster.empty())
    throw BadOption("cluster", "a series is one path, whose errors allow for dependence already");
  if (!request.data.weights.empty() || !request.data.frequencies.empty()) {
    throw BadOption(request.data.weights.empty() ? "frequencies" : "weights",
                    "a series is one path, in which every period counts once");
  }
  if (request.inference.block > 0)
    throw BadOption("block", "the bootstrap of a series simulates from the fitted model");
}

void check_data(const FitInputs& inputs, const UserRequest& request) {
  const RealSample& sample = inputs.data.sample;
  const std::string& source = request.data.source.file;
  const ProblemInfo problem = without_network(inputs.task.problem);
  const std::size_t p = inputs.task.free_parameters().size();
  const bool adapted = inputs.task.is_adapted();
  const std::size_t unknowns = adapted ? p + 1
                                       : std::max(problem.feature_count(Method::age),
                                                  problem.model->density_parameters.size() + 1);
  // More rows would not cure too many features, which the validator reports.
  if (sample.rows < 3 * unknowns && unknowns <= feature_count_max) {
    throw BadInput("{} has too few rows: {}, where a fit of {} needs at least {}", source,
                   sample.rows, adapted ? counted(p, "parameter") : counted(unknowns, "feature"),
                   3 * unknowns);
  }
  for (std::size_t c = 0; c < sample.columns(); ++c) {
    const std::span<const double> column = sample.column(c);
    const auto observed = std::ranges::find_if(column, [](double y) { return !std::isnan(y); });
    const double first = observed == column.end() ? not_a_number : *observed;
    if (std::ranges::any_of(column, [&](double y) { return std::islessgreater(y, first); }))
      continue;
    throw BadInput("{}: column {:?} is constant ({} in every row){}", source,
                   inputs.column_names[c], first,
                   c < problem.model->outcomes ? "" : "; give the model an intercept in its place");
  }
  const Inference& inference = request.inference;
  if (!inference.cluster.empty() && std::ranges::max(inputs.data.groups) < 4)
    throw BadOption("cluster",
                    fmt::format("{:?} has fewer than 5 distinct values", inference.cluster));
  if (inference.block > sample.rows / 4)
    throw BadOption("block", fmt::format("must be at most a quarter of the {} rows", sample.rows));
}

RealSample read_latents(std::string_view option, const DataSource& source, std::size_t count) {
  const std::unique_ptr<DataReader> reader = open_data(source);
  if (reader->numeric_columns().size() == count)
    return reader->read({reader->numeric_columns()}).sample;
  throw BadOption(option, fmt::format("{} has {} columns of numbers, but {} latents are needed",
                                      source.file, reader->numeric_columns().size(), count));
}

void use_given_latents(FitInputs& inputs, const Estimator& estimator) {
  Task& task = inputs.task;
  const std::size_t count = task.problem.latents(task.options.method);
  inputs.z = read_latents("latents", estimator.latents, count);
  const auto rows = static_cast<std::uint32_t>(inputs.z.rows);
  if (estimator.lambda && task.m != rows) {
    throw BadOption("lambda", fmt::format("the latents have {} rows, so lambda is {}", rows,
                                          static_cast<double>(rows) / task.n));
  }
  if (!estimator.second_latents.empty()) {
    inputs.z2 = read_latents("second_latents", estimator.second_latents, count);
    if (inputs.z2.rows != rows)
      throw BadOption("second_latents", "must have as many rows as " + spelled("latents"));
  }
  task.m = rows;
  task.z = inputs.z.values;
  task.z2 = inputs.z2.values;
}

// A single fit can afford more and better draws than a study, so that its seed hardly matters.
void improve_draws(Task& task, const Estimator& estimator) {
  if (uses_likelihood(estimator.method) || !estimator.latents.empty()) return;
  task.options.draws = estimator.draws.value_or(Draws::stratified);
  if (task.pilot) task.pilot->options.draws = task.options.draws;
  const bool few_passes =
      task.options.solver == Algorithm::newton && estimator.method != Method::nce;
  if (estimator.lambda || task.is_adapted() || !few_passes) return;
  task.m = std::max(task.m, task.n * std::min(100U, 65'536 / task.n));
}

// The engine wants each cluster's rows side by side.
void sort_by_cluster(Selected& data) {
  std::vector<std::uint32_t> order(data.sample.rows);
  std::iota(order.begin(), order.end(), 0U);
  std::ranges::sort(order, {}, [&](std::uint32_t row) { return std::pair(data.groups[row], row); });
  std::vector<double> sorted(order.size());
  const auto reorder = [&](double* values) {
    std::ranges::transform(order, sorted.begin(), [&](std::uint32_t row) { return values[row]; });
    std::ranges::copy(sorted, values);
  };
  for (std::size_t c = 0; c < data.sample.columns(); ++c)
    reorder(&data.sample.values[c * order.size()]);
  if (!data.sample.weights.empty()) reorder(data.sample.weights.data());
  std::ranges::sort(data.groups);
}

}  // namespace

FitInputs::FitInputs(const UserRequest& request, const ModelInfo& model) {
  const Estimator& estimator = request.estimator;
  refuse_idle_options(request);
  if (model.series) refuse_for_series(request);
  const bool allows_gaps = is_adaptive(estimator.method) && !model.series &&
                           features_of(estimator, model.own_features) != Features::own;
  ModelData read = read_model_data(request.data, model, request.inference.cluster, allows_gaps);
  column_names = std::move(read.column_names);
  data = std::move(read.selected);
  const auto n = static_cast<std::uint32_t>(data.sample.rows);
  task = {specify(request, model, data.sample, n), &data.sample, estimator.seed};
  task.weighted = !data.sample.weights.empty();
  task.gaps = data.gaps;
  improve_draws(task, estimator);
  const bool clustered = !request.inference.cluster.empty();
  task.wants_influences = clustered && !task.has_network() && !task.is_adapted();
  if (clustered && task.is_adapted()) {
    sort_by_cluster(data);
    task.clusters = data.groups;
  }
  check_data(*this, request);
  if (!estimator.latents.empty()) use_given_latents(*this, estimator);
  try {
    require_valid(task);
    // A method with a density relies on features for its start, its checks and its test of fit.
    if (form_of(estimator.method) != Form::features)
      require_valid(task.with_goal(Goal::estimate, {}));
  } catch (const BadOption& error) {
    if (error.option != "lambda" || estimator.latents.empty()) throw;
    throw BadOption("latents", error.reason);  // Their number of rows is what sets lambda.
  }
}

}  // namespace advest

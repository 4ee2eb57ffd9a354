// Reads and checks the data and latents that a request to fit names.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/data/model_data.hpp"
#include "host/fit/result.hpp"

namespace advest {
namespace {

// An option that would be ignored in silence is more likely a mistake.
void refuse_idle_options(const Estimator& estimator, const Inference& inference) {
  const auto needs = [](std::string_view option, std::string_view other, std::string_view value) {
    return BadOption(option, "needs " + spelled(other, value));
  };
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

void check_data(const FitInputs& inputs, const UserRequest& request) {
  const RealSample& sample = inputs.data.sample;
  const std::string& source = request.data.source.file;
  const ProblemInfo problem = without_network(inputs.task.problem);
  const std::size_t unknowns =
      std::max(problem.feature_count(Method::age), problem.model->density_parameters.size() + 1);
  // More rows would not cure too many features, which the validator reports.
  if (sample.rows < 3 * unknowns && unknowns <= feature_count_max) {
    throw BadInput("{} has too few rows: {}, where {} features need at least {}", source,
                   sample.rows, unknowns, 3 * unknowns);
  }
  for (std::size_t c = 0; c < sample.columns(); ++c) {
    // Unlike minmax, fmin and fmax pass over the NaN of an outcome that was not observed.
    double low = not_a_number;
    double high = not_a_number;
    for (const double value : sample.column(c)) {
      low = std::fmin(low, value);
      high = std::fmax(high, value);
    }
    if (low < high) continue;
    throw BadInput("{}: column {:?} is constant ({} in every row){}", source,
                   inputs.column_names[c], low,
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

}  // namespace

FitInputs::FitInputs(const UserRequest& request, const ModelInfo& model) {
  const Estimator& estimator = request.estimator;
  refuse_idle_options(estimator, request.inference);
  ModelData read = read_model_data(request.data, model, request.inference.cluster);
  column_names = std::move(read.column_names);
  data = std::move(read.selected);
  const auto n = static_cast<std::uint32_t>(data.sample.rows);
  task = {specify(request, model, data.sample, n), &data.sample, estimator.seed};
  task.wants_influences = !request.inference.cluster.empty() && !task.has_network();
  check_data(*this, request);
  if (!estimator.latents.empty()) use_given_latents(*this, estimator);
  try {
    require_valid(task);
    // Every method relies on features for its start, its checks and its test of fit.
    if (!uses_features(estimator.method)) require_valid(task.with_goal(Goal::estimate, {}));
  } catch (const BadOption& error) {
    if (error.option != "lambda" || estimator.latents.empty()) throw;
    throw BadOption("latents", error.reason);  // Their number of rows is what sets lambda.
  }
}

}  // namespace advest

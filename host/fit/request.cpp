#include "host/fit/request.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/csv.hpp"
#include "host/base/spelling.hpp"
#include "host/model/loader.hpp"
#include "host/study/requirements.hpp"
#include "host/study/study.hpp"

namespace advest {
namespace {

std::size_t position_among(std::string_view option, std::string_view typed,
                           std::span<const std::string_view> known) {
  if (const auto index = find_spelling(typed, known)) return *index;
  throw BadInput("{}: {}", option, not_one_of(fmt::format("{:?}", typed), typed, known));
}

template <class Enumeration>
Enumeration named_choice(std::string_view option, std::string_view typed,
                         std::size_t count = names(Enumeration{}).size()) {
  constexpr auto known = names(Enumeration{});
  return static_cast<Enumeration>(position_among(option, typed, std::span(known).first(count)));
}

std::vector<std::string> headings_for(std::string_view option,
                                      const std::vector<std::string>& given,
                                      std::span<const std::string_view> own, std::size_t count) {
  if (given.empty()) return {own.begin(), own.end()};
  if (given.size() == count) return given;
  throw BadInput("{}: the model takes {}, but {} named", option, count,
                 given.size() == 1 ? "1 is" : fmt::format("{} are", given.size()));
}

// An array's columns are called 0, 1 and so on.
bool is_array_for(const ModelInfo& model, const Data& data) {
  for (std::size_t c = 0; c < data.headings().size(); ++c) {
    if (data.headings()[c] != std::to_string(c)) return false;
  }
  return data.headings().size() == model.columns();
}

void read_data(FitInputs& inputs, const FitRequest& request, const ModelInfo& model, Data* data) {
  const auto outcomes =
      headings_for("--outcome", request.outcomes, model.outcome_names, model.outcomes);
  const auto covariates =
      headings_for("--covariates", request.covariates, model.covariate_names, model.covariates);
  std::vector<std::string> wanted = outcomes;
  wanted.insert(wanted.end(), covariates.begin(), covariates.end());
  const bool by_position = data != nullptr && is_array_for(model, *data) &&
                           request.outcomes.empty() && request.covariates.empty();
  if (by_position) wanted = data->headings();
  const std::unique_ptr<Data> file = data == nullptr ? open_data(request.data, wanted) : nullptr;
  if (data == nullptr) data = file.get();

  Selection selection{
      data->find_all(wanted), {}, request.drop_missing, "; --drop-missing leaves out such rows"};
  if (!request.cluster.empty()) selection.groups = data->find(request.cluster);
  if (outcomes.empty() && !by_position) {
    std::vector<std::size_t> spare = data->numeric_columns();
    std::erase_if(spare, [&](std::size_t c) {
      return c == selection.groups || std::ranges::count(selection.numbers, c) > 0;
    });
    if (spare.size() != model.outcomes) {
      throw BadInput("{}: say with --outcome which {} to fit; the columns are {:.400}",
                     data->name(),
                     model.outcomes == 1 ? "column" : fmt::format("{} columns", model.outcomes),
                     fmt::format("{}", data->headings()));
    }
    selection.numbers.insert(selection.numbers.begin(), spare.begin(), spare.end());
  }
  for (const std::size_t c : selection.numbers) {
    if (std::ranges::count(selection.numbers, c) > 1)
      throw BadInput("the column {:?} is used twice", data->headings()[c]);
    inputs.column_names.push_back(data->headings()[c]);
  }
  inputs.data_name = data->name();
  inputs.data = data->read(selection);
}

void check_data(const FitInputs& inputs, const FitRequest& request) {
  const RealSample& sample = inputs.data.sample;
  const ProblemInfo problem = without_network(inputs.task.problem);
  const std::size_t unknowns =
      std::max(problem.feature_count(Method::age), problem.model->density_parameters.size() + 1);
  if (sample.rows < 3 * unknowns) {
    throw BadInput("{} has too few rows: {}, where {} features need at least {}", inputs.data_name,
                   sample.rows, unknowns, 3 * unknowns);
  }
  for (std::size_t c = 0; c < sample.columns(); ++c) {
    const auto [low, high] = std::ranges::minmax(sample.column(c));
    if (low < high) continue;
    throw BadInput("{}: column {:?} is constant ({} in every row){}", inputs.data_name,
                   inputs.column_names[c], low,
                   c < problem.model->outcomes ? "" : "; give the model an intercept in its place");
  }
  if (!request.cluster.empty() && std::ranges::max(inputs.data.groups) < 4) {
    throw BadInput("--cluster: {:?} has fewer than 5 distinct values", request.cluster);
  }
  if (request.block > sample.rows / 4)
    throw BadInput("--block: must be at most a quarter of the {} rows", sample.rows);
}

Options adversarial_options(const FitRequest& request, const ProblemInfo& problem, Method method) {
  const Options options{.method = method,
                        .divergence = named_choice<Divergence>("--divergence", request.divergence),
                        .scheme = named_choice<Scheme>("--scheme", request.scheme),
                        .solver = same_spelling(request.solver, automatic)
                                      ? default_solver(problem, method)
                                      : named_choice<Algorithm>("--solver", request.solver),
                        .steps = request.steps,
                        .rate = request.rate,
                        .updates = request.updates,
                        .discriminator_rate = request.discriminator_rate};
  if (const auto fault = solver_fault(problem, options)) throw BadInput("--solver: {}", *fault);
  return options;
}

void read_start(Task& task, const FitRequest& request) {
  const std::span<const Parameter> parameters = task.problem.parameters(task.options.method);
  task.start = read_assignments("--start", request.start, parameters);
  const bool pilot_given = !request.pilot.empty() && !same_spelling(request.pilot.front(), "age");
  if (pilot_given && !uses_pilot(task.options.method))
    throw BadInput("--pilot: only local-gan and one-step have a pilot");
  if (pilot_given) task.start = read_assignments("--pilot", request.pilot, parameters);
  const std::vector<double> fixed = read_assignments("--fix", request.fix, parameters);
  for (std::size_t j = 0; j < fixed.size(); ++j) {
    if (!std::isnan(fixed[j])) {
      task.start[j] = fixed[j];
      task.held |= std::uint64_t{1} << j;
    }
    if (pilot_given && std::isnan(task.start[j]))
      throw BadInput("--pilot: needs a value for {}", parameters[j].name);
  }
  if (std::cmp_equal(std::popcount(task.held), parameters.size()))
    throw BadInput("--fix: leaves no parameter to estimate");
}

RealSample read_latents(std::string_view option, const std::string& path, std::size_t count) {
  const std::unique_ptr<Data> file = open_data(path);
  if (file->numeric_columns().size() != count) {
    throw BadInput("{}: {} has {} columns of numbers, but {} latents are needed", option, path,
                   file->numeric_columns().size(), count);
  }
  return file->read({file->numeric_columns()}).sample;
}

void choose_latents(FitInputs& inputs, const FitRequest& request) {
  Task& task = inputs.task;
  const auto n = static_cast<double>(inputs.data.sample.rows);
  double m = std::round(request.lambda.value_or(10) * n);
  const bool two_sample = task.options.scheme == Scheme::two_sample ||
                          inputs.pilot_options.scheme == Scheme::two_sample;
  if (!request.second_latents.empty() && !two_sample)
    throw BadInput("--second-latents: needs --scheme two-sample");
  if (!request.latents.empty()) {
    if (uses_likelihood(task.options.method))
      throw BadInput("--latents: {} has none", name(task.options.method));
    const std::size_t count = task.problem.latents(task.options.method);
    inputs.z = read_latents("--latents", request.latents, count);
    if (request.lambda && m != static_cast<double>(inputs.z.rows)) {
      throw BadInput("--lambda: {} has {} rows, so lambda is {}", request.latents, inputs.z.rows,
                     static_cast<double>(inputs.z.rows) / n);
    }
    m = static_cast<double>(inputs.z.rows);
    if (!request.second_latents.empty()) {
      inputs.z2 = read_latents("--second-latents", request.second_latents, count);
      if (inputs.z2.rows != inputs.z.rows)
        throw BadInput("--second-latents: must have as many rows as --latents");
    }
  }
  if (const auto fault = size_fault(without_network(task.problem), n, m))
    throw BadInput("{}: {}", request.latents.empty() ? "--lambda" : "--latents", *fault);
  task.m = static_cast<std::uint32_t>(m);
  task.z = inputs.z.values;
  task.z2 = inputs.z2.values;
}

}  // namespace

const ModelInfo& model_from_option(const std::string& model, const std::string& features,
                                   const Resources& resources) {
  std::string chosen = model;
  if (!names_header(model)) chosen = model_names()[position_among("--model", model, model_names())];
  return load_model({.model = chosen,
                     .features = names_header(features) ? features : "",
                     .instruction_set = resources.widest()});
}

std::vector<double> read_assignments(std::string_view option, const Assignments& items,
                                     std::span<const Parameter> parameters) {
  std::vector<std::string_view> known;
  for (const Parameter& parameter : parameters) known.push_back(parameter.name);
  std::vector<double> values(known.size(), not_a_number);
  for (std::string item : items) {
    std::erase(item, ' ');
    const std::size_t sign = item.find('=');
    const Reading value = read_number(sign == std::string::npos ? "" : item.substr(sign + 1));
    if (!value.is_number())
      throw BadInput("{}: {:?} must be a name and a number, such as {}=0.5", option, item,
                     known.front());
    const std::size_t j = position_among(option, item.substr(0, sign), known);
    if (!std::isnan(values[j])) throw BadInput("{}: {} is given twice", option, known[j]);
    if (const auto fault = bound_fault(parameters[j], value.value))
      throw BadInput("{}: {} {}", option, known[j], *fault);
    values[j] = value.value;
  }
  return values;
}

FitInputs::FitInputs(const FitRequest& request, Data* in_memory) {
  const auto method = named_choice<Method>("--method", request.method);
  const auto noise = named_choice<Latent>("--noise", request.noise, noise_family_count);
  task.single = named_choice<Precision>("--precision", request.precision) == Precision::single;
  task.seed = request.seed;
  const bool own = request.features.empty() || names_header(request.features);
  const auto features =
      own ? Features::own : named_choice<Features>("--features", request.features);

  const ModelInfo& model = model_from_option(request.model, request.features, request.resources);
  if (const auto fault = method_fault(model, method)) throw BadInput("--method: {}", *fault);
  task.problem = {&model, request.features.empty() && model.own_features == 0 ? Features::soft_steps
                                                                              : features};
  if (!request.layers.empty()) {
    if (features != Features::mlp) throw BadInput("--layers: needs --features mlp");
    if (const auto fault = read_layers(request.layers, task.problem.layers))
      throw BadInput("--layers: {}", *fault);
  }
  task.options = adversarial_options(request, task.problem, method);
  if (form_of(method) == Form::density) {
    task.options = {.method = method, .loss = named_choice<NceLoss>("--loss", request.loss)};
  }
  if (uses_pilot(method)) pilot_options = adversarial_options(request, task.problem, Method::age);
  task.wants_influences = !request.cluster.empty() && !task.problem.has_network(method);
  read_start(task, request);
  read_data(*this, request, model, in_memory);
  task.sample = &data.sample;
  task.problem.steps = choose_steps(model, data.sample.values, data.sample.rows);
  const std::size_t free = model.parameters.size() -
                           std::min<std::size_t>(std::popcount(task.held), model.parameters.size());
  if (const auto fault = features_fault(task.problem, free))
    throw BadInput("--features: {}", *fault);
  check_data(*this, request);
  choose_latents(*this, request);
  if (method == Method::nce) {
    const auto given = read_assignments("--noise-parameters", request.noise_parameters,
                                        find_model(name(noise))->parameters);
    task.options.noise = matched_noise(noise, spread_of(data.sample.column(0)), given[0], given[1]);
  }
}

}  // namespace advest

#include "host/request/specification.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/base/bad_input.hpp"
#include "host/base/spelling.hpp"
#include "host/base/wording.hpp"
#include "kernels/validate.hpp"

namespace advest {
namespace {

ProblemInfo problem_of(const Estimator& estimator, const ModelInfo& model, const RealSample& sample,
                       std::uint32_t n) {
  ProblemInfo problem{.model = &model,
                      .features = features_of(estimator, model.own_features),
                      .layers = estimator.layers.value_or(Layers{})};
  if (problem.plan().by_quantiles() && !is_adaptive(estimator.method))
    problem.steps = choose_steps(model, sample.values, n);
  return problem;
}

// By default, the noise has the mean and the standard deviation of the data.
Noise noise_of(const Estimator& estimator, Spread data) {
  // Those of the normal, Laplace and logistic distributions at scale 1.
  constexpr std::array standard_sd{1.0, std::numbers::sqrt2,
                                   std::numbers::pi / std::numbers::sqrt3};
  const double scale = data.sd / standard_sd.at(static_cast<std::size_t>(estimator.noise));
  const std::vector<double> given = some_values("noise_parameters", estimator.noise_parameters,
                                                find_model(name(estimator.noise))->parameters);
  return {estimator.noise, std::isnan(given[0]) ? data.centre : given[0],
          std::isnan(given[1]) ? scale : given[1]};
}

// Only the options that `method` has are passed on.
Options solver_options(const UserRequest& request, const ProblemInfo& problem, Method method) {
  const Estimator& estimator = request.estimator;
  Options options{.method = method, .estimand = request.estimand, .loss = estimator.loss};
  if (!uses_likelihood(method)) options.draws = estimator.draws;
  if (is_adaptive(method)) {
    options.derivatives = estimator.derivatives;
    return options;
  }
  if (uses_features(method)) options.divergence = estimator.divergence.value_or(options.divergence);
  if (form_of(method) == Form::density || request.estimand == Estimand::discriminator)
    return options;
  options.scheme = estimator.scheme.value_or(options.scheme);
  options.solver =
      estimator.solver.value_or(problem.has_network(method) ? Algorithm::adam : Algorithm::newton);
  options.steps = estimator.steps.value_or(options.steps);
  options.rate = estimator.rate;
  options.updates = estimator.updates.value_or(options.updates);
  options.discriminator_rate = estimator.discriminator_rate.value_or(options.discriminator_rate);
  return options;
}

// The validator's messages are constants, so we add the figures that bear on them.
std::string figures_for(std::string_view option, const Batch<double>& batch) {
  const ModelInfo& model = *batch.problem.model;
  const Method method = batch.options.method;
  if (option == "method" || option == "estimate") {
    return fmt::format(" (the method is {}, and the density of {} is {})", name(method), model.name,
                       name(model.density));
  }
  if (option == "layers")
    return fmt::format(" ({} has {} to estimate)", model.name, batch.free_count());
  if (option != "features" && option != "n" && option != "lambda") return "";
  if (is_adaptive(method)) {
    return fmt::format(" ({} has {} to estimate and {} of its own, and n is {})", model.name,
                       counted(batch.free_count(), "parameter"),
                       counted(model.own_features, "feature"), batch.n);
  }
  return fmt::format(" ({} has {} to estimate and {}, counting the constant, and n is {})",
                     model.name, counted(batch.free_count(), "parameter"),
                     counted(batch.feature_count(), "feature"), batch.n);
}

}  // namespace

std::vector<std::size_t> Specification::free_parameters() const {
  std::vector<std::size_t> positions;
  for (std::size_t j = 0; j < parameters().size(); ++j) {
    if (!is_held(j)) positions.push_back(j);
  }
  return positions;
}

Specification specify(const UserRequest& request, const ModelInfo& model, const RealSample& sample,
                      std::uint32_t n) {
  const Estimator& estimator = request.estimator;
  Specification fit{.problem = problem_of(estimator, model, sample, n),
                    .n = n,
                    .path = estimator.path,
                    .precision = estimator.precision};
  fit.options = solver_options(request, fit.problem, estimator.method);
  if (estimator.method == Method::nce)
    fit.options.noise = noise_of(estimator, spread_of(sample.column(0)));
  // An m that is too large stays too large, for the validator to refuse.
  const double m = std::round(estimator.lambda.value_or(default_lambda) * n);
  const bool chooses =
      is_adaptive(estimator.method) && (!estimator.lambda || estimator.draws == Draws::quadrature);
  fit.m = chooses ? 0 : static_cast<std::uint32_t>(std::clamp(m, 1.0, m_max + 1.0));

  const bool pilot_given = uses_pilot(estimator.method) && !estimator.pilot.empty();
  fit.start = some_values(pilot_given ? "pilot" : "start",
                          pilot_given ? estimator.pilot : estimator.start, fit.parameters());
  const std::vector<double> fixed = some_values("fix", estimator.fix, fit.parameters());
  for (std::size_t j = 0; j < fixed.size(); ++j) {
    if (!std::isnan(fixed[j])) {
      fit.start[j] = fixed[j];
      fit.held |= std::uint64_t{1} << j;
    }
    if (pilot_given && std::isnan(fit.start[j]))
      throw BadOption("pilot", fmt::format("needs a value for {}", fit.parameters()[j].name));
  }
  if (uses_pilot(estimator.method) && !pilot_given)
    fit.pilot = {solver_options(request, fit.problem, Method::age), std::exchange(fit.start, {})};
  return fit;
}

void require_valid(const Specification& fit) {
  for (const bool of_pilot : {false, true}) {
    const Batch<double> batch = fit.batch<double>(of_pilot);
    if (const Error error = validate_estimator(as_used(batch)))
      throw BadOption(error.option, error.message + figures_for(error.option, batch));
  }
}

std::vector<double> some_values(std::string_view option, const NamedValues& given,
                                std::span<const Parameter> parameters) {
  const TextList known = names_of(parameters);
  std::vector<double> values(known.size(), not_a_number);
  for (const auto& [typed, value] : given) {
    const auto j = find_spelling(typed, known);
    if (!j) throw BadOption(option, not_one_of(typed, known));
    const Parameter& parameter = parameters[*j];
    if (!std::isnan(values[*j])) throw BadOption(option, "is given twice", parameter.name);
    if (!parameter.admits(value)) {
      throw BadOption(option,
                      fmt::format("must lie strictly between {} and {}, not {}", parameter.lower,
                                  parameter.upper, value),
                      parameter.name);
    }
    values[*j] = value;
  }
  return values;
}

std::vector<double> all_values(std::string_view option, const NamedValues& given,
                               const ModelInfo& model) {
  std::vector<double> values = some_values(option, given, model.parameters);
  for (std::size_t j = 0; j < values.size(); ++j) {
    if (!std::isnan(values[j])) continue;
    throw BadOption(option,
                    fmt::format("{} needs a value for {}", model.name, model.parameters[j].name));
  }
  return values;
}

ProblemInfo without_network(ProblemInfo problem) {
  if (problem.features != Features::mlp) return problem;
  problem.features = problem.model->own_features > 0 ? Features::own : Features::soft_steps;
  if (problem.feature_count(Method::age) > feature_count_max) problem.features = Features::linear;
  return problem;
}

Spread spread_of(std::span<const double> values) {
  const auto size = static_cast<double>(values.size());
  const double centre = std::accumulate(values.begin(), values.end(), 0.0) / size;
  const auto add_square = [&](double sum, double x) { return sum + (x - centre) * (x - centre); };
  return {centre, std::sqrt(std::accumulate(values.begin(), values.end(), 0.0, add_square) / size)};
}

}  // namespace advest

#include "validate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "entries.hpp"

namespace advest {
namespace {

// That something holds, and what to say if it does not.
struct Rule {
  bool holds;
  const char* message;
  const char* option = "";
};

// The first rule that is broken. Every condition has been evaluated, so none may rely on another.
Error require(std::initializer_list<Rule> rules) {
  for (const Rule& rule : rules) {
    if (!rule.holds) return {ErrorCode::invalid_argument, rule.message, rule.option};
  }
  return {};
}

template <class... Enumerations>
bool named(Enumerations... values) {
  return ((static_cast<std::size_t>(values) < names(values).size()) && ...);
}

template <class T>
bool holds(std::span<T> buffer, std::size_t size) {
  return buffer.size() == size && (size == 0 || buffer.data() != nullptr);
}

template <class T>
bool empty_or_holds(std::span<T> buffer, std::size_t size) {
  return buffer.empty() || holds(buffer, size);
}

Error validate_options(const Options& options) {
  const Parameter above_zero = positive("");
  return require(
      {{named(options.method, options.divergence, options.scheme, options.solver, options.estimand,
              options.loss, options.noise.latent, options.goal, options.derivatives,
              options.draws.value_or(Draws{})),
        "an option is not one of its enumeration's values"},
       {options.method != Method::automatic, "a batch must name its method", "method"},
       {options.steps <= steps_max, "steps must be at most 1,000,000", "steps"},
       {above_zero.admits(options.step_rate()), "rate must be positive", "rate"},
       {options.updates > 0 && options.updates <= updates_max, "updates must be from 1 to 1,000",
        "updates"},
       {above_zero.admits(options.discriminator_rate), "discriminator_rate must be positive",
        "discriminator_rate"},
       {options.noise.latent < Latent::uniform, "the noise must be normal, laplace or logistic",
        "noise"},
       {std::isfinite(options.noise.location) && above_zero.admits(options.noise.scale),
        "the noise needs a finite location and a positive scale; give both if the data have none",
        "noise_parameters"}});
}

Error validate_whole_samples(const ModelInfo& model, const Options& options) {
  const bool black_box = model.route == Route::black_box;
  const bool adapted = is_adaptive(options.method);
  return require({{adapted || !model.series, "only adapted and smm fit a series", "method"},
                  {adapted || !black_box,
                   "only adapted and smm fit a black box, which has no derivatives", "method"},
                  {options.derivatives != Differentiation::exact || !(black_box || model.series),
                   "a black box or a series has only secants", "derivatives"},
                  {!model.series || model.outcomes * model.columns() <= 80,
                   "in a series, the outcomes times all the columns may be at most 80", "model"}});
}

// A graph's derivatives are left out if they would be too large.
Error validate_derivatives(const ModelInfo& model, const Options& options) {
  const int order_max = model.entries->order_max;
  return require(
      {{order_max == 2 || is_adaptive(options.method),
        "the model's graph is too large for the second derivatives that this method needs; use "
        "adapted",
        "method"},
       {order_max > 0 || options.derivatives != Differentiation::exact,
        "the model's graph is too large for exact derivatives; use secant", "derivatives"}});
}

Error validate_quadrature(const ModelInfo& model, const Options& options) {
  if (!options.by_quadrature()) return {};
  return require({{model.latents.size() == 1 && model.covariates == 0 && !model.series,
                   "quadrature needs one latent, no covariates and independent rows", "draws"}});
}

Error validate_method(const ModelInfo& model, const Options& options) {
  if (const Error error = validate_whole_samples(model, options)) return error;
  if (const Error error = validate_derivatives(model, options)) return error;
  if (const Error error = validate_quadrature(model, options)) return error;
  const bool features = uses_features(options.method);
  const bool generator = options.estimand == Estimand::generator;
  const bool estimates = options.goal == Goal::estimate;
  const bool adapted = is_adaptive(options.method);
  const bool trains =
      generator && estimates && form_of(options.method) != Form::density && !adapted;
  return require(
      {{generator || features, "only age and fgan estimate a discriminator", "estimate"},
       {features || adapted || model.density != Density::none,
        "this method needs a log density with a smooth score; use adapted, age or fgan", "method"},
       {features || adapted || options.method == Method::nce ||
            model.density == Density::normalised,
        "this method needs a normalised density; use nce", "method"},
       {estimates || (features && generator),
        "only age and fgan can approach or diagnose, with the generator as their estimand"},
       {trains || (options.scheme == Scheme::one_sample && options.solver == Algorithm::newton),
        "two-sample, descent and adam apply only where a generator is trained"}});
}

Error validate_features(const ProblemInfo& problem, const Options& options) {
  const Steps& steps = problem.steps;
  const bool own = form_of(options.method) == Form::features && problem.features == Features::own;
  return require(
      {{named(problem.features), "features is not one of its enumeration's values"},
       {steps.count != 1 && steps.count <= step_count_max && steps.crossed <= 3,
        "steps.count must be 0 or from 2 to 100, and steps.crossed at most 3"},
       {!own || problem.model->own_features > 0, "the model has no features of its own",
        "features"},
       {!is_adaptive(options.method) || own || problem.features == Features::soft_steps,
        "adapted takes soft-steps or the model's own features; use age for these", "features"},
       {!problem.has_network(options.method) || options.solver == Algorithm::adam,
        "mlp is not linear in its weights, so it needs the solver adam", "solver"},
       {problem.layers.count() > 0 && std::ranges::max(problem.layers.widths) <= Layers::width_max,
        "a network needs a hidden layer, and each may have at most 128 units", "layers"}});
}

Error validate_replications(std::uint32_t first, std::uint32_t count) {
  return require({{std::uint64_t{first} + count <= replications_max,
                   "first_replication + count must be at most 1,000,000,000"}});
}

template <class Real>
Error validate_start(const Batch<Real>& batch) {
  const std::span<const Parameter> parameters = batch.problem.parameters(batch.options.method);
  if (!empty_or_holds(batch.start, parameters.size()))
    return require({{false, "start must be empty or hold a value for each parameter"}});
  std::uint64_t given = 0;
  for (std::size_t j = 0; j < batch.start.size(); ++j) {
    if (std::isnan(batch.start[j])) continue;
    if (!parameters[j].admits(batch.start[j]))
      return require({{false, "start is outside a parameter's bounds", "start"}});
    given |= std::uint64_t{1} << j;
  }
  const bool complete = std::cmp_equal(std::popcount(given), parameters.size());
  return require(
      {{complete || batch.options.estimand == Estimand::generator,
        "start must hold every parameter's value, to estimate the discriminator there"},
       {(batch.held & ~given) == 0, "start must give a value for each parameter that is held"},
       {empty_or_holds(batch.pilots, batch.count * parameters.size()),
        "pilots must be empty or hold a value for each fit and parameter"},
       {complete || !batch.pilots.empty() || !uses_pilot(batch.options.method),
        "this method needs pilots, or else start must hold every parameter's value"}});
}

template <class Real>
Error validate_results(const Batch<Real>& batch, const Results& results) {
  const std::size_t count = batch.count;
  const std::size_t p = batch.free_count();
  const std::size_t e = batch.estimate_count();
  const bool estimating = batch.options.goal == Goal::estimate;
  const bool adapted = is_adaptive(batch.options.method);
  const std::size_t adapted_count = adapted ? count : 0;
  const bool influenced = estimating && !adapted && batch.options.estimand == Estimand::generator &&
                          batch.path == Path::wide &&
                          !batch.problem.has_network(batch.options.method);
  return require(
      {{holds(results.reports, count), "reports must hold count values"},
       {holds(results.estimates, count * e) && holds(results.standard_errors, count * e),
        "estimates and standard_errors must each hold count * estimate_count values"},
       {empty_or_holds(results.covariances, count * e * e),
        "covariances must be empty or hold count * estimate_count^2 values"},
       {empty_or_holds(results.discriminators, count * batch.discriminator_size()),
        "discriminators must be empty or hold count * discriminator_size values"},
       {empty_or_holds(results.gradients, count * p),
        "gradients must be empty or hold count * free_count values"},
       {empty_or_holds(results.trace_thetas, results.trace.size() * p),
        "trace_thetas must be empty or hold free_count values for each element of trace"},
       {empty_or_holds(results.misfits, estimating ? adapted_count : count),
        "misfits must be empty or, for adapted or a goal other than an estimate, hold count "
        "values"},
       {empty_or_holds(results.intervals, adapted_count * 2 * p) &&
            empty_or_holds(results.findings, adapted_count) &&
            empty_or_holds(results.other_roots, adapted_count * Findings::other_root_count_max * p),
        "intervals, findings and other_roots must each be empty or, for adapted, hold every fit's "
        "values"},
       {!adapted ||
            (results.discriminators.empty() && results.gradients.empty() && results.trace.empty()),
        "adapted has no discriminators, gradients or trace"},
       {empty_or_holds(results.influences, influenced ? count * p * batch.n : 0),
        "influences must be empty or, on the wide path with no network, hold count * free_count * "
        "n values"}});
}

}  // namespace

template <class Real>
Error validate_sizes(const Batch<Real>& batch) {
  const ProblemInfo& problem = batch.problem;
  if (problem.model == nullptr)
    return require({{false, "the problem's model is null: no such model or features"}});
  if (const Error error = validate_options(batch.options)) return error;
  if (const Error error = validate_method(*problem.model, batch.options)) return error;
  if (const Error error = validate_features(problem, batch.options)) return error;
  const std::size_t p = problem.parameters(batch.options.method).size();
  const std::size_t k = batch.feature_count();
  const bool chooses_m = is_adaptive(batch.options.method) && batch.m == 0;
  const bool whole_lambda =
      batch.n > 0 && batch.m % batch.n == 0 && batch.m / batch.n <= copies_max;
  return require(
      {{k <= feature_count_max, "there may be at most 512 features", "features"},
       {std::cmp_less_equal(std::bit_width(batch.held), p), "held must name only parameters"},
       {batch.free_count() > 0, "holding every parameter leaves no parameter to estimate", "fix"},
       {!problem.has_network(batch.options.method) ||
            problem.layers.last_width() >= batch.free_count(),
        "a network's last hidden layer needs a unit for each parameter", "layers"},
       {batch.n >= k, "n must be at least the number of features", "n"},
       {!is_adaptive(batch.options.method) || batch.n > batch.free_count(),
        "n must be more than the number of parameters", "n"},
       {batch.gaps == 0 || (is_adaptive(batch.options.method) && !problem.model->series &&
                            problem.features != Features::own),
        "only the default features of adapted and smm allow for gaps in the outcomes", "features"},
       {std::cmp_less_equal(std::bit_width(batch.gaps), problem.model->outcomes),
        "gaps must name only outcomes"},
       {chooses_m || !is_adaptive(batch.options.method) || !batch.options.by_quadrature(),
        "quadrature chooses its own points", "lambda"},
       {batch.gaps == 0 || !batch.options.by_quadrature(),
        "quadrature cannot allow for gaps in the outcomes", "draws"},
       {batch.n <= n_max, "n must be at most 100,000,000", "n"},
       {batch.m >= k || chooses_m, "m = lambda * n must be at least the number of features",
        "lambda"},
       {batch.m <= m_max, "m = lambda * n must be at most 1,000,000,000", "lambda"},
       {problem.model->covariates == 0 || whole_lambda,
        "with covariates, lambda = m / n must be a whole number up to 10,000,000", "lambda"}});
}

Error validate_estimator(const Batch<double>& batch) {
  if (const Error error = validate_sizes(batch)) return error;
  const bool by_features = uses_features(batch.options.method) &&
                           batch.options.estimand == Estimand::generator &&
                           !batch.problem.has_network(batch.options.method);
  const std::size_t p = batch.problem.model->density_parameters.size();
  const bool adapted = is_adaptive(batch.options.method);
  const bool own = batch.problem.features == Features::own;
  const bool enough = adapted ? !own || batch.problem.model->own_features >= batch.free_count()
                              : !by_features || batch.feature_count() > batch.free_count();
  return require(
      {{enough,
        "these cannot identify the parameters, which need a feature each besides the constant",
        "features"},
       {batch.n > p, "n must be more than the number of parameters", "n"},
       {batch.m > p || (adapted && batch.m == 0),
        "m = lambda * n must be more than the number of parameters", "lambda"}});
}

template <class Real>
Error validate(const Batch<Real>& batch, const Results& results) {
  if (const Error error = validate_sizes(batch)) return error;
  if (const Error error = validate_replications(batch.first_replication, batch.count)) return error;
  if (const Error error = validate_start(batch)) return error;
  const std::size_t count = batch.count;
  const bool adapted = is_adaptive(batch.options.method);
  const std::size_t latent_count = count * batch.problem.latents(batch.options.method) * batch.m;
  const Error error = require(
      {{holds(batch.x, count * batch.problem.model->columns() * batch.n),
        "x must hold count * columns * n values"},
       {empty_or_holds(batch.z, latent_count) && empty_or_holds(batch.z2, latent_count),
        "z and z2 must each be empty or hold count * latents * m values"},
       {batch.z2.empty() || batch.options.scheme == Scheme::two_sample,
        "z2 is only used by the two-sample scheme"},
       {batch.z.empty() || !adapted, "adapted draws its own latents, so z must be empty"},
       {empty_or_holds(batch.clusters, adapted ? batch.n : 0),
        "clusters must be empty or, for adapted, hold n values"},
       {holds(batch.weights, batch.weighted ? count * batch.n : 0) && (adapted || !batch.weighted),
        "only adapted takes weights, and a weighted batch holds count * n of them"},
       {(batch.clusters.empty() && batch.weights.empty()) || !batch.problem.model->series,
        "a series has no clusters or weights"}});
  return error ? error : validate_results(batch, results);
}

template <class Real>
Error validate(const Draw<Real>& draw) {
  if (draw.model == nullptr) return require({{false, "model is null: no such model"}});
  if (const Error error = validate_replications(draw.first_replication, draw.count)) return error;
  const std::span<const Parameter> parameters = draw.model->parameters;
  const bool complete = holds(draw.parameters, parameters.size());
  return require({{complete, "parameters must hold a value for each of the model's"},
                  {complete && std::ranges::equal(parameters, draw.parameters, &Parameter::admits),
                   "a parameter is outside its bounds", "parameters"},
                  {draw.n > 0 && draw.n <= n_max, "n must be from 1 to 100,000,000", "n"},
                  {holds(draw.x, std::size_t{draw.count} * draw.model->columns() * draw.n),
                   "x must hold count * columns * n values"}});
}

template Error validate_sizes(const Batch<float>&);
template Error validate_sizes(const Batch<double>&);
template Error validate(const Batch<float>&, const Results&);
template Error validate(const Batch<double>&, const Results&);
template Error validate(const Draw<float>&);
template Error validate(const Draw<double>&);

}  // namespace advest

#include "host/study/theory.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <stdexcept>
#include <string>

#include "engine/solve/equations.hpp"
#include "host/base/current_context.hpp"
#include "host/model/loader.hpp"
#include "host/study/population.hpp"
#include "host/study/quadrature.hpp"
#include "kernels/cpu/pool.hpp"
#include "kernels/cpu/whole_samples.hpp"

namespace advest {
namespace {

// The root of the estimating equations, and n times the sandwich there.
Limit limit_of(const Cell& cell, const ProblemInfo& problem, const Options& options,
               const std::vector<double>& start) {
  PopulationFit fit = fit_population(cell, problem, options, start);
  Limit limit{.target = fit.root, .n_variance = fit.n_variance, .gap = {}};
  if (fit.status == Status::unfinished) {
    const auto diverges = [&](Role role) {
      return std::ranges::count(fit.means[{Pass::variance, role}], infinity) > 0;
    };
    if (diverges(Role::real) || diverges(Role::fake)) {
      std::ranges::fill(limit.n_variance, infinity);
    } else {
      limit.gap = "the variance's integral is too near to diverging to be settled";
    }
  } else if (fit.status != Status::converged) {
    limit.gap = "no stable root was found at which the equations' integrals exist";
  }
  return limit;
}

bool is_correct(const Cell& cell) {
  return model_digest(*cell.truth) == model_digest(*cell.problem.model);
}

// A start that the study gives could only lead to another root than the model's own start does.
std::vector<double> start_for(const Cell& cell, const std::vector<double>& given) {
  if (!is_correct(cell)) return cell.problem.model->proposes_start ? std::vector<double>{} : given;
  return cell.truth_parameters;
}

Limit unknown(const Cell& cell, std::string_view gap) {
  const std::vector<double> blank(cell.fitted_count(), not_a_number);
  return {.target = blank, .n_variance = blank, .gap = std::string(gap)};
}

// Whether the target moves with the pilot, to first order. Under a correct model it does not.
bool follows_pilot(const Cell& cell, const std::vector<double>& pilot, const Limit& limit) {
  for (std::size_t j = 0; j < pilot.size(); ++j) {
    constexpr double step = 1e-3;  // In standard deviations, as is the response.
    std::array<Limit, 2> moved;
    for (const int side : {0, 1}) {
      std::vector<double> start = pilot;
      start[j] += (side - 0.5) * step * std::sqrt(limit.n_variance[j]);
      moved[side] = limit_of(cell, cell.problem, cell.options, start);
    }
    for (std::size_t l = 0; l < pilot.size(); ++l) {
      const double response = (moved[1].target[l] - moved[0].target[l]) / step;
      if (!(std::abs(response) <= 1e-4 * std::sqrt(limit.n_variance[l]))) return true;
    }
  }
  return false;
}

// Under a correct model adapted aims at the MLE's variance, which no estimator can beat. Draws that
// are independent add 1 / lambda of it.
Limit efficiency_bound(const Cell& cell) {
  Cell likelihood = cell;
  likelihood.m = 0;
  Limit limit =
      limit_of(likelihood, {cell.problem.model}, {.method = Method::mle}, cell.truth_parameters);
  if (cell.m == 0 || cell.options.stratified()) return limit;
  for (double& value : limit.n_variance) value *= 1 + static_cast<double>(cell.n) / cell.m;
  return limit;
}

// Why theory has no limit for a cell of adapted. Empty if it may have one.
std::string_view gap_of_adapted(const Cell& cell) {
  if (!is_correct(cell)) {
    return "the model is not the truth's, and adapted's limit then depends on features that each "
           "sample places; state a `target` to get bias and coverage";
  }
  if (cell.problem.features == Features::own)
    return "with a model's own features, adapted need not reach the MLE's variance";
  if (cell.problem.model->density != Density::normalised)
    return "adapted's bound is the MLE's variance, which needs a normalised density";
  return "";
}

Limit integrate_cell(const Cell& cell) {
  const bool adapted = is_adaptive(cell.options.method);
  if (adapted && !gap_of_adapted(cell).empty()) return unknown(cell, gap_of_adapted(cell));
  if (cpu::makes_whole_samples(*cell.truth))
    return unknown(cell, "theory cannot integrate over a series or a black box");
  if (cell.truth->covariates > 0 ||
      std::max(cell.truth->latents.size(), cell.problem.latents(cell.options.method)) >
          integrated_latents_max) {
    return unknown(cell, "theory integrates over at most two latents, and no covariates");
  }
  if (cell.problem.features == Features::mlp)
    return unknown(cell, "a network has no limiting variance in closed form");
  if (cell.problem.latents(cell.options.method) > 1 && cell.problem.model->parameters.size() > 8) {
    return unknown(cell, "with two latents, theory takes at most 8 parameters");
  }
  if (adapted) return efficiency_bound(cell);
  const bool held = cell.options.estimand == Estimand::discriminator;
  if (!uses_pilot(cell.options.method)) {
    return limit_of(cell, cell.problem, cell.options,
                    held ? cell.start : start_for(cell, cell.start));
  }
  std::vector<double> pilot = cell.start;
  if (cell.pilot) {
    pilot = limit_of(cell, cell.problem, cell.pilot->options, start_for(cell, cell.pilot->start))
                .target;
    if (std::isnan(pilot.front())) return unknown(cell, "the pilot has no target");
  }
  Limit limit = limit_of(cell, cell.problem, cell.options, pilot);
  const bool exact = !cell.pilot && cell.options.method == Method::local_gan;
  if (!exact && !(cell.pilot && is_correct(cell)) && std::isfinite(limit.n_variance.front()) &&
      follows_pilot(cell, pilot, limit)) {
    std::ranges::fill(limit.n_variance, not_a_number);
    limit.gap = "the estimate moves with its pilot, which the variance's formula leaves out";
  }
  return limit;
}

// All that a cell's limit depends on.
std::string identity(const Cell& cell) {
  const auto of = [](const Options& options) {
    return fmt::format("{} {} {} {} {} {} {} {} {}", options.draws ? name(*options.draws) : "",
                       name(options.method), name(options.divergence), name(options.scheme),
                       name(options.estimand), name(options.loss), name(options.noise.latent),
                       options.noise.location, options.noise.scale);
  };
  const ProblemInfo& problem = cell.problem;
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {}", cell.estimate_names, fmt::ptr(cell.truth),
                     cell.truth_parameters, fmt::ptr(problem.model), name(problem.features),
                     problem.steps.count, of(cell.options),
                     cell.pilot ? of(cell.pilot->options) : "", cell.start, cell.stated_target,
                     static_cast<double>(cell.m) / cell.n);
}

}  // namespace

Limit find_limit(const Cell& cell) {
  Limit limit = integrate_cell(cell);
  if (!is_adaptive(cell.options.method) && cell.options.draws == Draws::stratified &&
      limit.gap.empty()) {
    std::ranges::fill(limit.n_variance, not_a_number);
    limit.gap = "the variance's formula is for independent draws";
  }
  // Rounded to the digits that the quadrature can vouch for.
  for (double& value : limit.n_variance) value = std::stod(fmt::format("{:.6e}", value));

  const bool consistent = cell.options.estimand == Estimand::generator &&
                          (cell.options.method != Method::one_step || cell.pilot);
  if (consistent && is_correct(cell)) {
    std::ranges::copy(cell.truth_parameters, limit.target.begin());
  }
  for (std::size_t j = 0; j < cell.stated_target.size(); ++j) {
    if (!std::isnan(cell.stated_target[j])) limit.target[j] = cell.stated_target[j];
  }
  const std::vector<double> fitted = limit.target;
  limit.target.resize(cell.fitted_count() + cell.score_count, not_a_number);
  for (const ParameterFunction& function : cell.derived) limit.target.push_back(function(fitted));
  limit.n_variance.resize(cell.estimate_names.size(), not_a_number);
  return limit;
}

std::vector<Limit> find_limits(std::span<const Cell> cells, std::size_t threads) {
  std::map<std::string, std::size_t> first_with_identity;
  std::vector<std::size_t> firsts;
  for (const Cell& cell : cells) {
    firsts.push_back(first_with_identity.emplace(identity(cell), firsts.size()).first->second);
  }
  std::vector<Limit> limits(cells.size());
  const Context& callers = context();
  cpu::Pool(std::clamp<std::size_t>(threads, 1, first_with_identity.size()), callers.stop)
      .for_each(cells.size(), [&](std::size_t cell, std::size_t) {
        const ContextScope scope(callers);
        try {
          if (firsts[cell] == cell) limits[cell] = find_limit(cells[cell]);
        } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): thrown again below.
        }
      });
  check_interrupt();
  for (std::size_t cell = 0; cell < cells.size(); ++cell) limits[cell] = limits[firsts[cell]];
  return limits;
}

double scheme_covariance(const Cell& cell) {
  constexpr std::size_t k = 3;
  constexpr Layout at{k, 1};
  if (cell.problem.feature_count(cell.options.method) != k || cell.estimate_names.size() != 1) {
    throw std::logic_error("scheme_covariance needs one parameter and three features");
  }
  PopulationFit fit = fit_population(cell, cell.problem, cell.options, {});
  if (std::isnan(fit.root.front())) return not_a_number;
  const double* const fake = fit.means[{Pass::jacobian, Role::fake}].data();
  const Means<k, 1> jacobian{{}, {}, fit.means[{Pass::jacobian, Role::real}].data(), fake, fake,
                             1,  1};
  Factors<k> hessian;
  if (!hessian.factor(jacobian.psi_psi(), 0)) return not_a_number;
  Vector<k> through_psi;
  hessian.solve(through_psi, transposed(jacobian.theta_psi()));

  // h's terms have mean 0 at the root, so their products' means are covariances.
  const std::vector<double>& products = fit.means[{Pass::variance, Role::fake}];
  double covariance = 0;
  for (std::size_t i = 0; i < k; ++i) {
    if (std::isinf(products[at.entry(i, k)])) return infinity;
    covariance -= through_psi[i] * products[at.entry(i, k)];
  }
  return covariance;
}

}  // namespace advest

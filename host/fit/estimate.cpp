#include "host/fit/estimate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "host/fit/intervals.hpp"

namespace advest {
namespace {

bool is_complete(std::span<const double> start) {
  return std::ranges::none_of(start, [](double value) { return std::isnan(value); });
}

std::vector<double> errors_of(const Attempt& attempt) {
  std::vector<double> errors(attempt.theta.size());
  for (std::size_t j = 0; j < errors.size(); ++j) errors[j] = attempt.error(j);
  return errors;
}

bool same_root(const Attempt& a, const Attempt& b) {
  for (std::size_t j = 0; j < a.theta.size(); ++j) {
    if (std::abs(a.theta[j] - b.theta[j]) > 0.5 * std::min(a.error(j), b.error(j))) return false;
  }
  return true;
}

// Of several roots, the one whose simulations match the data best. `task.start` becomes its start.
Attempt best_root(Fitter& fitter, Task& task) {
  // Descent is the paper's algorithm, so it keeps to the start that it is given.
  const bool descends =
      task.options.solver == Algorithm::descent && task.problem.model->proposes_start;
  Attempt best;
  if (is_complete(task.start) || descends) {
    best = fitter.run(task);
    if (best.converged() || task.options.solver == Algorithm::descent) return best;
  }
  std::vector<Attempt> roots;
  const auto misfit = [&](const Attempt& root) {
    return fitter.run(task.with_goal(Goal::diagnosis, root.theta)).misfit.statistic;
  };
  Task trial = task;
  const std::vector<std::vector<double>> starts = find_starts(fitter, task);
  for (std::size_t i = 0; i < std::min<std::size_t>(starts.size(), 4); ++i) {
    trial.start = starts[i];
    const Attempt attempt = fitter.run(trial);
    const auto same = [&](const Attempt& root) { return same_root(root, attempt); };
    const bool fresh = attempt.converged() && std::ranges::none_of(roots, same);
    if (i == 0 || (fresh && (roots.empty() || misfit(attempt) < misfit(best)))) {
      best = attempt;
      task.start = trial.start;
    }
    if (fresh) roots.push_back({attempt.report, attempt.theta, attempt.covariance});
  }
  if (starts.empty()) return fitter.run(task);
  for (const Attempt& root : roots) {
    if (!same_root(root, best)) best.other_roots.push_back(root.theta);
  }
  return best;
}

// One attempt, since each is costly and has no errors to tell two roots apart by.
Attempt network_root(Fitter& fitter, Task& task) {
  if (!is_complete(task.start)) {
    if (const auto starts = find_starts(fitter, task); !starts.empty()) task.start = starts.front();
  }
  return fitter.run(task);
}

// A network has no standard errors. These are the ones that each parameter would have with the
// default features, if the others were known.
std::vector<double> rough_errors(Fitter& fitter, const Task& task,
                                 const std::vector<double>& theta) {
  std::vector<double> errors = errors_of(fitter.run(task.with_goal(Goal::diagnosis, theta)));
  for (double& error : errors)
    error = 1 / (error * std::sqrt(static_cast<double>(task.sample->rows)));
  return errors;
}

const Attempt& reference(Fitter& fitter, Estimate& found, const std::vector<double>& theta) {
  if (!found.reference) found.reference = fitter.run(found.task.by_default(theta));
  return *found.reference;
}

// Features that are far from the data are blind, so `identify` may blame a parameter that is
// neither on its bound nor unidentified. It also sees little of what a network can tell apart. The
// default method's own verdict on the model settles both.
void confirm(Fitter& fitter, Estimate& found, const std::vector<double>& theta,
             Identification& identification) {
  const Task& task = found.task;
  if (identification.held == task.held && !task.has_network()) return;
  const Attempt& verdict = reference(fitter, found, theta);
  const bool few_features =
      uses_features(task.options.method) && !task.problem.plan().by_quantiles();
  for (std::size_t j = 0; j < verdict.theta.size(); ++j) {
    const Parameter& parameter = task.problem.model->parameters[j];
    const double room =
        std::min(verdict.theta[j] - parameter.lower, parameter.upper - verdict.theta[j]);
    const bool inestimable = (verdict.findings.inestimable >> j & 1) != 0;
    Standing& standing = identification.standings[j];
    if (inestimable && verdict.report.status == Status::not_identified) {
      standing = Standing::not_identified;
    } else if (standing == Standing::on_bound
                   ? room > 3 * verdict.error(j)
                   : standing == Standing::not_identified && verdict.converged() && !few_features) {
      standing = Standing::estimated;
      identification.held &= ~(std::uint64_t{1} << j);
    }
  }
}

// Holds any parameter that is on its bound or not identified near `theta`, and fits the rest again.
void hold_inestimable(Fitter& fitter, Estimate& found, const std::vector<double>& theta) {
  Identification identification =
      identify(fitter, found.task, theta, errors_of(found.attempt), found.attempt.converged());
  confirm(fitter, found, theta, identification);
  found.standings = identification.standings;
  if (identification.held == found.task.held) return;
  found.task.start = theta;
  if (std::cmp_equal(std::popcount(identification.held), theta.size())) {
    found.attempt.theta = theta;
    return;
  }
  found.task.held = identification.held;
  found.attempt = fitter.run(found.task);
}

// The default method places these features, so it also gives the start, and says what cannot be
// estimated.
Estimate estimate_after_default(Fitter& fitter, const Task& task) {
  const Estimate first = estimate_adapted(fitter, task.by_default(task.start));
  const std::vector<double>& theta = first.attempt.theta;
  Estimate found{task,
                 {first.attempt.report, theta, first.attempt.covariance},
                 first.standings,
                 first.attempt};
  if (!is_complete(theta)) {
    found.attempt = fitter.run(task);
    if (found.attempt.converged())
      refuse_jumps(task, found.attempt.theta, errors_of(found.attempt), fitter.instruction_set());
    return found;
  }
  refuse_jumps(task, theta, errors_of(first.attempt), fitter.instruction_set());
  if (!first.attempt.converged()) return found;
  found.task.held = first.task.held;
  found.task.placed_at = theta;
  found.task.options.floors_errors = false;  // The whole default method gives a better floor.
  // Descent is the paper's algorithm, so it keeps to the start that it is given.
  const bool descends = task.options.solver == Algorithm::descent;
  for (std::size_t j = 0; j < theta.size(); ++j) {
    if (!descends || found.task.is_held(j) || std::isnan(task.start[j]))
      found.task.start[j] = theta[j];
  }
  found.attempt = fitter.run(found.task);
  return found;
}

// For AGE and f-GAN.
Estimate estimate_adversarially(Fitter& fitter, const Task& task) {
  if (task.places_by_model()) return estimate_after_default(fitter, task);
  Estimate found{task, {}, {}, {}};
  const bool network = task.has_network();
  found.attempt = network ? network_root(fitter, found.task) : best_root(fitter, found.task);
  found.standings.assign(task.start.size(), Standing::estimated);
  std::vector<double> theta = found.attempt.theta;
  if (!is_complete(theta))
    theta = fitter.run(found.task.with_goal(Goal::approach, found.task.start)).theta;
  if (!is_complete(theta)) return found;
  refuse_jumps(task, theta, network ? rough_errors(fitter, task, theta) : errors_of(found.attempt),
               fitter.instruction_set());
  hold_inestimable(fitter, found, theta);
  return found;
}

// A polynomial's second derivatives are smooth, and many draws average out any others'. The user's
// own latents ask for the paper's formula as it stands.
bool has_noisy_errors(const Task& task) {
  return !task.has_network() && !task.problem.plan().polynomial() && task.z.empty() &&
         task.m < 1'000'000;
}

// If the model is right, nothing is more precise than the default method.
void floor_errors(Attempt& attempt, const Attempt& reference) {
  if (!reference.converged() || p_value_of(reference.misfit) < 0.05) return;
  const std::size_t p = attempt.theta.size();
  for (std::size_t j = 0; j < p; ++j) {
    const double factor = reference.error(j) / attempt.error(j);
    for (std::size_t l = 0; l < p && factor > 1; ++l) {
      attempt.covariance[j * p + l] *= factor;
      attempt.covariance[l * p + j] *= factor;
    }
  }
}

}  // namespace

std::vector<Standing> first_standings(const Task& task) {
  std::vector<Standing> standings(task.parameters().size());
  for (std::size_t j = 0; j < standings.size(); ++j)
    standings[j] = task.is_held(j) ? Standing::fixed : Standing::estimated;
  return standings;
}

std::vector<double> rough_estimate(Fitter& fitter, const Task& task) {
  const std::vector<std::vector<double>> starts = find_starts(fitter, task);
  if (starts.empty()) return {};
  Task near = task;
  near.start = starts.front();
  const Attempt attempt = fitter.run(near);
  refuse_jumps(task, attempt.converged() ? attempt.theta : near.start, errors_of(attempt),
               fitter.instruction_set());
  return near.start;
}

Estimate estimate(Fitter& fitter, Task task) {
  const Method method = task.options.method;
  if (task.is_adapted()) return estimate_adapted(fitter, task);
  if (uses_features(method)) {
    task.options.secant_errors = has_noisy_errors(task);
    Estimate found = estimate_adversarially(fitter, task);
    found.task.options.secant_errors = false;  // A bootstrap has no use for them.
    if (task.options.secant_errors && found.attempt.converged() && !task.wants_influences)
      floor_errors(found.attempt, reference(fitter, found, found.attempt.theta));
    return found;
  }
  if (task.pilot) task.start = task.pilot->start;
  const std::size_t p = task.problem.model->parameters.size();
  Estimate found{task, {}, std::vector(task.start.size(), Standing::estimated), {}};
  if (!is_complete(std::span(task.start).first(p))) {
    Task first = task.with_goal(Goal::estimate, task.start);
    std::vector<double> pilot;
    if (task.pilot) {
      first.options = task.pilot->options;
      first.z2 = task.z2;
      pilot = estimate_adversarially(fitter, first).attempt.theta;
    } else if (const auto starts = find_starts(fitter, first); !starts.empty()) {
      pilot = starts.front();
    }
    if (task.pilot && !is_complete(pilot)) {
      found.attempt = {{Status::bad_pilot}, pilot, std::vector(p * p, not_a_number)};
      return found;
    }
    std::ranges::copy(pilot, found.task.start.begin());
  }
  found.attempt = fitter.run(found.task);
  const std::vector<double> theta =
      found.attempt.converged() ? found.attempt.theta : found.task.start;
  if (is_complete(theta)) hold_inestimable(fitter, found, theta);
  return found;
}

}  // namespace advest

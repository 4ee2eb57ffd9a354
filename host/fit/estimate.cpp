#include "host/fit/estimate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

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
Attempt best_root(Fitter& fitter, Task& task, std::vector<std::string>& notes) {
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
    if (same_root(root, best)) continue;
    notes.push_back(
        fmt::format("Another start led to another root, which matches the data no better: {:.5g}.",
                    fmt::join(root.theta, ", ")));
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

// Holds any parameter that is on its bound or not identified near `theta`, and fits the rest again.
void hold_inestimable(Fitter& fitter, Estimate& found, const std::vector<double>& theta) {
  const Identification identification =
      identify(fitter, found.task, theta, errors_of(found.attempt), found.attempt.converged());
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

// For AGE and f-GAN.
Estimate estimate_adversarially(Fitter& fitter, const Task& task) {
  Estimate found{task, {}, {}, {}};
  const bool network = task.has_network();
  found.attempt =
      network ? network_root(fitter, found.task) : best_root(fitter, found.task, found.notes);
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

}  // namespace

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
  if (uses_features(method)) return estimate_adversarially(fitter, task);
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

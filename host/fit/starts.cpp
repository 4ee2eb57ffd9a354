// Starts for a model of which nothing need be known, from matching means on part of the data.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/math/random.hpp"
#include "host/fit/estimate.hpp"

namespace advest {
namespace {

using Theta = std::vector<double>;

constexpr std::uint32_t guesses_min = 4;
constexpr std::uint32_t guesses_max = 16;

// A pseudo-random number in (-1, 1), which is the same in every run.
double jitter(std::uint32_t guess, std::size_t parameter) {
  const auto words = random_words({0, guess, Role::real}, 0, 0,
                                  static_cast<std::uint32_t>(parameter), ScalarMultiply{});
  return signed_uniform<double>(static_cast<std::int32_t>(words[0]));
}

// Guess 0 is the model's own start. Guess 1 has neutral values, with any scale set to the
// outcome's. Later guesses are random, in turn about the best so far and about those neutral
// values.
Theta first_guess(const Task& task, std::uint32_t guess, const Theta& best) {
  Theta theta = task.start;
  if (guess == 0) return theta;
  const auto outcome = task.sample->column(0);
  const auto n = static_cast<double>(outcome.size());
  const double mean = std::reduce(outcome.begin(), outcome.end()) / n;
  double sd = 0;
  for (const double y : outcome) sd = std::hypot(sd, (y - mean) / std::sqrt(n));

  for (std::size_t j = 0; j < theta.size(); ++j) {
    if (task.is_held(j)) continue;
    const Parameter& parameter = task.problem.model->parameters[j];
    const bool near_best = guess % 2 == 0 && !best.empty();
    const double unit = guess % 4 == 1 ? sd : 1;
    const double shift = guess == 1 ? 0 : jitter(guess, j);
    const double centre = near_best ? best[j] : parameter.neutral();
    if (std::isfinite(parameter.upper - parameter.lower)) {
      theta[j] = std::lerp(parameter.lower, parameter.upper, 0.5 + 0.4 * shift);
    } else if (parameter.lower > -infinity || parameter.upper < infinity) {
      const double bound = parameter.lower > -infinity ? parameter.lower : parameter.upper;
      theta[j] = bound + (centre - bound) * (near_best || bound != 0 ? 1 : unit) * std::exp(shift);
    } else {
      theta[j] = near_best ? centre * (1 + shift / 2) : (guess % 8 == 5 ? mean : 0) + unit * shift;
    }
    if (!parameter.admits(theta[j])) theta[j] = parameter.neutral();
  }
  return theta;
}

// The best first. Empty if it finds none.
std::vector<Theta> roots_by_default(Fitter& fitter, const Task& task) {
  const Attempt found = fitter.run(task.by_default(task.start));
  std::vector<Theta> roots = found.other_roots;
  roots.insert(roots.begin(), found.theta);
  std::erase_if(roots, [&](const Theta& root) {
    return !std::ranges::equal(task.parameters(), root, &Parameter::admits);
  });
  return roots;
}

}  // namespace

std::vector<Theta> find_starts(Fitter& fitter, const Task& whole) {
  const RealSample rows = thinned(
      *whole.sample,
      std::max<std::size_t>(2000, 8 * without_network(whole.problem).feature_count(Method::age)));
  const Task task = whole.with_goal(Goal::approach, whole.start)
                        .on(rows, 2 * std::max<std::size_t>(rows.rows, 1000));
  // The guesses below know nothing of covariates, and would each place such features anew.
  if (task.problem.model->covariates > 0 || task.places_by_model()) {
    if (std::vector<Theta> roots = roots_by_default(fitter, task); !roots.empty()) return roots;
  }
  Task unbounded = task;
  unbounded.problem = {task.problem.model, Features::soft_steps, {.count = 0}};
  const bool can_use_unbounded = unbounded.problem.feature_count(Method::age) <=
                                 std::min<std::size_t>(rows.rows, feature_count_max);

  std::vector<Attempt> found;
  std::uint32_t agreeing = 0;
  for (std::uint32_t guess = 0; guess < guesses_max && (guess < guesses_min || agreeing < 2);
       ++guess) {
    Theta theta = first_guess(task, guess, found.empty() ? Theta{} : found.front().theta);
    // Bounded features cannot tell which way the data lie from a guess that is far off.
    const bool informed =
        guess == 0 ? task.problem.model->proposes_start : guess % 2 == 0 && !found.empty();
    if (can_use_unbounded && !informed) {
      const Attempt rough = fitter.run(unbounded.with_goal(Goal::approach, theta));
      if (rough.report.status == Status::unfinished) theta = rough.theta;
    }
    const Attempt attempt = fitter.run(task.with_goal(Goal::approach, theta));
    if (attempt.report.status != Status::unfinished) continue;
    const double misfit = attempt.misfit.statistic;
    const auto same = std::ranges::find_if(found, [&](const Attempt& other) {
      const auto near = [](double a, double b) {
        return std::abs(a - b) <= 0.05 * (std::abs(a) + std::abs(b));
      };
      // Equal misfits mark the same point, unless a symmetry of the model has flipped a sign.
      const auto same_sign = [](double a, double b) { return (a < 0) == (b < 0); };
      return (std::abs(other.misfit.statistic - misfit) <= 1e-3 * misfit + 1e-7 &&
              std::ranges::equal(other.theta, attempt.theta, same_sign)) ||
             std::ranges::equal(other.theta, attempt.theta, near);
    });
    if (same == found.end()) {
      if (found.empty() || misfit < found.front().misfit.statistic) agreeing = 1;
      found.push_back(attempt);
      std::ranges::sort(found, {}, [](const Attempt& each) { return each.misfit.statistic; });
    } else if (same == found.begin() && misfit < 1 && !informed) {
      ++agreeing;
    }
  }

  std::vector<Theta> starts;
  for (const Attempt& attempt : found) {
    if (attempt.misfit.statistic <= 3 * found.front().misfit.statistic + 0.01)
      starts.push_back(attempt.theta);
  }
  return starts;
}

}  // namespace advest

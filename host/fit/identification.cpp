// Finds the parameters that the data cannot pin down near some theta.
#include <algorithm>
#include <cmath>

#include "engine/math/factors.hpp"
#include "host/fit/estimate.hpp"

namespace advest {
namespace {

struct Inversion {
  Factors<dynamic> factors;

  static Inversion carve(Arena& arena, std::size_t p) { return {Factors<dynamic>({p, &arena})}; }
};

// The diagonal of a metric's inverse, over the parameters that are not held, with `ridge` times its
// own diagonal added. It is the variance that a fit would have, in units of 1 / n + 1 / m.
std::vector<double> inverse_diagonal(const Attempt& diagnosis, std::uint64_t held, double ridge) {
  const std::size_t p = diagnosis.theta.size();
  std::vector<std::byte> memory(bytes_needed<Inversion>(p));
  Arena arena(memory);
  Inversion work = Inversion::carve(arena, p);
  const auto counts = [&](std::size_t j) {
    return (held >> j & 1) == 0 && diagnosis.covariance[j * p + j] > 0;
  };
  const auto metric = matrix_of(p, p, [&](std::size_t j, std::size_t l) -> double {
    if (!counts(j) || !counts(l)) return j == l ? 1 : 0;
    return (j == l ? 1 + ridge : 1) * diagnosis.covariance[j * p + l];
  });
  std::vector<double> diagonal(p, infinity);
  if (!work.factors.factor(metric, 0)) return diagonal;
  for (std::size_t j = 0; j < p; ++j) {
    const auto unit = matrix_of(p, 1, [&](std::size_t i, std::size_t) { return i == j ? 1.0 : 0; });
    if (counts(j)) diagonal[j] = work.factors.inverse_form(unit);
  }
  return diagonal;
}

}  // namespace

Identification identify(Fitter& fitter, const Task& task, const std::vector<double>& theta,
                        const std::vector<double>& errors, bool converged) {
  const std::span<const Parameter> parameters = task.problem.model->parameters;
  const std::size_t p = parameters.size();
  Identification result{first_standings(task), task.held};
  // Simulation noise makes an unidentified parameter seem to move the features. That false signal
  // shrinks as 1 / m, so we compare 2,000 draws with 128,000.
  const Task diagnosis = task.with_goal(Goal::diagnosis, theta);
  const RealSample rows = thinned(
      *task.sample, std::max<std::size_t>(2000, 8 * diagnosis.problem.feature_count(Method::age)));
  const Attempt few = fitter.run(diagnosis.on(rows, 2000));
  const Attempt many = fitter.run(diagnosis.on(rows, 128'000));
  if (!few.converged() || !many.converged()) return result;
  const double noise = std::sqrt(1.0 / static_cast<double>(task.sample->rows) + 1.0 / task.m);

  // A parameter is on its bound if moving it there would change the logit by less than a tenth of a
  // standard error.
  for (std::size_t j = 0; j < p; ++j) {
    const double distance =
        std::min(theta[j] - parameters[j].lower, parameters[j].upper - theta[j]);
    if (task.is_held(j) || !(many.error(j) > 0 && distance * many.error(j) < 0.1 * noise)) continue;
    result.standings[j] = Standing::on_bound;
    result.held |= std::uint64_t{1} << j;
  }

  // The default features see little of how outcomes move together. So they cannot overrule a fit
  // that converged with a network or a density.
  const bool same_features =
      uses_features(task.options.method) && diagnosis.problem == task.problem;
  if (converged && !same_features && task.problem.model->outcomes > 1) return result;
  // Hold one unidentified parameter at a time, until the rest are identified. A variance that a
  // small ridge changes is one that the data do not determine.
  for (bool flagged = true; flagged;) {
    flagged = false;
    const auto variance = inverse_diagonal(many, result.held, 1e-11);
    const auto damped = inverse_diagonal(many, result.held, 1e-9);
    const auto with_few = inverse_diagonal(few, result.held, 1e-11);
    for (std::size_t j = p; j-- > 0;) {
      if ((result.held >> j & 1) != 0) continue;
      const bool singular = !(variance[j] < 10 * damped[j]);
      const bool only_noise =
          variance[j] > 8 * with_few[j] &&
          !(noise * std::sqrt(variance[j]) < errors[j] && errors[j] * many.error(j) < 0.3);
      if (!singular && !only_noise) continue;
      result.standings[j] = Standing::not_identified;
      if (!flagged) result.held |= std::uint64_t{1} << j;
      flagged = true;
    }
  }
  return result;
}

}  // namespace advest

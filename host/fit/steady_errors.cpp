// Standard errors for AGE and f-GAN that hang neither on the seed nor on a narrow smoothing.
#include <algorithm>
#include <cmath>

#include "engine/math/decompositions.hpp"
#include "host/fit/estimate.hpp"
#include "host/fit/intervals.hpp"

namespace advest {

void steady_errors(Fitter& fitter, Estimate& found, const Attempt& reference) {
  if (!reference.converged()) return;
  Attempt& attempt = found.attempt;
  const std::vector<std::size_t> free = found.task.free_parameters();
  const std::size_t p = attempt.theta.size();
  const std::size_t e = free.size();
  std::vector<std::byte> memory(sizeof(double) * e * (6 * e + 2));
  Arena arena(memory, alignof(double));
  const auto free_part = [&](const std::vector<double>& covariance) {
    return matrix_of(
        e, e, [&](std::size_t j, std::size_t l) { return covariance[free[j] * p + free[l]]; });
  };

  // Each row of the upper triangle is a move of one standard error.
  Dense moves = dense(arena, e, e);
  Column values = column(arena, e);
  cholesky(moves = free_part(reference.covariance), 0, values);

  // The change in the generator's gradient, with the discriminator fitted anew on each side.
  Task held = found.task;
  // A discriminator alone has no second sample, but descent with no steps reports h on that one.
  const bool two_sample = held.options.scheme == Scheme::two_sample;
  held.options.estimand = two_sample ? Estimand::generator : Estimand::discriminator;
  held.options.solver = two_sample ? Algorithm::descent : Algorithm::newton;
  held.options.steps = 0;
  held.wants_influences = false;
  const auto find_secant = [&](Dense& slopes, std::size_t move, double length) {
    values.clear();
    for (const double side : {length, -length}) {
      held.start = attempt.theta;
      for (std::size_t j = move; j < e; ++j) held.start[free[j]] += side * moves(move, j);
      if (!std::ranges::equal(held.parameters(), held.start, &Parameter::admits)) return false;
      const Attempt there = fitter.run(held);
      if (std::isnan(there.gradient.front()) || !(two_sample || there.converged())) return false;
      for (std::size_t j = 0; j < e; ++j)
        values[j] += there.gradient[j] * reference.error(free[j]) / (2 * side);
    }
    set_column(slopes, move, values);
    return true;
  };
  Dense observed = dense(arena, e, e);
  Dense secants = dense(arena, e, e);
  for (std::size_t move = 0; move < e; ++move) {
    double length = 2;
    while (length > 0.1 && !find_secant(secants, move, length)) length /= 2;
    if (!(length > 0.1) || !find_secant(observed, move, 1e-3)) return;
  }

  // The influences become L S^-1 O L^-1 times what they were, where L holds the moves.
  Dense factor = dense(arena, e, e);
  Dense product = dense(arena, e, e);
  if (!invert(secants, factor)) return;
  product = factor * observed;
  secants = matrix_of(e, e, [&](std::size_t j, std::size_t l) { return l <= j ? moves(l, j) : 0; });
  observed = secants * product;
  decorrelate(moves, product = identity(e));
  factor = observed * product;

  product = factor * free_part(attempt.covariance);
  observed = product * transposed(factor);
  for (std::size_t row = 0; row < (attempt.influences.empty() ? 0 : found.task.n); ++row) {
    values = factor * matrix_of(e, 1, [&](std::size_t j, std::size_t) {
               return attempt.influences[free[j]][row];
             });
    for (std::size_t j = 0; j < e; ++j) attempt.influences[free[j]][row] = values[j];
  }
  // If the model is right, nothing is more precise than the reference.
  const bool floors = attempt.influences.empty() && !(p_value_of(reference.misfit) < 0.05);
  for (std::size_t j = 0; j < e; ++j)
    values[j] = floors ? std::max(1.0, reference.error(free[j]) / std::sqrt(observed(j, j))) : 1;
  for (std::size_t i = 0; i < e * e; ++i)
    attempt.covariance[free[i / e] * p + free[i % e]] = values[i / e] * observed[i] * values[i % e];
}

}  // namespace advest

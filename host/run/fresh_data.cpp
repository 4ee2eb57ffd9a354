// Scores fits by their likelihood on points from the truth that they were not fitted to.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "engine/features/moments.hpp"
#include "host/base/current_context.hpp"
#include "host/model/points.hpp"
#include "host/run/execution.hpp"

namespace advest {
namespace {

// The negative log-likelihood, and its excess over the truth's if that has a density.
std::array<ColumnMoments, 2> score(const Cell& cell, const Stream& stream, const double* theta,
                                   const cpu::Pool& pool, cpu::InstructionSet instruction_set) {
  const ModelInfo& truth = *cell.truth;
  const double* const true_theta = cell.truth_parameters.data();
  Points source(truth, instruction_set);
  Points fitted(*cell.problem.model, instruction_set);
  std::array<double, 2> sums{};
  std::array<double, 2> squares{};
  for (std::uint32_t first = 0; first < cell.nll_points && !pool.stopped();
       first += Points::capacity) {
    for (std::size_t c = 0; c < truth.covariates; ++c) {
      const std::span<const double> given = cell.given->sample().column(c);
      for (std::size_t i = 0; i < Points::capacity; ++i) {
        source.column(truth.outcomes + c)[i] = given[(first + i) % cell.n % given.size()];
      }
    }
    source.draw_latents({stream, fresh_copy, first});
    source.simulate(true_theta);
    std::copy_n(source.column(0), truth.columns() * Points::capacity, fitted.column(0));
    const double* const own = fitted.log_densities(theta);
    const double* const best =
        truth.density == Density::normalised ? source.log_densities(true_theta) : own;
    for (std::uint32_t i = 0; i < std::min(Points::capacity, cell.nll_points - first); ++i) {
      const std::array terms{-own[i], best[i] - own[i]};
      for (const std::size_t s : {0, 1}) {
        sums[s] += terms[s];
        squares[s] += terms[s] * terms[s];
      }
    }
  }
  return {ColumnMoments::of(0, sums[0], squares[0], cell.nll_points),
          ColumnMoments::of(0, sums[1], squares[1], cell.nll_points)};
}

}  // namespace

void score_on_fresh_data(const Work& work, FinishedBatch batch, cpu::Pool& pool,
                         const Consumer& consume) {
  const Cell& cell = work.cells[batch.cell];
  if (cell.nll_points == 0) return consume(batch);
  const cpu::InstructionSet instruction_set = context().resources.widest();
  Results& fits = batch.results;
  const std::size_t p = cell.fitted_count();
  const std::size_t width = p + cell.score_count;
  std::vector<double> estimates(fits.reports.size() * width, not_a_number);
  std::vector<double> errors = estimates;
  pool.for_each(fits.reports.size(), [&](std::size_t i, std::size_t) {
    const double* const theta = &fits.estimates[i * p];
    if (!keeps_estimate(fits.reports[i].status) || std::isnan(theta[0])) return;
    const Stream stream{work.seed, batch.first_replication + static_cast<std::uint32_t>(i),
                        Role::real};
    const auto scores = score(cell, stream, theta, pool, instruction_set);
    if (!std::isfinite(scores[0].sd + scores[1].sd)) {
      fits.reports[i].status = Status::not_finite;
      return;
    }
    std::copy_n(theta, p, &estimates[i * width]);
    std::copy_n(&fits.standard_errors[i * p], p, &errors[i * width]);
    for (std::size_t j = p; j < width; ++j) {
      estimates[i * width + j] = scores[j - p].mean;
      errors[i * width + j] = scores[j - p].sd / std::sqrt(cell.nll_points - 1);
    }
  });
  check_interrupt();
  fits.estimates = estimates;
  fits.standard_errors = errors;
  consume(batch);
}

}  // namespace advest

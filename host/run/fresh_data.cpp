#include "host/run/fresh_data.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/features/moments.hpp"
#include "host/base/current_context.hpp"
#include "host/model/points.hpp"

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

FreshData::FreshData(const Work& work, const Resources& resources)
    : work_(work),
      instruction_set_(resources.widest()),
      pool_(std::ranges::any_of(work.cells, &Cell::nll_points) ? resources.threads : 1,
            context().stop) {}

FinishedBatch FreshData::scored(const FinishedBatch& batch) {
  const Cell& cell = work_.cells[batch.cell];
  if (cell.nll_points == 0) return batch;
  const Results& fits = batch.results;
  const std::size_t p = cell.fitted_count();
  const std::size_t width = cell.estimate_names.size();
  estimates_.assign(fits.reports.size() * width, not_a_number);
  errors_ = estimates_;
  pool_.for_each(fits.reports.size(), [&](std::size_t i, std::size_t) {
    const double* const theta = &fits.estimates[i * p];
    if (std::isnan(theta[0])) return;
    const Stream stream{work_.seed, batch.first_replication + static_cast<std::uint32_t>(i),
                        Role::real};
    const auto scores = score(cell, stream, theta, pool_, instruction_set_);
    if (!std::isfinite(scores[0].sd + scores[1].sd)) {
      fits.reports[i].status = Status::not_finite;
      return;
    }
    std::copy_n(theta, p, &estimates_[i * width]);
    std::copy_n(&fits.standard_errors[i * p], p, &errors_[i * width]);
    for (std::size_t j = p; j < width; ++j) {
      estimates_[i * width + j] = scores[j - p].mean;
      errors_[i * width + j] = scores[j - p].sd / std::sqrt(cell.nll_points - 1);
    }
  });
  check_interrupt();
  FinishedBatch result = batch;
  result.results.estimates = estimates_;
  result.results.standard_errors = errors_;
  return result;
}

}  // namespace advest

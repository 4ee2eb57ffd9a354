#include "host/fit/fitter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/base/text_table.hpp"
#include "host/study/requirements.hpp"

namespace advest {
namespace {

template <class Real>
Batch<Real> batch_of(const Task& task) {
  return {.problem = task.problem,
          .options = task.options,
          .n = static_cast<std::uint32_t>(task.sample->rows),
          .m = task.m,
          .seed = task.seed,
          .start = task.start,
          .held = task.held,
          .path = task.wants_influences ? Path::wide : Path::exact};
}

}  // namespace

double Attempt::error(std::size_t j) const { return std::sqrt(covariance[j * theta.size() + j]); }

Task Task::with_goal(Goal goal, std::vector<double> theta) const {
  theta.resize(problem.model->parameters.size());
  const std::uint64_t own = held & (~std::uint64_t{0} >> (64 - theta.size()));
  const bool same_latents = form_of(options.method) != Form::density;
  return {without_network(problem), sample, m,    {.goal = goal},
          std::move(theta),         own,    seed, same_latents ? z : std::span<const double>()};
}

Task Task::on(const RealSample& rows, std::size_t size) const {
  Task task = *this;
  task.sample = &rows;
  task.m = static_cast<std::uint32_t>((size + rows.rows - 1) / rows.rows * rows.rows);
  task.z = task.z2 = {};
  return task;
}

RealSample thinned(const RealSample& sample, std::size_t rows_max) {
  if (sample.rows <= rows_max) return sample;
  std::vector<std::size_t> rows;
  // One from each stretch, at a place that no period in the data can follow.
  for (std::size_t i = 0; i < rows_max; ++i) {
    const double within = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    rows.push_back(static_cast<std::size_t>((static_cast<double>(i) + within) *
                                            static_cast<double>(sample.rows) /
                                            static_cast<double>(rows_max)));
  }
  // With each column's extremes, so that a rare value does not leave it constant.
  for (std::size_t c = 0; c < sample.columns(); ++c) {
    const auto column = sample.column(c);
    if (!std::ranges::all_of(rows, [&](std::size_t row) { return column[row] == column[rows[0]]; }))
      continue;
    const auto [low, high] = std::ranges::minmax_element(column);
    rows.insert(rows.end(), {static_cast<std::size_t>(low - column.begin()),
                             static_cast<std::size_t>(high - column.begin())});
  }
  RealSample result{{}, rows.size()};
  for (std::size_t c = 0; c < sample.columns(); ++c) {
    for (const std::size_t row : rows) result.values.push_back(sample.column(c)[row]);
  }
  return result;
}

Fitter::Fitter(std::size_t threads, cpu::InstructionSet widest, std::size_t budget)
    : backend_(threads, widest, &console().stop), budget_(budget) {}

template <class Real>
void Fitter::fit(const Batch<Real>& batch, const Results& results) {
  const cpu::WorkspaceSize size = backend_.workspace_size(batch);
  if (size.minimum > budget_) {
    throw BadInput("--memory: too small for this fit; --memory {} would do",
                   format_bytes(size.minimum));
  }
  workspace_.resize(std::max(workspace_.size(), std::min(size.useful, budget_)));
  const Error error = backend_.fit(batch, results, workspace_);
  check_interrupt();
  if (error) throw BadInput("{}", error.message);
}

Attempt Fitter::run(const Task& task) {
  const std::size_t p = task.problem.parameters(task.options.method).size();
  const std::size_t n = task.sample->rows;
  Batch<double> batch = batch_of<double>(task);
  const std::size_t e = batch.estimate_count();
  Attempt attempt{{},
                  task.start,
                  std::vector(p * p, not_a_number),
                  std::vector<double>(batch.discriminator_size()),
                  {},
                  {}};
  std::vector<double> estimates(e);
  std::vector<double> errors(e);
  std::vector<double> covariance(e * e);
  std::vector<double> influences(task.wants_influences ? e * n : 0);
  const Results results{.reports = {&attempt.report, 1},
                        .estimates = estimates,
                        .standard_errors = errors,
                        .covariances = covariance,
                        .discriminators = attempt.psi,
                        .misfits = {&attempt.misfit, task.options.goal == Goal::estimate ? 0U : 1U},
                        .influences = influences};
  if (task.single) {
    const auto narrowed = [](std::span<const double> values) {
      return std::vector<float>(values.begin(), values.end());
    };
    const std::array samples{narrowed(task.sample->values), narrowed(task.z), narrowed(task.z2)};
    Batch<float> narrow = batch_of<float>(task);
    std::tie(narrow.x, narrow.z, narrow.z2) = std::tie(samples[0], samples[1], samples[2]);
    fit(narrow, results);
  } else {
    std::tie(batch.x, batch.z, batch.z2) = std::tie(task.sample->values, task.z, task.z2);
    fit(batch, results);
  }

  std::vector<std::size_t> free;
  for (std::size_t j = 0; j < p; ++j) {
    if (!task.is_held(j)) free.push_back(j);
  }
  attempt.theta.resize(p);
  attempt.influences.resize(task.wants_influences ? p : 0);
  for (std::size_t j = 0; j < e; ++j) {
    attempt.theta[free[j]] = estimates[j];
    for (std::size_t l = 0; l < e; ++l)
      attempt.covariance[free[j] * p + free[l]] = covariance[j * e + l];
    if (task.wants_influences)
      attempt.influences[free[j]].assign(&influences[j * n], &influences[j * n] + n);
  }
  if (attempt.report.status == Status::not_identified)
    attempt.report.culprit = static_cast<std::uint32_t>(free[attempt.report.culprit]);
  return attempt;
}

}  // namespace advest

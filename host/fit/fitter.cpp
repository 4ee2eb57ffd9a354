#include "host/fit/fitter.hpp"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>

#include "host/base/bad_input.hpp"
#include "host/run/execution.hpp"

namespace advest {
namespace {

template <class Real>
Batch<Real> batch_of(const Task& task) {
  Batch<Real> batch = task.batch<Real>();
  batch.seed = task.seed;
  batch.clusters = task.clusters;
  batch.pilots = task.placed_at;
  batch.path = task.wants_influences ? Path::wide : Path::exact;
  return batch;
}

}  // namespace

std::size_t least_workspace(const Task& task) {
  const cpu::Backend backend;
  return task.precision == Precision::single
             ? backend.workspace_size(batch_of<float>(task)).minimum
             : backend.workspace_size(batch_of<double>(task)).minimum;
}

double Attempt::error(std::size_t j) const { return std::sqrt(covariance[j * theta.size() + j]); }

Task Task::with_goal(Goal goal, std::vector<double> theta) const {
  theta.resize(problem.model->parameters.size());
  const std::uint64_t own = held & (~std::uint64_t{0} >> (64 - theta.size()));
  const bool same_latents = form_of(options.method) != Form::density;
  Task task{{without_network(problem),
             {.goal = goal, .draws = options.draws},
             n,
             m,
             std::move(theta),
             own},
            sample,
            seed,
            same_latents ? z : std::span<const double>()};
  task.placed_at = placed_at;
  return task;
}

Task Task::by_default(std::vector<double> theta) const {
  const Task plain = with_goal(Goal::estimate, std::move(theta));
  return {
      {{problem.model}, {.method = Method::adapted}, n, 0, plain.start, plain.held}, sample, seed};
}

Task Task::on(const RealSample& rows, std::size_t size) const {
  Task task = *this;
  task.sample = &rows;
  task.n = static_cast<std::uint32_t>(rows.rows);
  task.m = static_cast<std::uint32_t>((size + rows.rows - 1) / rows.rows * rows.rows);
  task.z = task.z2 = {};
  return task;
}

RealSample thinned(const RealSample& sample, std::size_t rows_max) {
  if (sample.rows <= rows_max) return sample;
  std::vector<std::size_t> rows;
  // Take one row from each equal stretch. The golden ratio picks its place, so that the choice
  // cannot fall in step with a period in the data.
  for (std::size_t i = 0; i < rows_max; ++i) {
    const double within = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    rows.push_back(static_cast<std::size_t>((static_cast<double>(i) + within) *
                                            static_cast<double>(sample.rows) /
                                            static_cast<double>(rows_max)));
  }
  // If that leaves a column constant, as it may a rare dummy, add the rows with its extremes.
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

Fitter::Fitter(const Resources& resources)
    : backend_(resources.threads, resources.widest(), context().stop), budget_(resources.memory) {}

template <class Real>
void Fitter::fit(const Task& task, std::span<const Real> x, std::span<const Real> z,
                 std::span<const Real> z2, const Results& results) {
  Batch<Real> batch = batch_of<Real>(task);
  std::tie(batch.x, batch.z, batch.z2) = std::tie(x, z, z2);
  const std::vector<Real> weights(task.sample->weights.begin(), task.sample->weights.end());
  batch.weights = weights;
  const cpu::WorkspaceSize size = backend_.workspace_size(batch);
  const std::size_t bytes = host_bytes({size.minimum, size.useful}, budget_);
  // Blocks that were freed while reading the data count against the budget. With room to spare,
  // keeping them is quicker than taking their pages again.
  if (4 * bytes > budget_) malloc_trim(0);
  const auto workspace = std::make_unique_for_overwrite<std::byte[]>(bytes);
  const Error error = backend_.fit(batch, results, {workspace.get(), bytes});
  check_interrupt();
  if (error) throw BadInput("{}", error.message);
}

Attempt Fitter::run(const Task& task) {
  const std::size_t p = task.parameters().size();
  const std::size_t n = task.sample->rows;
  const Batch<double> batch = task.batch<double>();
  const std::size_t e = batch.estimate_count();
  const bool adapted = task.is_adapted();
  Attempt attempt{.theta = task.start,
                  .covariance = std::vector(p * p, not_a_number),
                  .psi = std::vector<double>(adapted ? 0 : batch.discriminator_size()),
                  .gradient = std::vector<double>(adapted ? 0 : batch.free_count()),
                  .intervals = std::vector(adapted ? 2 * p : 0, not_a_number)};
  std::vector<double> estimates(e);
  std::vector<double> errors(e);
  std::vector<double> covariance(e * e);
  std::vector<double> influences(task.wants_influences ? e * n : 0);
  std::vector<double> intervals(adapted ? 2 * e : 0);
  std::vector<double> other_roots(adapted ? Findings::other_root_count_max * e : 0);
  const Results results{
      .reports = {&attempt.report, 1},
      .estimates = estimates,
      .standard_errors = errors,
      .covariances = covariance,
      .discriminators = attempt.psi,
      .gradients = attempt.gradient,
      .misfits = {&attempt.misfit, adapted || task.options.goal != Goal::estimate ? 1U : 0U},
      .influences = influences,
      .intervals = intervals,
      .findings = {&attempt.findings, adapted ? 1U : 0U},
      .other_roots = other_roots};
  if (task.precision == Precision::single) {
    const auto narrowed = [](std::span<const double> values) {
      return std::vector<float>(values.begin(), values.end());
    };
    fit<float>(task, narrowed(task.sample->values), narrowed(task.z), narrowed(task.z2), results);
  } else {
    fit<double>(task, task.sample->values, task.z, task.z2, results);
  }

  if (form_of(task.options.method) != Form::density) simulator_calls_ += attempt.report.passes;
  if (task.options.estimand == Estimand::discriminator) return attempt;

  const std::vector<std::size_t> free = task.free_parameters();
  attempt.theta.resize(p);
  attempt.other_roots.assign(attempt.findings.other_root_count, attempt.theta);
  attempt.influences.resize(task.wants_influences ? p : 0);
  for (std::size_t j = 0; j < e; ++j) {
    attempt.theta[free[j]] = estimates[j];
    for (std::size_t l = 0; l < e; ++l)
      attempt.covariance[free[j] * p + free[l]] = covariance[j * e + l];
    if (adapted) std::copy_n(&intervals[2 * j], 2, &attempt.intervals[2 * free[j]]);
    for (std::size_t root = 0; root < attempt.other_roots.size(); ++root)
      attempt.other_roots[root][free[j]] = other_roots[root * e + j];
    if (task.wants_influences)
      attempt.influences[free[j]].assign(&influences[j * n], &influences[j * n] + n);
  }
  if (attempt.report.status == Status::not_identified)
    attempt.report.culprit = static_cast<std::uint32_t>(free[attempt.report.culprit]);
  return attempt;
}

}  // namespace advest

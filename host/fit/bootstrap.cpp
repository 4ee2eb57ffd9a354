// The bootstrap runs like a cell of a study. Its real samples are resamples of the data or, for a
// series, simulations from the fitted model.
#include "host/base/progress.hpp"
#include "host/fit/result.hpp"
#include "host/run/execution.hpp"

namespace advest {

Specification for_resamples(const UserRequest& request, const Task& task) {
  Specification fit = task;
  // Each resample reuses the pilot, since a change in the pilot has no effect to first order.
  fit.pilot.reset();
  fit.options.resampled = true;
  // Independent draws are a study's default, which can be compressed and can run on a GPU.
  fit.options.draws = request.estimator.draws;
  return fit;
}

Bootstrap run_bootstrap(const UserRequest& request, const FitInputs& inputs, const Estimate& found,
                        const Resources& resources) {
  Context own = context();
  own.resources = resources;
  const ContextScope scope(own);
  const Task& task = found.task;
  const Inference& inference = request.inference;
  Cell cell{for_resamples(request, task)};
  const ModelInfo& model = *task.problem.model;
  if (model.series) {
    const RealSample& sample = *task.sample;
    const auto covariates = std::span(sample.values).subspan(model.outcomes * sample.rows);
    cell.truth = &model;
    cell.truth_parameters = found.attempt.theta;
    cell.given = std::make_shared<GivenRows>(
        RealSample{{covariates.begin(), covariates.end()}, sample.rows});
  } else {
    cell.given = std::make_shared<GivenRows>(
        inference.cluster.empty()
            ? GivenRows::in_blocks(*task.sample, std::max(inference.block, 1U))
            : GivenRows::in_groups(*task.sample, inputs.data.groups));
  }
  if (!uses_pilot(task.options.method)) cell.start = found.attempt.theta;
  const std::vector<std::size_t> free = cell.free_parameters();
  cell.estimate_names.resize(free.size());

  Bootstrap bootstrap;
  bootstrap.estimates.resize(cell.start.size());
  // Replication 0 has the latents of the fit itself.
  const Work work = Work::of({&cell, 1}, task.seed, 1, inference.bootstrap);
  Progress progress(inference.bootstrap);
  Execution(work, request.data.source.file).run(work, [&](const FinishedBatch& batch) {
    const Results& results = batch.results;
    for (std::size_t i = 0; i < results.reports.size(); ++i) {
      ++bootstrap.status_counts.at(static_cast<std::size_t>(results.reports[i].status));
      if (results.reports[i].status != Status::converged) continue;
      for (std::size_t j = 0; j < free.size(); ++j)
        bootstrap.estimates[free[j]].push_back(results.estimates[i * free.size() + j]);
    }
    progress.add(static_cast<double>(results.reports.size()));
  });
  return bootstrap;
}

}  // namespace advest

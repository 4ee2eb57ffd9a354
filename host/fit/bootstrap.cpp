// The bootstrap is a cell whose real samples are resamples, on whichever back end a study would
// use.
#include "host/base/progress.hpp"
#include "host/data/given_rows.hpp"
#include "host/fit/result.hpp"
#include "host/run/execution.hpp"

namespace advest {

Bootstrap run_bootstrap(const FitRequest& request, const FitInputs& inputs, const Estimate& found) {
  const Task& task = found.task;
  Cell cell;
  cell.given = std::make_shared<GivenRows>(
      request.cluster.empty() ? GivenRows::in_blocks(*task.sample, std::max(request.block, 1U))
                              : GivenRows::in_groups(*task.sample, inputs.data.groups));
  cell.problem = task.problem;
  cell.options = task.options;
  cell.held = task.held;
  cell.precision = task.single ? Precision::single : Precision::double_;
  cell.n = static_cast<std::uint32_t>(task.sample->rows);
  cell.m = task.m;
  // A piloted estimate keeps its pilot, which has no effect to first order.
  cell.start = uses_pilot(task.options.method) ? task.start : found.attempt.theta;
  std::vector<std::size_t> free;
  for (std::size_t j = 0; j < cell.start.size(); ++j) {
    if (!task.is_held(j)) free.push_back(j);
  }
  cell.estimate_names.resize(free.size());

  Bootstrap bootstrap;
  bootstrap.estimates.resize(cell.start.size());
  // Replication 0 has the latents of the fit itself.
  const Work work = Work::of({&cell, 1}, task.seed, 1, request.bootstrap);
  Progress progress(request.bootstrap);
  Execution(request.resources, work, inputs.data_name).run(work, [&](const FinishedBatch& batch) {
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

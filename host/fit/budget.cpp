// Counts what `fit` holds in memory besides its workspaces, before any fit begins.
#include <algorithm>
#include <limits>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/wording.hpp"
#include "host/fit/result.hpp"
#include "host/run/execution.hpp"

namespace advest {
namespace {

// Of the fit itself, and of those for its pilot, its starts and its checks.
std::size_t least_for_any_fit(const Task& task) {
  if (task.is_adapted()) return least_workspace(task);
  Task helper = task.with_goal(Goal::diagnosis, task.start);
  const std::size_t least = std::max(least_workspace(task), least_workspace(helper));
  if (task.pilot) helper.options = task.pilot->options;
  return std::max({least, least_workspace(helper), least_workspace(task.by_default(task.start))});
}

// The back end that the bootstrap will get, and the least that its batches need there.
std::pair<BackendChoice, std::size_t> plan_bootstrap(const UserRequest& request, const Task& task) {
  Context unlimited = context();
  unlimited.resources.memory = std::numeric_limits<std::size_t>::max();
  const ContextScope scope(unlimited);
  Cell cell{for_resamples(request, task)};
  cell.given = std::make_shared<GivenRows>(RealSample{});
  cell.estimate_names.resize(task.free_parameters().size());
  const Work work = Work::of({&cell, 1}, task.seed, 1, request.inference.bootstrap);
  const Execution execution(work, request.data.source.file);
  return {execution.on_gpu() ? BackendChoice::cuda : BackendChoice::cpu,
          need(execution.runner(), work).minimum};
}

}  // namespace

FitBudget divide_budget(const UserRequest& request, const FitInputs& inputs) {
  const Task& task = inputs.task;
  const std::size_t p = task.parameters().size();
  const std::size_t column = std::size_t{task.n} * sizeof(double);
  const std::size_t weights = inputs.data.sample.weights.size() * sizeof(double);
  const std::size_t sample = inputs.data.sample.values.size() * sizeof(double) + weights;
  const std::size_t latents = (task.z.size() + task.z2.size()) * sizeof(double);
  const std::size_t labels = inputs.data.groups.size() * sizeof(std::uint32_t);
  const std::size_t influences = task.wants_influences ? p * column : 0;
  const std::size_t data = sample + latents + labels;

  // A fit narrows its samples. Influences are held for the best root and twice for the one in hand.
  const std::size_t narrowed = task.precision == Precision::single ? (sample + latents) / 2 : 0;
  const std::size_t beside_fits = data + narrowed + weights + 3 * influences;
  std::size_t least = std::max(inputs.data.peak_bytes, beside_fits + least_for_any_fit(task));

  FitBudget budget{context().resources, context().resources};
  std::size_t beside_bootstrap = 0;
  if (const std::size_t resamples = request.inference.bootstrap; resamples > 0) {
    const auto [backend, batches] = plan_bootstrap(request, task);
    // It copies the sample, orders the rows by cluster, and keeps and copies its estimates.
    const std::size_t on_host =
        data + influences + sample + 3 * labels + 3 * resamples * p * sizeof(double);
    beside_bootstrap = backend == BackendChoice::cpu ? on_host : 0;
    least = std::max({least, on_host, beside_bootstrap + batches});
    budget.bootstrap.backend = backend;
  }
  if (least > context().resources.memory) {
    throw BadOption("memory", fmt::format("too small for this fit; {} would do",
                                          spelled("memory", format_bytes(least))));
  }
  budget.fits.memory -= beside_fits;
  budget.bootstrap.memory -= beside_bootstrap;
  return budget;
}

}  // namespace advest

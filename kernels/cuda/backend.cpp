#include "backend.hpp"

#include <algorithm>
#include <optional>

#include "../can_compress.hpp"
#include "../validate.hpp"
#include "adapted_launch.hpp"
#include "plan.hpp"
#include "plumbing.hpp"
#include "wide.hpp"

namespace advest::cuda {
namespace {

// Registers hold the sums of all the parameters, so none may be held.
template <class Real>
Job<Real> job_of(const Batch<Real>& batch, const Results& results = {}) {
  const auto& compiled = batch.problem.model->entries->template of<Real>().on_gpu.in_registers;
  const auto kind = static_cast<std::size_t>(batch.problem.features);
  const bool in_registers = uses_features(batch.options.method) && batch.held == 0 &&
                            kind < compiled.size() && compiled[kind];
  Job<Real> job = Job<Real>::of(batch, results, in_registers);
  // A network takes the wide path, which sums over every point.
  job.plan.compressed = can_compress(batch) && !batch.problem.has_network(batch.options.method);
  return job;
}

// The default method's part in a batch: all of it, the placing of its steps, or nothing.
template <class Real>
std::optional<AdaptedLaunch> adapted_part(const Batch<Real>& batch, const Results& results = {}) {
  const ModelInfo& model = *batch.problem.model;
  if (is_adaptive(batch.options.method))
    return AdaptedLaunch::of(AdaptedJob::of(batch, results), model);
  const Job<Real> job = job_of(batch);
  if (job.plan.row_placement_size() == 0) return std::nullopt;
  return AdaptedLaunch::of(AdaptedJob::to_place(job.plan, batch.count, job.x, job.pilots, nullptr),
                           model);
}

template <class Real>
struct Workspace {
  std::span<std::byte> scratch;  // For marking the reports.
  std::span<double> placements;
  std::span<std::byte> rest;  // Each kernel's in turn.

  static Workspace carve(Arena& arena, const Batch<Real>& batch,
                         const std::optional<AdaptedLaunch>& adapted) {
    std::size_t placement_size = 0;
    std::size_t bytes = adapted ? adapted->workspace_size() : 0;
    if (!is_adaptive(batch.options.method)) {
      const std::optional<Plan> plan = plan_for(batch);
      placement_size = job_of(batch).plan.row_placement_size();
      bytes = std::max(bytes, plan ? plan->team_count(batch.count) * plan->global_bytes
                                   : wide_workspace_size(batch));
    }
    return {arena.take<std::byte>(4096), arena.take<double>(batch.count * placement_size),
            arena.take<std::byte>(bytes)};
  }
};

Error missing_kernel(const ModelInfo& model) {
  if (model.route == Route::traced)
    return {ErrorCode::no_device, "a traced model needs a build with CUDA, and a DeviceGraph"};
  return {ErrorCode::no_device, "advest, or this model, was built without CUDA"};
}

}  // namespace

template <class Real>
std::optional<Plan> plan_for(const Batch<Real>& batch) {
  if (batch.path == Path::wide || batch.problem.has_network(batch.options.method))
    return std::nullopt;
  return Plan::of(job_of(as_used(batch)), *batch.problem.model);
}

template <class Real>
bool takes_wide_path(const Batch<Real>& batch) {
  return !is_adaptive(batch.options.method) && !plan_for(batch);
}

template <class Real>
std::size_t workspace_size(const Batch<Real>& batch) {
  const Batch<Real> used = as_used(batch);
  if (validate_sizes(used)) return 0;  // fit says what is wrong.
  return bytes_needed<Workspace<Real>>(used, adapted_part(used));
}

template <class Real>
Error fit(const Batch<Real>& batch, const Results& results, std::span<std::byte> workspace,
          StreamHandle stream) {
  const Batch<Real> used = as_used(batch);
  if (const Error error = validate(used, results)) return error;
  const ModelInfo& model = *used.problem.model;
  const bool adapted = is_adaptive(used.options.method);
  if (model.series || model.route == Route::black_box)
    return {ErrorCode::invalid_argument, "a series or a black box runs only on the CPU", "model"};
  if (!adapted && used.options.stratified())
    return {ErrorCode::invalid_argument, "on a GPU, this method takes only independent draws",
            "draws"};
  if (!results.influences.empty())
    return {ErrorCode::invalid_argument, "only the CPU gives influences"};
  const Entries<Real>& entries = model.entries->of<Real>().on_gpu;
  if (!adapted && entries.fit == nullptr) return missing_kernel(model);
  std::optional<AdaptedLaunch> launch = adapted_part(used, results);
  if (workspace.size() < bytes_needed<Workspace<Real>>(used, launch)) {
    return {ErrorCode::workspace_too_small, "the workspace is below workspace_size()"};
  }
  if (used.count == 0) return {};

  Arena arena(workspace);
  const auto [scratch, placements, rest] = Workspace<Real>::carve(arena, used, launch);
  if (const Error error = mark_not_run(results.reports, scratch, stream)) return error;
  if (launch) {
    if (model.entries->adapt_on_gpu == nullptr) return missing_kernel(model);
    launch->workspace = rest.data();
    launch->job.placements = placements.data();
    const Error error = model.entries->adapt_on_gpu(model, *launch, stream);
    if (error || adapted) return error;
  }
  const std::optional<Plan> plan = plan_for(used);
  if (!plan) return fit_wide(used, results, placements.data(), rest, stream);
  return entries.fit(
      model, {job_of(used, results), *plan, used.count, placements.data(), rest.data()}, stream);
}

template <class Real>
Error draw(const Draw<Real>& draw, StreamHandle stream) {
  if (const Error error = validate(draw)) return error;
  const Entries<Real>& entries = draw.model->entries->template of<Real>().on_gpu;
  if (entries.draw == nullptr) return missing_kernel(*draw.model);
  return draw.count == 0 ? Error{} : entries.draw(draw, stream);
}

template std::optional<Plan> plan_for(const Batch<float>&);
template std::optional<Plan> plan_for(const Batch<double>&);
template bool takes_wide_path(const Batch<float>&);
template bool takes_wide_path(const Batch<double>&);
template std::size_t workspace_size(const Batch<float>&);
template std::size_t workspace_size(const Batch<double>&);
template Error fit(const Batch<float>&, const Results&, std::span<std::byte>, StreamHandle);
template Error fit(const Batch<double>&, const Results&, std::span<std::byte>, StreamHandle);
template Error draw(const Draw<float>&, StreamHandle);
template Error draw(const Draw<double>&, StreamHandle);

}  // namespace advest::cuda

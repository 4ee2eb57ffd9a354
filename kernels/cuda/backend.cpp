#include "backend.hpp"

#include <optional>

#include "../can_compress.hpp"
#include "../validate.hpp"
#include "host_placement.hpp"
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

template <class Real>
struct Workspace {
  std::span<std::byte> scratch;  // For marking the reports.
  std::span<double> placements;
  std::span<std::byte> rest;  // The chosen path's.

  static Workspace carve(Arena& arena, const Batch<Real>& batch) {
    const std::optional<Plan> plan = plan_for(batch);
    return {arena.take<std::byte>(4096),
            arena.take<double>(batch.count * job_of(batch).plan.row_placement_size()),
            arena.take<std::byte>(plan ? plan->team_count(batch.count) * plan->global_bytes
                                       : wide_workspace_size(batch))};
  }
};

template <class Real>
Error require_kernels(const ModelInfo& model) {
  if (model.entries->of<Real>().on_gpu.draw != nullptr) return {};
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
  return !plan_for(batch);
}

template <class Real>
std::size_t workspace_size(const Batch<Real>& batch) {
  const Batch<Real> used = as_used(batch);
  if (validate_sizes(used)) return 0;  // fit says what is wrong.
  return bytes_needed<Workspace<Real>>(used);
}

template <class Real>
Error fit(const Batch<Real>& batch, const Results& results, std::span<std::byte> workspace,
          StreamHandle stream) {
  const Batch<Real> used = as_used(batch);
  if (const Error error = validate(used, results)) return error;
  if (is_adaptive(used.options.method))
    return {ErrorCode::invalid_argument, "adapted runs only on the CPU; age runs on a GPU",
            "method"};
  if (used.options.stratified())
    return {ErrorCode::invalid_argument, "only the CPU makes stratified draws", "draws"};
  if (!results.influences.empty())
    return {ErrorCode::invalid_argument, "only the CPU gives influences"};
  if (const Error error = require_kernels<Real>(*used.problem.model)) return error;
  if (workspace.size() < workspace_size(used)) {
    return {ErrorCode::workspace_too_small, "the workspace is below workspace_size()"};
  }
  if (used.count == 0) return {};

  Arena arena(workspace);
  const auto [scratch, placements, rest] = Workspace<Real>::carve(arena, used);
  const ModelInfo& model = *used.problem.model;
  const Job<Real> job = job_of(used, results);
  if (const Error error = mark_not_run(results.reports, scratch, stream)) return error;
  if (!placements.empty()) {
    if (const Error error = place_on_host(job, model, placements, stream)) return error;
  }
  const std::optional<Plan> plan = plan_for(used);
  if (!plan) return fit_wide(used, results, placements.data(), rest, stream);
  return model.entries->of<Real>().on_gpu.fit(
      model, {job, *plan, used.count, placements.data(), rest.data()}, stream);
}

template <class Real>
Error draw(const Draw<Real>& draw, StreamHandle stream) {
  if (const Error error = validate(draw)) return error;
  if (const Error error = require_kernels<Real>(*draw.model)) return error;
  if (draw.count == 0) return {};
  return draw.model->entries->template of<Real>().on_gpu.draw(draw, stream);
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

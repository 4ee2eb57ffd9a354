#include "backend.hpp"

#include "../job.hpp"
#include "../validate.hpp"
#include "plumbing.hpp"

namespace advest::cuda {
namespace {

// The rest of the workspace is the chosen path's.
constexpr std::size_t own_bytes = 4096;

template <class Real>
FitEntry<Real> entry_for(const Batch<Real>& batch) {
  const auto& fused = batch.problem.model->entries->template of<Real>().on_gpu.fused;
  const auto kind = static_cast<std::size_t>(batch.problem.features);
  const bool has_kernel = kind < fused.size() && fused[kind].fit != nullptr;
  return has_kernel && is_plain(batch) ? fused[kind] : wide_entry<Real>();
}

template <class Real>
Error require_kernels(const ModelInfo& model) {
  if (model.entries->of<Real>().on_gpu.draw != nullptr) return {};
  if (model.route == Route::traced)
    return {ErrorCode::no_device, "a traced model needs a build with CUDA, and a DeviceGraph"};
  return {ErrorCode::no_device, "advest, or this model, was built without CUDA"};
}

}  // namespace

template <class Real>
bool takes_wide_path(const Batch<Real>& batch) {
  return entry_for(batch).fit == wide_entry<Real>().fit;
}

template <class Real>
std::size_t workspace_size(const Batch<Real>& batch) {
  const Batch<Real> used = as_used(batch);
  if (validate_sizes(used)) return 0;  // fit says what is wrong.
  return own_bytes + entry_for(used).workspace_size(used);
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
  if (const Error error = mark_not_run(results.reports, workspace.first(own_bytes), stream))
    return error;
  return entry_for(used).fit(used, results, workspace.subspan(own_bytes), stream);
}

template <class Real>
Error draw(const Draw<Real>& draw, StreamHandle stream) {
  if (const Error error = validate(draw)) return error;
  if (const Error error = require_kernels<Real>(*draw.model)) return error;
  if (draw.count == 0) return {};
  return draw.model->entries->template of<Real>().on_gpu.draw(draw, stream);
}

template bool takes_wide_path(const Batch<float>&);
template bool takes_wide_path(const Batch<double>&);
template std::size_t workspace_size(const Batch<float>&);
template std::size_t workspace_size(const Batch<double>&);
template Error fit(const Batch<float>&, const Results&, std::span<std::byte>, StreamHandle);
template Error fit(const Batch<double>&, const Results&, std::span<std::byte>, StreamHandle);
template Error draw(const Draw<float>&, StreamHandle);
template Error draw(const Draw<double>&, StreamHandle);

}  // namespace advest::cuda

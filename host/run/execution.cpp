#include "host/run/execution.hpp"

#include <algorithm>
#include <set>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/base/text_table.hpp"
#include "host/model/compiler.hpp"
#include "host/model/loader.hpp"
#include "host/run/batch_buffers.hpp"
#include "host/run/cross_check.hpp"
#include "host/run/fresh_data.hpp"

namespace advest {
namespace {

// Why the GPU that was found cannot do this work. Empty if it can.
std::string prepare_gpu(const Work& work, const cuda::Device& device) {
  std::set<const ModelInfo*> used;
  for (const Cell& cell : work.cells) used.insert({cell.problem.model, cell.truth});
  used.erase(nullptr);
  try {
    for (const ModelInfo* const model : used) load_for_cuda(*model, device.compute_capability);
  } catch (const NoCompiler& missing) {
    return missing.what();
  }
  const auto is_wide = [&](const Cell& cell) {
    return cuda::takes_wide_path(BatchShape{work, cell, 1}.batch<double>());
  };
  return std::ranges::any_of(work.cells, is_wide) ? cuda::load_cublas().message : "";
}

// Null if the CPU is to do the work.
std::unique_ptr<Runner> find_gpu(const Resources& resources, const Work& work) {
  if (resources.backend == "cpu") return nullptr;
  choose_gpu(resources.gpu);
  cuda::Device device;
  const Error error = cuda::find_device(device);
  const std::string obstacle = error ? error.message : prepare_gpu(work, device);
  if (obstacle.empty()) return make_cuda_runner(device);
  if (resources.backend == "cuda")
    throw BadInput("--backend cuda: no usable GPU ({}); use --backend cpu", obstacle);
  if (!error) tell("Using the CPU: {}.\n", obstacle);
  return nullptr;
}

}  // namespace

Execution::Execution(const Resources& resources, const Work& work, std::string_view subject)
    : resources_(resources),
      cpu_(make_cpu_runner(resources.threads, resources.widest())),
      gpu_(find_gpu(resources, work)) {
  const MemoryNeed memory = need(runner(), work);
  if (resources_.memory >= memory.minimum) return;
  const auto largest = std::ranges::max_element(
      work.cells, {}, [&](const Cell& cell) { return runner().need(work, cell).minimum; });
  throw BadInput("--memory: too small for n = {} in {}; --memory {} would do", largest->n, subject,
                 format_bytes(memory.minimum));
}

double Execution::run(const Work& work, const Consumer& consume) const {
  if (work.parts.empty()) return 0;
  const std::size_t bytes = std::min(resources_.memory, need(runner(), work).useful);
  FreshData fresh(work, resources_);
  if (!gpu_)
    return cpu_->run(work, bytes,
                     [&](const FinishedBatch& batch) { consume(fresh.scored(batch)); });
  CrossCheck check(work, *cpu_, resources_.memory);
  return gpu_->run(work, bytes, [&](const FinishedBatch& batch) {
    check.compare(batch);
    consume(fresh.scored(batch));
  });
}

}  // namespace advest

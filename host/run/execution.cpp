#include "host/run/execution.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/wording.hpp"
#include "host/model/loader.hpp"
#include "host/run/batch_buffers.hpp"
#include "host/run/cross_check.hpp"
#include "host/run/find_cublas.hpp"
#include "kernels/cpu/address_space.hpp"
#include "kernels/cpu/whole_samples.hpp"
#include "kernels/cuda/graph.hpp"

namespace advest {
namespace {

// Why the GPU that was found cannot do this work. Empty if it can.
std::string prepare_gpu(const Work& work, const cuda::Device& device) {
  std::set<std::pair<const ModelInfo*, CudaKernels>> used;
  for (const Cell& cell : work.cells) {
    // Either kind also draws samples.
    const CudaKernels own =
        is_adaptive(cell.options.method) ? CudaKernels::adapted : CudaKernels::fused;
    used.emplace(cell.problem.model, own);
    if (cell.truth != nullptr) used.emplace(cell.truth, own);
    if (cell.places_by_model()) used.emplace(cell.problem.model, CudaKernels::adapted);
  }
  for (const auto& [model, kernels] : used) {
    if (model->route != Route::traced) continue;
    if (const Error error = cuda::DeviceGraph::check(*model)) return error.message;
  }
  try {
    for (const auto& [model, kernels] : used)
      load_for_cuda(*model, device.compute_capability, kernels);
  } catch (const NoCompiler& missing) {
    return missing.what();
  } catch (const std::exception&) {
    check_interrupt();
    if (context().resources.backend == BackendChoice::cuda) throw;
    return fmt::format("the model could not be compiled for the GPU, as {} would explain",
                       spelled("backend", "cuda"));
  }
  const auto is_wide = [&](const Cell& cell) {
    return with_precision(cell, [&]<class Real>(Real) {
      const BatchShape shape{work, cell, 1};
      return cuda::takes_wide_path(shape.batch<Real>()) ||
             cuda::takes_wide_path(shape.batch<Real>(true));
    });
  };
  if (std::ranges::none_of(work.cells, is_wide)) return "";
  const std::string missing = find_cublas();
  return missing.empty() ? cuda::load_cublas().message : missing;
}

// Empty if a GPU could do the cell's work.
std::string why_cpu_only(const Cell& cell) {
  for (const ModelInfo* const model : {cell.problem.model, cell.truth}) {
    if (model != nullptr && cpu::makes_whole_samples(*model))
      return "a series or a black box runs only on the CPU";
  }
  if (is_adaptive(cell.options.method) || !cell.options.stratified()) return "";
  return fmt::format("with {}, this method runs only on the CPU",
                     spelled("draws", name(cell.options.draws.value_or(Draws::stratified))));
}

// Null if the CPU is to do the work.
std::unique_ptr<Runner> find_gpu(const Work& work, const Circumstances& circumstances) {
  if (context().resources.backend == BackendChoice::cpu) return nullptr;
  for (const Cell& cell : work.cells) {
    const std::string reason = why_cpu_only(cell);
    if (reason.empty()) continue;
    if (context().resources.backend != BackendChoice::cuda) return nullptr;
    throw BadInput("{}: {}; use {}", spelled("backend", "cuda"), reason, spelled("backend", "cpu"));
  }
  const auto is_wanted = [&](const CardTraits& card) {
    return context().resources.backend == BackendChoice::cuda ||
           prefers_gpu(work, circumstances, card);
  };
  // Work that is too small for the best of cards need not wait for the driver to start.
  if (!is_wanted({})) return nullptr;
  choose_gpu(context().resources.gpu);
  cuda::Device device;
  const Error error = cuda::find_device(device);
  std::string obstacle = error.message;
  if (!error) {
    const CardTraits card = card_traits();
    if (is_wanted(card)) obstacle = prepare_gpu(work, device);
    // Asked again, since only a compiled header shows whether its sums are in registers.
    if (obstacle.empty() && is_wanted(card)) return make_cuda_runner(device);
    if (obstacle.empty()) obstacle = "it should be faster than this GPU at this work";
  }
  if (context().resources.backend == BackendChoice::cuda)
    throw BadInput("{}: no usable GPU ({}); use {}", spelled("backend", "cuda"), obstacle,
                   spelled("backend", "cpu"));
  if (!error) tell("Using the CPU: {}.\n", obstacle);
  return nullptr;
}

void tell_of_compiling(const Runner& gpu) {
  if (card_traits().has_machine_code) return;
  const std::string architecture = gpu.hardware().instruction_set;
  tell(
      "This build has no machine code for {}, so the driver compiles the kernels unless it has "
      "them cached. That can take a minute; building with -Dgpu_architectures={} avoids it.\n",
      architecture, architecture.substr(architecture.find('_') + 1));
}

}  // namespace

std::size_t host_bytes(MemoryNeed need, std::size_t budget) {
  // Half of a limited address space is left for everything else.
  if (const auto spare = cpu::spare_address_space()) budget = std::min(budget, *spare / 2);
  return std::clamp(budget, need.minimum, std::max(need.minimum, need.useful));
}

Execution::Execution(const Work& work, std::string_view subject, const Circumstances& circumstances)
    : cpu_(make_cpu_runner(context().resources.threads, context().resources.widest())),
      gpu_(find_gpu(work, circumstances)) {
  const MemoryNeed memory = need(runner(), work);
  if (context().resources.memory >= memory.minimum) return;
  const auto largest = std::ranges::max_element(
      work.cells, {}, [&](const Cell& cell) { return runner().need(work, cell).minimum; });
  throw BadOption("memory", fmt::format("too small for n = {} in {}; {} would do", largest->n,
                                        subject, spelled("memory", format_bytes(memory.minimum))));
}

double Execution::run(const Work& work, const Consumer& consume) const {
  if (work.parts.empty()) return 0;
  const bool scores = std::ranges::any_of(work.cells, &Cell::nll_points);
  cpu::Pool pool(scores ? context().resources.threads : 1, context().stop);
  std::optional<CrossCheck> check;
  if (gpu_) tell_of_compiling(*gpu_);
  if (gpu_) check.emplace(work, *cpu_, context().resources.memory);
  const MemoryNeed memory = need(runner(), work);
  const std::size_t budget = context().resources.memory;
  const std::size_t bytes = gpu_ ? std::min(budget, memory.useful) : host_bytes(memory, budget);
  return runner().run(work, bytes, [&](const FinishedBatch& batch) {
    if (check) check->compare(batch);
    score_on_fresh_data(work, batch, pool,
                        [&](const FinishedBatch& scored) { add_derived(work, scored, consume); });
  });
}

}  // namespace advest

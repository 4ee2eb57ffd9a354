#include "host_placement.hpp"

#include <cstddef>
#include <memory>
#include <span>

#include "../../engine/math/arena.hpp"
#include "../cpu/backend.hpp"
#include "../cpu/pool.hpp"
#include "../cpu/row_placer.hpp"
#include "runtime.hpp"

namespace advest::cuda {
namespace {

// For one fit at a time, however many the batch has.
template <class Real>
struct HostBuffers {
  std::span<Real> x;
  std::span<double> pilot;
  std::span<double> placement;
  std::span<std::byte> scratch;

  static HostBuffers carve(Arena& arena, const Job<Real>& job) {
    const FitPlan& plan = job.plan;
    return {.x = arena.take<Real>(std::size_t{plan.shape.plan.columns()} * plan.setup.n),
            .pilot = arena.take<double>(job.pilots == nullptr ? 0 : plan.shape.p),
            .placement = arena.take<double>(plan.row_placement_size()),
            .scratch = arena.take<std::byte>(cpu::row_placer_bytes<Real>(plan))};
  }
};

}  // namespace

template <class Real>
Error place_on_host(const Job<Real>& job, const ModelInfo& model, std::span<double> placements,
                    StreamHandle stream) {
  if (!model.entries->is_compiled()) return not_compiled;
  const std::size_t bytes = bytes_needed<HostBuffers<Real>>(job);
  void* block = nullptr;
  if (const Error error = check(cudaMallocHost(&block, bytes))) return error;
  const auto release = [](void* memory) { static_cast<void>(cudaFreeHost(memory)); };
  const std::unique_ptr<void, decltype(release)> owner(block, release);
  Arena arena({static_cast<std::byte*>(block), bytes});
  const auto [x, pilot, placement, scratch] = HostBuffers<Real>::carve(arena, job);

  // Each copy ends before the host goes on, so none can outlive the block.
  const auto copy = [&](void* to, const void* from, std::size_t size, cudaMemcpyKind kind) {
    if (size == 0) return Error{};
    if (const Error error = check(cudaMemcpyAsync(to, from, size, kind, stream))) return error;
    return check(cudaStreamSynchronize(stream));
  };
  for (std::size_t fit = 0; fit < placements.size() / placement.size(); ++fit) {
    Error error = copy(x.data(), job.real_columns(fit), x.size_bytes(), cudaMemcpyDeviceToHost);
    if (!error)
      error = copy(pilot.data(), job.pilot(fit), pilot.size_bytes(), cudaMemcpyDeviceToHost);
    if (error) return error;
    cpu::place_rows<Real>({job.plan, model, x.data(), pilot.data(), scratch, placement.data()},
                          cpu::best_instruction_set(), cpu::Pool(1));
    error = copy(&placements[fit * placement.size()], placement.data(), placement.size_bytes(),
                 cudaMemcpyHostToDevice);
    if (error) return error;
  }
  return {};
}

template Error place_on_host(const Job<float>&, const ModelInfo&, std::span<double>, StreamHandle);
template Error place_on_host(const Job<double>&, const ModelInfo&, std::span<double>, StreamHandle);

}  // namespace advest::cuda

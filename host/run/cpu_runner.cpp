#include <sys/mman.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <memory>
#include <string>

#include "host/run/batch_buffers.hpp"
#include "host/run/runner.hpp"

namespace advest {
namespace {

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

// With small pages, faulting in a large latent cache takes a tenth of its fit's time.
void ask_for_huge_pages(std::span<std::byte> memory) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  void* begin = memory.data();
  std::size_t size = memory.size();
  if (std::align(huge_page, huge_page, begin, size) == nullptr) return;
  static_cast<void>(madvise(begin, size, MADV_HUGEPAGE));  // Only a hint.
}

class CpuRunner final : public Runner {
 public:
  CpuRunner(std::size_t threads, cpu::InstructionSet widest)
      : backend_(threads, widest, context().stop) {}

  [[nodiscard]] Hardware hardware() const override {
    return {"cpu", processor_name(), std::string(name(backend_.instruction_set())),
            backend_.threads()};
  }

  [[nodiscard]] MemoryNeed need(const Work& work, const Cell& cell) const override {
    return with_precision(cell, [&]<class Real>(Real) {
      return MemoryNeed{sizes<Real>({work, cell, 1}).minimum,
                        sizes<Real>({work, cell, best_batch_size(work, cell)}).useful};
    });
  }

  double run(const Work& work, std::size_t bytes, const Consumer& consume) override {
    const auto memory = std::make_unique_for_overwrite<std::byte[]>(bytes);
    ask_for_huge_pages({memory.get(), bytes});
    double seconds = 0;
    for (const Part part : work.parts) {
      seconds += with_precision(work.cells[part.cell], [&]<class Real>(Real) {
        return run_part<Real>(work, part, {memory.get(), bytes}, consume);
      });
    }
    return seconds;
  }

 private:
  // A batch takes a few hundredths of a second. That is long enough for the threads to finish
  // together, and short enough for the real samples to stay in the processor's cache.
  [[nodiscard]] std::uint32_t best_batch_size(const Work& work, const Cell& cell) const {
    const auto threads = static_cast<double>(backend_.threads());
    const bool threads_share_a_fit =
        !is_adaptive(cell.options.method) && std::max(cell.n, cell.m) >= cpu::shared_fit_size_min;
    // A batch is also the most that an interruption can lose, so costly fits come in short ones.
    const double each = std::clamp(4e8 / fit_cost(cell), 1.0, 16.0);
    return batch_size(work, cell, 4e6 * threads,
                      threads_share_a_fit ? 1 : std::floor(each) * threads);
  }

  template <class Real>
  [[nodiscard]] MemoryNeed sizes(const BatchShape& shape) const {
    const auto bytes = [&](std::size_t cpu::WorkspaceSize::* level) {
      const auto size = [&](const Batch<Real>& batch) {
        return backend_.workspace_size(batch).*level;
      };
      return bytes_needed<BatchBuffers<Real>>(shape, shape.largest<Real>(size));
    };
    return {bytes(&cpu::WorkspaceSize::minimum), bytes(&cpu::WorkspaceSize::useful)};
  }

  template <class Real>
  double run_part(const Work& work, Part part, std::span<std::byte> memory,
                  const Consumer& consume) {
    // Short of memory, give up long batches first, then cached latents, and threads last.
    const Cell& cell = work.cells[part.cell];
    const auto threads = static_cast<std::uint32_t>(backend_.threads());
    std::uint32_t size = best_batch_size(work, cell);
    while (size > 4 * threads && sizes<Real>({work, cell, size}).useful > memory.size()) size /= 2;
    while (size > 1 && sizes<Real>({work, cell, size}).minimum > memory.size()) size /= 2;

    std::chrono::duration<double> elapsed{0};
    for_each_batch(work, part, size, [&](const BatchShape& shape, std::uint32_t first) {
      const auto began = std::chrono::steady_clock::now();
      const std::size_t before_workspace = bytes_needed<BatchBuffers<Real>>(shape, 1U) - 1;
      Arena arena(memory);
      const auto buffers = BatchBuffers<Real>::carve(
          arena, shape, memory.size() - std::min(memory.size(), before_workspace));
      shape.fill_given(first, buffers.x, buffers.weights);
      if (cell.truth != nullptr) require(backend_.draw(buffers.draw(shape, first)));
      buffers.fit(shape, first, [&](const auto&... call) { return backend_.fit(call...); });
      elapsed += std::chrono::steady_clock::now() - began;
      consume({part.cell, first, buffers.results});
    });
    return elapsed.count();
  }

  cpu::Backend backend_;
};

}  // namespace

std::unique_ptr<Runner> make_cpu_runner(std::size_t threads, cpu::InstructionSet widest) {
  return std::make_unique<CpuRunner>(threads, widest);
}

}  // namespace advest

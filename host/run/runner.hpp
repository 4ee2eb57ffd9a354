// Feeds a study's cells to one back end, in batches, from memory that is set aside once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/run/cell.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/backend.hpp"

namespace advest {

// Consecutive replications of one cell.
struct Part {
  std::size_t cell = 0;
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  [[nodiscard]] std::uint32_t end() const { return first + count; }
};

// The fits that are to be made: some parts of some cells.
struct Work {
  std::span<const Cell> cells;
  std::uint64_t seed = 0;
  std::vector<Part> parts{};
  std::uint32_t longest_part = 0;
  std::uint32_t trace_size = 0;  // Passes to record for each batch's first fit.

  // The same replications of each cell.
  static Work of(std::span<const Cell> cells, std::uint64_t seed, std::uint32_t first,
                 std::uint32_t count) {
    Work work{.cells = cells, .seed = seed};
    for (std::size_t cell = 0; cell < cells.size(); ++cell) work.add({cell, first, count});
    return work;
  }

  void add(Part part) {
    if (part.count > 0) parts.push_back(part);
    longest_part = std::max(longest_part, part.count);
  }
};

// The results are valid only during the call that hands them over.
struct FinishedBatch {
  std::size_t cell;
  std::uint32_t first_replication;
  Results results;
};

// Adapted says where some failed fits ended, but among many fits no failure has an estimate.
constexpr bool keeps_estimate(Status status) {
  return status == Status::converged || status == Status::unfinished;
}

using Consumer = std::function<void(const FinishedBatch&)>;

struct Hardware {
  std::string backend;
  std::string device;
  std::string instruction_set;
  std::size_t threads = 0;  // On the CPU.
  std::string blas{};       // OpenBLAS's kernel type, in a folder from a release that used it.
};

// In bytes.
struct MemoryNeed {
  std::size_t minimum;
  std::size_t useful;
};

class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  [[nodiscard]] virtual Hardware hardware() const = 0;
  [[nodiscard]] virtual MemoryNeed need(const Work& work, const Cell& cell) const = 0;

  // Hands over batches in the order of the parts, and returns the seconds spent fitting.
  // `bytes` is at least every cell's minimum.
  virtual double run(const Work& work, std::size_t bytes, const Consumer& consume) = 0;
};

// The most that any cell needs.
inline MemoryNeed need(const Runner& runner, const Work& work) {
  MemoryNeed most{0, 0};
  for (const Cell& cell : work.cells) {
    const MemoryNeed each = runner.need(work, cell);
    most = {std::max(most.minimum, each.minimum), std::max(most.useful, each.useful)};
  }
  return most;
}

std::unique_ptr<Runner> make_cpu_runner(std::size_t threads, cpu::InstructionSet widest);
// Makes this card current. The index is taken modulo the number of cards.
void choose_gpu(std::size_t index);
// Only after cuda::find_device has succeeded.
std::unique_ptr<Runner> make_cuda_runner(const cuda::Device& device);

}  // namespace advest

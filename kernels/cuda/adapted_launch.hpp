// How many warps work on an AdaptedJob, and each one's memory. This header needs no CUDA toolkit.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/model/bytecode.hpp"
#include "../adapted_job.hpp"
#include "plan.hpp"

namespace advest::cuda {

struct AdaptedLaunch {
  AdaptedJob job;
  std::size_t worker_bytes;
  std::size_t graph_size;  // In doubles: a graph's scalars, and then its rows.
  std::size_t warp_bytes = 0;
  std::byte* workspace = nullptr;

  struct Memory {
    double* graph;
    std::span<std::byte> worker;

    ADVEST_HD static Memory carve(Arena& arena, const AdaptedLaunch& launch) {
      return {arena.take<double>(launch.graph_size).data(),
              arena.take<std::byte>(launch.worker_bytes)};
    }
  };

  static AdaptedLaunch of(AdaptedJob job, const ModelInfo& model) {
    // Drawing again is a small part of a sweep, and kept draws would be most of a warp's memory.
    job.plan.keeps_draws = false;
    AdaptedLaunch launch{job, advest::worker_bytes(job), 0};
    for (int order = 0; order < 2 && model.route == Route::traced; ++order) {
      const traced::Program& program = model.entries->bytecode->program_for(order, false);
      launch.graph_size = std::max(
          launch.graph_size, program.scalar_count() + std::size_t{program.row_count} * warp_size);
    }
    launch.warp_bytes = bytes_needed<Memory>(launch);
    return launch;
  }

  // The most is about what a large card holds at once.
  [[nodiscard]] std::uint32_t warp_count() const { return std::min(job.count, grid_size_max); }
  [[nodiscard]] std::size_t workspace_size() const { return warp_count() * warp_bytes; }
};

}  // namespace advest::cuda

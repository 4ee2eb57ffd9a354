// No figure here was measured on a GPU. docs/performance.md says where each comes from.
#include "host/run/gpu_choice.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "host/model/loader.hpp"
#include "host/run/batch_buffers.hpp"
#include "kernels/can_compress.hpp"
#include "kernels/cuda/plan.hpp"
#include "kernels/job.hpp"

namespace advest {
namespace {

// Seconds for a unit of fit_cost on one thread, with a small polynomial and otherwise.
constexpr double plain_pace = 1.5e-9;
constexpr double usual_pace = 6e-9;
constexpr double seconds_to_compress_point = 0.7e-9;
constexpr std::uint32_t nodes_a_sample = 150;

// A warp's instructions in the fused kernel, for a unit of fit_cost.
struct Instructions {
  double on_nodes;  // They stand for the solver too, so every fit pays them.
  double on_points;
};
constexpr Instructions in_registers{134, 19};
constexpr Instructions by_products{250, 175};
constexpr double instructions_to_compress_point = 10;

// Of an H100. So few warps fit on a multiprocessor that each one's latency sets the pace.
constexpr double seconds_an_instruction = 10 / 1.98e9;
constexpr double shared_bytes_each = 228 * 1024;
constexpr double resident_warps_max = 12;

constexpr double seconds_to_start_card = 1;
constexpr double seconds_to_compile = 60;
constexpr double cross_checked_fits = 3;

double cost_on_nodes(Cell cell) {
  cell.n = cell.m = nodes_a_sample;
  return fit_cost(cell);
}

double seconds_on_thread(const Cell& cell) {
  const Batch<double> batch = cell.batch<double>();
  const double pace = is_plain(batch) ? plain_pace : usual_pace;
  const double exact = pace * fit_cost(cell);
  if (!can_compress(batch)) return exact;
  return std::min(exact,
                  seconds_to_compress_point * (1.0 * cell.n + cell.m) + pace * cost_on_nodes(cell));
}

struct OnFullCard {
  double seconds_a_fit;
  double fits_to_fill_it;
};

OnFullCard on_h100(const Cell& cell) {
  const std::optional<cuda::Plan> plan =
      with_precision(cell, [&]<class Real>(Real) { return cuda::plan_for(cell.batch<Real>()); });
  if (!plan) return {1.9e-9 * fit_cost(cell), 2048};
  const Instructions each = plan->in_registers ? in_registers : by_products;
  const double instructions =
      each.on_nodes * cost_on_nodes(cell) +
      (plan->node_count > 0 ? instructions_to_compress_point * (1.0 * cell.n + cell.m)
                            : each.on_points * fit_cost(cell));
  // The driver keeps a kibibyte of each block's shared memory.
  const double blocks =
      CardTraits{}.multiprocessors *
      std::floor(std::min(shared_bytes_each / static_cast<double>(plan->shared_bytes + 1024),
                          resident_warps_max / plan->warps));
  return {instructions * seconds_an_instruction / (blocks * plan->warps),
          plan->spans_grid ? 0 : blocks};
}

}  // namespace

bool prefers_gpu(const Work& work, const Circumstances& circumstances, const CardTraits& card) {
  if (circumstances.began_on != BackendChoice::automatic)
    return circumstances.began_on == BackendChoice::cuda;
  // The default method's kernel waits on memory, so no count says how fast it is.
  const auto adapts = [](const Cell& cell) {
    return is_adaptive(cell.options.method) || cell.places_by_model();
  };
  if (std::ranges::any_of(work.cells, adapts)) return false;

  const double count = circumstances.fits_a_cell.value_or(work.longest_part);
  const auto threads = static_cast<double>(context().resources.threads * circumstances.ranks);
  const double share_of_h100 =
      std::min(1.0 * card.multiprocessors / CardTraits{}.multiprocessors, 1.0);
  bool compiles = !card.has_machine_code;
  double on_cpu = 0;
  double on_gpu = seconds_to_start_card;
  for (Cell cell : work.cells) {
    cell.nll_points = 0;  // The CPU scores the fits either way.
    const double each_on_cpu = seconds_on_thread(cell) / threads;
    on_cpu += count * each_on_cpu;

    // The solver is in double precision, whatever the passes are in.
    const double slowdown =
        std::max(card.double_slowdown / (cell.precision == Precision::single ? 20.0 : 1.0), 1.0);
    const OnFullCard full = on_h100(cell);
    on_gpu += std::max(count / share_of_h100, full.fits_to_fill_it) * slowdown * full.seconds_a_fit;
    on_gpu += std::min(count, cross_checked_fits) * each_on_cpu;
    // One thread makes the resamples that a card fits.
    if (cell.given != nullptr) on_gpu += count * cell.n * plain_pace;
    compiles = compiles || needs_nvcc(*cell.problem.model) ||
               (cell.truth != nullptr && needs_nvcc(*cell.truth));
  }
  return on_gpu + (compiles ? seconds_to_compile : 0) < on_cpu;
}

}  // namespace advest

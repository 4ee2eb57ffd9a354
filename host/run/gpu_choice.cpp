// No figure here was measured on a GPU. docs/performance.md says where each comes from.
#include "host/run/gpu_choice.hpp"

#include <algorithm>

#include "host/model/loader.hpp"
#include "host/run/batch_buffers.hpp"
#include "kernels/can_compress.hpp"
#include "kernels/job.hpp"

namespace advest {
namespace {

// Seconds for a unit of fit_cost, on one thread and on a full H100.
struct Pace {
  double on_thread;
  double on_card;
  double fits_to_fill_card;
};

constexpr Pace fused_pace{3e-9, 0.06e-9, 264};
constexpr Pace wide_pace{12e-9, 1.9e-9, 2048};

constexpr double seconds_to_compress_point = 1.4e-9;
constexpr std::uint32_t nodes_a_sample = 150;
constexpr double seconds_to_start_card = 1;
constexpr double seconds_to_compile = 30;
constexpr double cross_checked_fits = 3;

// A header has no kernels until nvcc has run, so until then it gets the benefit of the doubt.
bool may_be_fused(const Batch<double>& batch) {
  const ModelInfo& model = *batch.problem.model;
  const bool awaits_kernels =
      needs_nvcc(model) && model.entries->of<double>().on_gpu.draw == nullptr;
  return awaits_kernels ? is_plain(batch) : !cuda::takes_wide_path(batch);
}

double seconds_on_thread(const Cell& cell, const Pace& pace) {
  const double exact = pace.on_thread * fit_cost(cell);
  if (!can_compress(cell.batch<double>())) return exact;
  Cell compressed = cell;
  compressed.n = compressed.m = nodes_a_sample;
  return std::min(exact, seconds_to_compress_point * (1.0 * cell.n + cell.m) +
                             pace.on_thread * fit_cost(compressed));
}

}  // namespace

bool prefers_gpu(const Work& work, const Circumstances& circumstances, const CardTraits& card) {
  if (circumstances.began_on != BackendChoice::automatic)
    return circumstances.began_on == BackendChoice::cuda;
  // Placing such features is much of the work, and beside a GPU one thread would do it all.
  if (std::ranges::any_of(work.cells, &Cell::places_by_model)) return false;

  const double count = circumstances.fits_a_cell.value_or(work.longest_part);
  const auto threads = static_cast<double>(context().resources.threads * circumstances.ranks);
  const double share_of_h100 =
      std::min(1.0 * card.multiprocessors / CardTraits{}.multiprocessors, 1.0);
  bool compiles = !card.has_machine_code;
  double on_cpu = 0;
  double on_gpu = seconds_to_start_card;
  for (Cell cell : work.cells) {
    cell.nll_points = 0;  // The CPU scores the fits either way.
    const bool fused = may_be_fused(cell.batch<double>());
    const Pace& pace = fused ? fused_pace : wide_pace;
    const double each_on_cpu = seconds_on_thread(cell, pace) / threads;
    on_cpu += count * each_on_cpu;

    const bool spans_card = fused && std::max(cell.n, cell.m) >= cuda::shared_fit_size_min;
    const double slowdown = cell.precision == Precision::single ? 1 : card.double_slowdown;
    on_gpu += std::max(count / share_of_h100, spans_card ? 0 : pace.fits_to_fill_card) * slowdown *
              pace.on_card * fit_cost(cell);
    on_gpu += std::min(count, cross_checked_fits) * each_on_cpu;
    // One thread makes the resamples that a card fits.
    if (cell.given != nullptr) on_gpu += count * cell.n * fused_pace.on_thread;
    compiles = compiles || needs_nvcc(*cell.problem.model) ||
               (cell.truth != nullptr && needs_nvcc(*cell.truth));
  }
  return on_gpu + (compiles ? seconds_to_compile : 0) < on_cpu;
}

}  // namespace advest

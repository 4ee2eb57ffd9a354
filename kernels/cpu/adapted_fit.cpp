#include "adapted_fit.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "../adapted_worker.hpp"
#include "adapted_loops.hpp"
#include "fit.hpp"
#include "pool.hpp"
#include "whole_samples.hpp"

namespace advest {

std::size_t worker_bytes(const AdaptedJob& job) {
  return job.places ? bytes_of_worker<PlacingWorker>(job) : bytes_of_worker<FittingWorker>(job);
}

}  // namespace advest

namespace advest::cpu {
namespace {

struct Context {
  const ModelInfo& model;
  Kernels<double> kernels;
  const Pool& pool;
  Pool* helpers = nullptr;  // For a fit that has the threads to itself.
};

adapted::Machine machine_of(const Context& context, BlackBox black_box) {
  using enum InstructionSet;
  constexpr InstructionSet built = ADVEST_WIDEST_INSTRUCTION_SET;
  constexpr std::array stages{adapted_stages<baseline>, adapted_stages<std::min(avx2, built)>,
                              adapted_stages<built>};
  static constexpr auto of = [](const void* own) { return static_cast<const Context*>(own); };
  return {.stages = stages[static_cast<std::size_t>(context.kernels.instruction_set)](),
          .context = &context,
          .simulate =
              +[](const void* own, const double* theta, const Block<double>& block) {
                return of(own)->kernels.model.simulator(theta, block);
              },
          .find_own_features =
              +[](const void* own, const Tile<double>& tile) {
                of(own)->kernels.model.run_formulas(own_features_sweep, tile);
              },
          .propose = +[](const void* own, const DataSummary& data,
                         double* theta) { start_from_data(of(own)->model, data, theta); },
          .sort = +[](const void* own, double* values,
                      std::size_t count) { sort_values(of(own)->kernels, {values, count}); },
          .black_box = black_box,
          .stopped = [](const void* own) { return of(own)->pool.stopped(); },
          .share =
              [](const void* own, std::uint32_t count, adapted::ThreadTask task, const void* work) {
                of(own)->helpers->for_each(count, [&](std::size_t thread, std::size_t) {
                  task(work, static_cast<std::uint32_t>(thread));
                });
              }};
}

// A lone fit shares each sweep among the threads. Otherwise each thread takes whole fits.
AdaptedJob on_threads(AdaptedJob job, std::size_t threads) {
  adapted::Plan& plan = job.plan;
  if (job.count == 1)
    plan.threads = adapted::clamped(static_cast<double>(threads), 1, plan.slices(plan.setup.n));
  return job;
}

}  // namespace

template <class Real>
WorkspaceSize adapted_workspace_size(const Batch<Real>& batch, std::size_t threads) {
  const AdaptedJob job = AdaptedJob::of(batch);
  return {worker_bytes(job), worker_bytes(on_threads(job, threads)) *
                                 std::clamp<std::size_t>(batch.count, 1, threads)};
}

template <class Real>
Error fit_adapted(const Batch<Real>& batch, const Results& results, std::span<std::byte> workspace,
                  Pool& pool, InstructionSet instruction_set) {
  const ModelInfo& model = *batch.problem.model;
  const Context context{model, Kernels<double>::of(model, instruction_set), pool, &pool};
  WholeSimulator whole(model, instruction_set);
  const adapted::Machine machine = machine_of(context, whole.black_box());
  AdaptedJob job = on_threads(AdaptedJob::of(batch, results), pool.size());
  while (job.plan.threads > 1 && worker_bytes(job) > workspace.size()) job.plan.threads /= 2;
  const std::size_t each = worker_bytes(job);

  std::atomic<std::uint32_t> next = 0;
  const std::size_t workers =
      std::min({workspace.size() / each, pool.size(), std::size_t{batch.count}});
  pool.for_each(workers, [&](std::size_t thread, std::size_t) {
    FittingWorker& worker =
        make_worker<FittingWorker>(job, machine, workspace.subspan(thread * each, each));
    for (std::uint32_t fit = next++; fit < batch.count && !pool.stopped(); fit = next++)
      worker.run(fit);
  });
  return pool.outcome();
}

template WorkspaceSize adapted_workspace_size(const Batch<float>&, std::size_t);
template WorkspaceSize adapted_workspace_size(const Batch<double>&, std::size_t);
template Error fit_adapted(const Batch<float>&, const Results&, std::span<std::byte>, Pool&,
                           InstructionSet);
template Error fit_adapted(const Batch<double>&, const Results&, std::span<std::byte>, Pool&,
                           InstructionSet);

template <class Real>
std::size_t row_placer_bytes(const FitPlan& plan) {
  if (!plan.shape.plan.by_model()) return 0;
  return worker_bytes(AdaptedJob::to_place<Real>(plan, 1, nullptr, nullptr, nullptr));
}

template <class Real>
void place_rows(const RowsToPlace<Real>& rows, InstructionSet instruction_set, const Pool& pool) {
  const Context context{rows.model, Kernels<double>::of(rows.model, instruction_set), pool};
  const adapted::Machine machine = machine_of(context, {});
  const AdaptedJob job = AdaptedJob::to_place(rows.plan, 1, rows.x, rows.pilot, rows.placement);
  make_worker<PlacingWorker>(job, machine, rows.scratch).run(0);
}

template std::size_t row_placer_bytes<float>(const FitPlan&);
template std::size_t row_placer_bytes<double>(const FitPlan&);
template void place_rows(const RowsToPlace<float>&, InstructionSet, const Pool&);
template void place_rows(const RowsToPlace<double>&, InstructionSet, const Pool&);

}  // namespace advest::cpu

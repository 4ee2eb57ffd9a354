#include "adapted_fit.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <type_traits>

#include "../../engine/adapted/estimator.hpp"
#include "../../engine/adapted/row_placer.hpp"
#include "../job.hpp"
#include "adapted_loops.hpp"
#include "fit.hpp"
#include "pool.hpp"
#include "whole_samples.hpp"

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
  return {
      .stages = stages[static_cast<std::size_t>(context.kernels.instruction_set)](),
      .simulator = context.kernels.model.simulator,
      .black_box = black_box,
      .run_formulas = context.kernels.model.run_formulas,
      .propose =
          [](const void* own, const DataSummary& data, double* theta) {
            start_from_data(static_cast<const Context*>(own)->model, data, theta);
          },
      .sort =
          [](const void* own, double* values, std::size_t count) {
            sort_values(static_cast<const Context*>(own)->kernels, {values, count});
          },
      .context = &context,
      .stopped = [](const void* own) { return static_cast<const Context*>(own)->pool.stopped(); },
      .share =
          [](const void* own, std::uint32_t count, adapted::ThreadTask task, const void* work) {
            static_cast<const Context*>(own)->helpers->for_each(
                count, [&](std::size_t thread, std::size_t) {
                  task(work, static_cast<std::uint32_t>(thread));
                });
          }};
}

template <class Real>
adapted::Plan adapted_plan(const Batch<Real>& batch) {
  const ModelInfo& model = *batch.problem.model;
  const bool own = batch.problem.features == Features::own;
  return {plan_of(batch, false),
          own ? static_cast<std::uint32_t>(model.own_features) : 0,
          model.route == Route::black_box,
          model.series.has_value(),
          model.series ? model.series->burn : 0,
          model.entries->order_max > 0,
          batch.weighted,
          batch.gaps};
}

// The simulator always runs in double precision, since a probe may be a tiny share of an outcome.
template <class Real>
class Widened {
 public:
  Widened(Arena& arena, std::size_t size)
      : room_(arena.take<double>(std::is_same_v<Real, double> ? 0 : size)) {}

  const double* operator()(const double* values) const { return values; }
  const double* operator()(const float* values) const {
    std::copy_n(values, room_.size(), room_.begin());
    return room_.data();
  }

 private:
  std::span<double> room_;
};

template <class Real>
struct Worker {
  adapted::Estimator estimator;
  Widened<Real> columns;
  Widened<Real> weights;

  Worker(const adapted::Plan& plan, const adapted::Machine& machine, Arena& arena)
      : estimator(plan, machine, arena),
        columns(arena, std::size_t{plan.shape.plan.columns()} * plan.setup.n),
        weights(arena, plan.weighted ? plan.setup.n : 0) {}

  static std::size_t bytes(const adapted::Plan& plan) {
    Arena arena = Arena::counting();
    const adapted::Machine unused{};
    [[maybe_unused]] const Worker counted(plan, unused, arena);
    return arena.bytes_used();
  }
};

// A lone fit shares each sweep among the threads. Otherwise each thread takes whole fits.
template <class Real>
adapted::Plan on_threads(adapted::Plan plan, const Batch<Real>& batch, std::size_t threads) {
  if (batch.count == 1)
    plan.threads = adapted::clamped(static_cast<double>(threads), 1, plan.slices(batch.n));
  return plan;
}

}  // namespace

template <class Real>
WorkspaceSize adapted_workspace_size(const Batch<Real>& batch, std::size_t threads) {
  const adapted::Plan plan = adapted_plan(batch);
  return {Worker<Real>::bytes(plan), Worker<Real>::bytes(on_threads(plan, batch, threads)) *
                                         std::clamp<std::size_t>(batch.count, 1, threads)};
}

template <class Real>
Error fit_adapted(const Batch<Real>& batch, const Results& results, std::span<std::byte> workspace,
                  Pool& pool, InstructionSet instruction_set) {
  const ModelInfo& model = *batch.problem.model;
  const Context context{model, Kernels<double>::of(model, instruction_set), pool, &pool};
  WholeSimulator whole(model, instruction_set);
  const adapted::Machine machine = machine_of(context, whole.black_box());
  adapted::Plan plan = on_threads(adapted_plan(batch), batch, pool.size());
  while (plan.threads > 1 && Worker<Real>::bytes(plan) > workspace.size()) plan.threads /= 2;
  const std::size_t each = Worker<Real>::bytes(plan);
  const Job<Real> job = Job<Real>::of(batch);

  std::atomic<std::uint32_t> next = 0;
  const std::size_t workers =
      std::min({workspace.size() / each, pool.size(), std::size_t{batch.count}});
  pool.for_each(workers, [&](std::size_t thread, std::size_t) {
    Arena arena(workspace.subspan(thread * each, each));
    Worker<Real> worker(plan, machine, arena);
    for (std::uint32_t fit = next++; fit < batch.count && !pool.stopped(); fit = next++) {
      const adapted::Observed rows{
          {worker.columns(job.real_columns(fit)), batch.n},
          batch.n,
          batch.clusters.empty() ? nullptr : batch.clusters.data(),
          plan.weighted ? worker.weights(&batch.weights[std::size_t{fit} * batch.n]) : nullptr};
      worker.estimator.fit(rows, job.pilot(fit), job.stream(fit, Role::fake));
      worker.estimator.write(results, fit);
    }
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
  Arena arena = Arena::counting();
  const adapted::Plan own = adapted::RowPlacer::plan_for(plan, false);
  const adapted::Machine unused{};
  [[maybe_unused]] const adapted::RowPlacer counted(own, unused, arena);
  [[maybe_unused]] const Widened<Real> widened(
      arena, std::size_t{plan.shape.plan.columns()} * own.setup.n);
  return arena.bytes_used();
}

template <class Real>
void place_rows(const RowsToPlace<Real>& rows, InstructionSet instruction_set, const Pool& pool) {
  const Context context{rows.model, Kernels<double>::of(rows.model, instruction_set), pool};
  const adapted::Machine machine = machine_of(context, {});
  const adapted::Plan plan = adapted::RowPlacer::plan_for(rows.plan, rows.pilot != nullptr);
  const std::uint32_t n = plan.setup.n;
  Arena arena(rows.scratch);
  adapted::RowPlacer placer(plan, machine, arena);
  const Widened<Real> widened(arena, rows.model.columns() * n);
  placer.place({{widened(rows.x), n}, n}, rows.pilot, rows.placement);
}

template <class Real>
void place_rows(const RowsToPlace<Real>& rows) {
  place_rows(rows, best_instruction_set(), Pool(1));
}

template std::size_t row_placer_bytes<float>(const FitPlan&);
template std::size_t row_placer_bytes<double>(const FitPlan&);
template void place_rows(const RowsToPlace<float>&, InstructionSet, const Pool&);
template void place_rows(const RowsToPlace<double>&, InstructionSet, const Pool&);
template void place_rows(const RowsToPlace<float>&);
template void place_rows(const RowsToPlace<double>&);

}  // namespace advest::cpu

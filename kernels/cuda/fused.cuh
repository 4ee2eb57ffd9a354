// The fused kernel, which takes each fit of a batch from its real sample to its standard errors.
//
// All of it is the same for every model, but for its `Models`. That has, for a TeamFit `at`:
//
//   propose(proposal), and move(at) whenever theta has changed, by the team's first thread;
//   simulate(at, order) and run_formulas(at, sweep), for a lane's point of its warp's tile;
//   sum_in_registers(at, sweep), if it `has_register_sums` for any features.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "../../engine/pass/assembler.hpp"
#include "../../engine/solve/driver.hpp"
#include "nodes.cuh"
#include "runtime.hpp"
#include "team_fit.cuh"
#include "warp_products.cuh"

namespace advest::cuda {

// Makes the fit, with its columns' moments, and copies any outcomes that are to be sorted.
template <class Real>
ADVEST_DEVICE_CALL void survey(const TeamFit<Real> at) {
  const FitPlan& plan = at.job().plan;
  const Team team = at.team();
  const std::uint32_t n = plan.setup.n;
  const Columns<const Real> x{at.job().real_columns(at.index), n};
  ADVEST_ROLLED
  for (std::size_t c = 0; c < plan.shape.plan.columns(); ++c) {
    const double origin = x[c][0];
    double sum = 0;
    double squares = 0;
    for (std::uint32_t row = team.rank(); row < n; row += team.size()) {
      const double value = x[c][row];
      sum += value - origin;
      squares += (value - origin) * (value - origin);
      if (c * n < at.plan().sorted_count) at.buffers().sorted[c * n + row] = value;
    }
    sum = warp_sum(sum);
    squares = warp_sum(squares);
    if (lane() < 2) at.totals()[2 * c + lane()] = lane() == 0 ? sum : squares;
  }
  const double* const sums = at.gather_totals(2 * plan.shape.plan.columns());
  on_leader(team, [&] {
    new (&at.state()) TeamState<Real>();
    Fit::place(plan, at.buffers().fit, at.plan().fit_bytes, &at.state().helpers)
        .survey([&](std::size_t c) {
          return ColumnMoments::of(x[c][0], sums[2 * c], sums[2 * c + 1], n);
        });
  });
}

// Placement's phases after the survey.
template <class Real>
ADVEST_DEVICE_CALL void place_steps(const TeamFit<Real> at) {
  const FitPlan& plan = at.job().plan;
  double* const sorted = at.buffers().sorted;
  const auto sort_each_outcome = [&] {
    for (std::size_t first = 0; first < at.plan().sorted_count; first += plan.setup.n)
      sort(at.team(), sorted + first, plan.setup.n);
  };
  if (!at.fit().running()) return;
  sort_each_outcome();
  on_leader(at.team(), [&] {
    const double* const placement = at.fused->placements + at.index * plan.row_placement_size();
    at.fit().find_residuals(at.job().real_columns(at.index), plan.placed_rows(placement), sorted);
  });
  if (!at.fit().running()) return;
  if (sorts_residuals(plan.shape.plan)) sort_each_outcome();
  on_leader(at.team(), [&] { at.fit().place_steps(sorted); });
}

// The team must synchronise between this and the first sweep.
template <class Real>
ADVEST_DEVICE_CALL void fill_cache(const TeamFit<Real> at, const Role role) {
  Real* const cached = at.cache(role);
  if (cached == nullptr) return;
  const FitPlan& plan = at.job().plan;
  const std::uint32_t m = plan.setup.m;
  for (std::uint32_t c = 0; c < plan.shape.latents; ++c) {
    for (std::uint32_t group = threadIdx.x; group < groups_covering(m); group += blockDim.x) {
      const auto draws =
          draw_column<Value<Real>>(plan.latents[c], at.job().stream(at.index, role), c, 0, group);
      ADVEST_UNROLL
      for (std::uint32_t slot = 0; slot < group_size; ++slot) {
        const std::uint32_t row = draw_index(group, slot);
        if (row < m) cached[c * m + row] = draws[slot].raw;
      }
    }
  }
}

// A thread's part in its team's fit.
template <class Real, class Models, bool in_registers>
class TeamWorker {
 public:
  __device__ TeamWorker(TeamFit<Real> at, const Models& models) : at_(at), models_(models) {}

  __device__ __forceinline__ void run() const {
    const Job<Real>& job = at_.job();
    survey(at_);
    if constexpr (in_registers) {
      fill_cache(at_, Role::fake);
      fill_cache(at_, Role::second);
    } else if (job.plan.shape.plan.by_quantiles()) {
      place_steps(at_);
    }
    on_leader(at_.team(), [&] {
      if (!running()) return;
      models_.propose(at_.fit().proposal());
      at_.fit().begin(job.plan, job.pilot(at_.index), job.stream(at_.index, Role::real));
      models_.move(at_);
    });
    drive(job.plan.setup, *this);
    if (at_.team().rank() == 0) at_.fit().write(job.results, at_.index);
  }

  [[nodiscard]] __device__ bool running() const { return at_.fit().running(); }
  [[nodiscard]] __device__ Pass pass() const { return at_.fit().search().pass; }

  // A pass sweeps the real sample first, so that is compressed before a tile overwrites its values.
  __device__ __forceinline__ void sum(Sweep sweep) const {
    const FitPlan& plan = at_.job().plan;
    const Team team = at_.team();
    const std::uint32_t rows = at_.extent(sweep.role).rows;
    const bool stale = at_.state().compressed_rows[static_cast<std::size_t>(sweep.role)] != rows;
    if (at_.fit().rule() != Rule::exact && stale) compress(at_, sweep.role, rows);

    double* const sums = at_.fit().sums(sweep.role);
    if constexpr (in_registers) {
      const auto used = static_cast<std::uint32_t>(plan.layout().used(sweep.pass, sweep.real()));
      at_.clear_totals(used);
      models_.sum_in_registers(at_, sweep);
      const double* const totals = at_.gather_totals(used);
      ADVEST_ROLLED
      for (std::uint32_t i = team.rank(); i < used; i += team.size()) sums[i] = totals[i];
    } else {
      sum_by_products(at_, models_, sweep);
      const double* const totals =
          at_.gather_totals(static_cast<std::uint32_t>(Products(plan.shape, sweep).size()));
      if (team.rank() == 0)
        Assembler(at_.tile().shape, at_.tile().fit).assemble(sweep, totals, sums);
    }
    synchronise(team);  // Or the totals would be cleared, or the sums read, too soon.
  }

  // Each sweep ends in a barrier, so no thread still reads the solver when it steps.
  __device__ __forceinline__ void advance() const {
    if (at_.team().warp() == 0) {
      lead_solver(at_.state().helpers, [&] {
        at_.fit().advance(at_.job().results, at_.index == 0);
        models_.move(at_);
      });
    }
    synchronise(at_.team());  // Or a thread would test running() before the solver has stepped.
  }

 private:
  TeamFit<Real> at_;
  const Models& models_;
};

template <bool in_registers, class Real, class Models>
__device__ __forceinline__ void fit_in_turn(const FusedJob<Real>& fused, const Models& models) {
  const Plan& plan = fused.plan;
  const Team team{plan.spans_grid};
  if (threadIdx.x == 0) {
    Arena shared({dynamic_shared_memory(), plan.shared_bytes}, widest_load);
    Arena global({fused.workspace + team.index() * plan.global_bytes, plan.global_bytes},
                 widest_load);
    TeamFit<Real>::buffers() = TeamBuffers<Real>::carve(shared, global, plan);
  }
  __syncthreads();  // Or a thread would look for its buffers before they are carved.
  for (std::uint32_t fit = team.index(); fit < fused.count; fit += team.count())
    TeamWorker<Real, Models, in_registers>({&fused, fit}, models).run();
}

// One kernel serves both precisions, since most of its code is the solver's.
struct EitherJob {
  bool single;
  union {
    FusedJob<float> in_single;
    FusedJob<double> in_double;
  };

  explicit EitherJob(const FusedJob<float>& job) : single(true), in_single(job) {}
  explicit EitherJob(const FusedJob<double>& job) : single(false), in_double(job) {}
};

// Three blocks leave a thread 168 registers, and two leave it 255. Tiles fill shared memory before
// a third would be of use. Threads read a __grid_constant__ argument where it lies, without copies.
template <class Models, bool in_registers>
__global__ void __launch_bounds__(block_size_max, in_registers ? 3 : 2)
    fit_replications(const __grid_constant__ EitherJob job, const __grid_constant__ Models models) {
  if (job.single) return fit_in_turn<in_registers>(job.in_single, models);
  fit_in_turn<in_registers>(job.in_double, models);
}

template <class Real, class Models>
Error launch_fused(const FusedJob<Real>& fused, const Models& models, StreamHandle stream) {
  static_assert(sizeof(EitherJob) + sizeof(models) <= 4096,
                "more than a kernel's arguments may take");
  const ProfiledRange range("advest fit");
  const Plan& plan = fused.plan;
  const auto kernel = plan.in_registers ? fit_replications<Models, Models::has_register_sums>
                                        : fit_replications<Models, false>;
  // Always the same limit, so that calls on several threads cannot undo each other's.
  if (const Error error = check(cudaFuncSetAttribute(
          kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, opted_shared_bytes_max))) {
    return error;
  }
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(plan.team_count(fused.count));
  config.blockDim = dim3(plan.warps * warp_size);
  config.dynamicSmemBytes = plan.shared_bytes;
  config.stream = stream;
  if (plan.spans_grid) {
    config.gridDim = dim3(grid_size_max);
    if (const Error error = keep_resident(kernel, config)) return error;
    config.attrs = &cooperative;
    config.numAttrs = 1;
  }
  return check(cudaLaunchKernelEx(&config, kernel, EitherJob(fused), models));
}

}  // namespace advest::cuda

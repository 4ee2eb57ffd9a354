#include "plan.hpp"

#include <algorithm>

#include "graph_plan.hpp"

namespace advest::cuda {
namespace {

// Sets the plan's sizes of shared and of global memory.
template <class Real>
void measure(Plan& plan) {
  plan.shares_sorted =
      !plan.spans_grid && plan.sorted_count * sizeof(double) <= plan.warps * plan.scratch_bytes;
  Arena shared = Arena::counting(widest_load);
  Arena global = Arena::counting(widest_load);
  TeamBuffers<Real>::carve(shared, global, plan);
  plan.shared_bytes = shared.bytes_used();
  plan.global_bytes = global.bytes_used();
}

// While one lane steps the solver, further warps only wait. So a fit has them only if its points
// are most of its work, and a compressed point costs about a sixteenth of a summed one.
std::uint32_t wanted_warps(const FitPlan& plan) {
  const std::uint32_t size = std::max(plan.setup.n, plan.setup.m);
  return size <= (plan.compressed ? 16 : 1) * 2048U ? 1 : block_size_max / warp_size;
}

template <class Real>
Plan with_sizes(const Job<Real>& job, const ModelInfo& model) {
  const FitPlan& fit = job.plan;
  const Shape& shape = fit.shape;
  const GraphNeeds graph = GraphNeeds::of(model);
  const std::size_t bins = fit.bin_count_max();
  const std::size_t rows = shape.in_registers ? 0 : shape.rows.count + graph.row_count;
  Plan plan{};
  plan.spans_grid = std::max(fit.setup.n, fit.setup.m) >= shared_fit_size_min;
  plan.in_registers = shape.in_registers;
  plan.refinement = bin_refinement(fit.setup.n);
  plan.scratch_bytes = std::max(rows * warp_tile_stride<Real> * sizeof(Real),
                                bins * cells_per_bin * sizeof(CellTally));
  plan.total_count = std::max({shape.in_registers ? fit.sum_count() : Products::size_max(shape),
                               bin_moment_count * bins, std::size_t{2} * shape.plan.columns()});
  plan.scalar_count = graph.scalar_room();
  plan.fit_bytes = Fit::bytes(fit);
  plan.node_count = Nodes<Real>::memory_size(bins);
  plan.sorted_count = job.sorted_size();
  plan.cache_count = std::size_t{shape.latents} * fit.setup.m;
  return plan;
}

// Only sums in registers are quick enough for drawing again to matter.
template <class Real>
Plan with_cache(Plan plan, const Job<Real>& job) {
  const bool wanted = job.plan.shape.in_registers && !job.plan.compressed && !plan.spans_grid;
  const std::size_t taken = plan.shared_bytes + widest_load;
  if (!wanted || taken > shared_bytes_max) return plan;
  const std::size_t room = (shared_bytes_max - taken) / (plan.cache_count * sizeof(Real));
  plan.cached_roles = std::min(job.drawn_count(), static_cast<std::uint32_t>(room));
  measure<Real>(plan);
  return plan;
}

}  // namespace

template <class Real>
std::optional<Plan> Plan::of(const Job<Real>& job, const ModelInfo& model) {
  Plan plan = with_sizes(job, model);
  for (const bool shares_fit : {!plan.spans_grid, false}) {
    plan.shares_fit = shares_fit;
    for (plan.warps = wanted_warps(job.plan); plan.warps > 0; --plan.warps) {
      measure<Real>(plan);
      if (plan.shared_bytes <= opted_shared_bytes_max) return with_cache(plan, job);
    }
  }
  return std::nullopt;
}

template std::optional<Plan> Plan::of(const Job<float>&, const ModelInfo&);
template std::optional<Plan> Plan::of(const Job<double>&, const ModelInfo&);

}  // namespace advest::cuda

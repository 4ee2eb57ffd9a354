#include "fit.hpp"

#include <algorithm>
#include <atomic>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <utility>

#include "../../engine/solve/driver.hpp"
#include "../can_compress.hpp"
#include "../validate.hpp"
#include "accumulator.hpp"
#include "adapted_fit.hpp"
#include "workspace.hpp"

namespace advest::cpu {
namespace {

template <class Real>
Job<Real> job_of(const Batch<Real>& batch, const Results& results = {}) {
  const bool in_registers = batch.path != Path::wide && uses_features(batch.options.method) &&
                            register_features_index(batch.problem.plan()) < register_features_count;
  Job<Real> job = Job<Real>::of(batch, results, in_registers);
  job.plan.compressed = can_compress(batch);
  job.plan.by_rows = batch.path != Path::wide && RowSumLayout::serves(job.plan.shape);
  return job;
}

// Takes one fit after another from its real sample to its results, on one thread or on all.
template <class Real>
class FitWorker {
 public:
  FitWorker(const Job<Real>& job, const ModelInfo& model, Kernels<Real> kernels, Pool& pool,
            const Workspace<Real>& workspace, std::size_t thread)
      : job_(job),
        plan_(job.plan),
        model_(model),
        kernels_(kernels),
        pool_(pool),
        workspace_(workspace),
        own_(workspace.of_thread(thread)),
        buffers_(workspace.of_fit(thread)),
        accumulator_(plan_, kernels, pool, own_.accumulator) {}

  void run(std::uint32_t index) {
    index_ = index;
    fit_ = &Fit::place(plan_, buffers_.fit.data(), buffers_.fit.size());
    place_features(*fit_,
                   {plan_, model_, job_.real_columns(index), job_.pilot(index), buffers_.row_placer,
                    buffers_.row_placement.data()},
                   kernels_, pool_, buffers_.sorted);
    for (const Role role : roles) sample(role) = job_.sample(index, role);
    compressed_rows_ = {};
    cached_ = false;
    fit_->begin(plan_, job_.pilot(index), job_.stream(index, Role::real));
    drive(plan_.setup, *this);
    if (!job_.results.influences.empty()) write_influences();
    fit_->write(job_.results, index);
  }

  [[nodiscard]] bool running() const { return fit_->running() && !pool_.stopped(); }
  [[nodiscard]] Pass pass() const { return fit_->search().pass; }
  void advance() { fit_->advance(job_.results, index_ == 0); }

  void sum(Sweep sweep) {
    if (!cached_ && fit_->rule() == Rule::exact) fill_cache();
    const Extent extent = sample(sweep.role).extent =
        plan_.setup.extent(sweep.role, fit_->search().subsample_level);
    if (fit_->rule() != Rule::exact && nodes_of(sweep.role, extent).usable()) {
      Samples<Real> compressed;
      const Sample<Real>& own = compressed[static_cast<std::size_t>(sweep.role)] =
          nodes_of(sweep.role, extent).sample(fit_->rule());
      return accumulator_.sum(sweep, fit_->view(), compressed, {0, Piece::total(own.extent)},
                              fit_->sums(sweep.role));
    }
    const FitView view = fit_->view();
    const Slices slices =
        sums_by_rows(plan_, extent)
            ? Slices({extent.rows}, std::max(tile_size, Slices::size_min / extent.copies))
            : Slices(extent);
    add_slices(slices, {fit_->sums(sweep.role), plan_.sum_count()},
               [&](Accumulator<Real>& accumulator, Slice slice, double* sums) {
                 accumulator.sum(sweep, view, samples_, slice, sums);
               });
  }

 private:
  static constexpr std::array roles{Role::real, Role::fake, Role::second};

  Sample<Real>& sample(Role role) { return samples_[static_cast<std::size_t>(role)]; }

  // Makes the nodes of a sample's leading part, unless they are at hand. If they are not usable,
  // that part is summed as it is.
  const Nodes<Real>& nodes_of(Role role, Extent extent) {
    const auto index = static_cast<std::size_t>(role);
    Nodes<Real>& nodes = nodes_[index];
    if (std::exchange(compressed_rows_[index], extent.rows) == extent.rows) return nodes;
    const std::size_t size = buffers_.nodes.size() / role_count;
    nodes = Nodes<Real>(buffers_.nodes.subspan(index * size, size));
    if (extent.rows < compressed_size_min) return nodes;
    if (role == Role::real && !buffers_.sorted.empty() && !sorts_residuals(plan_.shape.plan)) {
      nodes.add_sorted(buffers_.sorted, refinement_);
      return nodes;
    }
    if (role != Role::real && plan_.setup.options.by_quadrature()) {
      nodes.add_quadrature(plan_.latents[0], extent.rows, refinement_);
      return nodes;
    }
    const DataSummary data = fit_->proposal().data;
    const Grid grid = role == Role::real ? Grid::of_data(data.mean[0], data.sd[0], refinement_)
                                         : Grid::of_latent(plan_.latents[0], refinement_);
    const auto moments = buffers_.bin_moments.first(bin_moment_count * grid.count);
    std::ranges::fill(moments, 0.0);
    if (role == Role::real) {
      add_bin_moments(grid, std::span(sample(role).values[0], extent.rows), moments.data());
    } else {
      // Each slice ends by going through all its cells, so these are longer than a pass's.
      add_slices(Slices(extent, 16 * Slices::size_min), moments,
                 [&](Accumulator<Real>& accumulator, Slice slice, double* sums) {
                   accumulator.sum_bins(grid, sample(role), slice, sums);
                 });
    }
    nodes.add_grid(grid, moments.data());
    return nodes;
  }

  // `find(accumulator, slice, sums)` writes one slice's sums. `totals` begin at zero.
  template <class Find>
  void add_slices(Slices slices, std::span<double> totals, const Find& find) {
    if (slices.count() == 1) return find(accumulator_, slices[0], totals.data());
    const auto threads = static_cast<std::uint32_t>(workspace_.shared() ? workspace_.threads() : 1);
    const auto at_once =
        static_cast<std::uint32_t>(own_.slice_sums.size() / totals.size() * threads);
    const auto sums_of = [&](std::uint32_t i) {
      const auto own = i % threads == 0 ? own_ : workspace_.of_thread(i % threads);
      return own.slice_sums.data() + i / threads * totals.size();
    };
    for (std::uint32_t first = 0; first < slices.count(); first += at_once) {
      const std::uint32_t count = std::min(at_once, slices.count() - first);
      std::atomic<std::uint32_t> next = 0;
      const auto work = [&](Accumulator<Real>& accumulator) {
        for (std::uint32_t i = next++; i < count; i = next++) {
          find(accumulator, slices[first + i], sums_of(i));
        }
      };
      share(std::min(threads, count), [&](std::size_t thread) {
        if (thread == 0) return work(accumulator_);
        Accumulator<Real> other(plan_, kernels_, pool_, workspace_.of_thread(thread).accumulator);
        work(other);
      });
      for (std::uint32_t i = 0; i < count; ++i) {
        std::ranges::transform(totals, std::span(sums_of(i), totals.size()), totals.begin(),
                               std::plus());
      }
    }
  }

  // Calls `work(index)` for each index below `count`, on all the threads if they share this fit.
  template <class Work>
  void share(std::size_t count, const Work& work) {
    if (workspace_.shared()) {
      return pool_.for_each(count, [&](std::size_t index, std::size_t) { work(index); });
    }
    for (std::size_t index = 0; index < count; ++index) work(index);
  }

  // Draws as many latents as there is room for, so that each pass need not.
  void fill_cache() {
    cached_ = true;
    const std::size_t room = workspace_.cached();
    Real* next = buffers_.cache.data();
    for (const Role role : roles) {
      if (!job_.draws(role) || room == 0) continue;
      Sample<Real>& drawn = sample(role);
      const Columns<Real> cache{next, room};
      next += room * plan_.shape.latents;
      drawn.values = cache;
      drawn.stored_count = room;
      drawn.extent = plan_.setup.subsample(0);
      drawn.copy_stride = cached_copy_stride(drawn.extent);
      const auto whole_tiles = room / drawn.copy_stride * Piece::total({drawn.extent.rows});
      share(whole_tiles + divide_up(room % drawn.copy_stride, tile_size), [&](std::size_t index) {
        const Piece piece = Piece::of(drawn.extent, static_cast<std::uint32_t>(index));
        if (!drawn.stored(piece)) return;
        kernels_.common.draw_latents({drawn.stream, piece.copy, piece.row, strata_of(plan_.setup)},
                                     {plan_.latents.data(), plan_.shape.latents}, piece.count,
                                     {cache.first + drawn.offset(piece), room});
      });
    }
  }

  // The estimate's error is about -A^-1 times the mean of the rows' terms.
  void write_influences() {
    const std::size_t n = plan_.setup.n;
    const std::size_t k = plan_.shape.k;
    const std::size_t p = plan_.free_count;
    const auto out = job_.results.influences.subspan(index_ * n * p, n * p);
    const bool converged = fit_->search().status == Status::converged;
    std::ranges::fill(out, converged ? 0 : not_a_number);
    const auto& inverse = fit_->search().sandwich.influence;
    const Extent rows = sample(Role::real).extent;
    for (std::uint32_t index = 0; index < Piece::total(rows) && converged; ++index) {
      const Piece piece = Piece::of(rows, index);
      const Tile<Real>& tile =
          accumulator_.evaluate({Pass::variance, Role::real}, fit_->view(), samples_, piece);
      for (std::size_t i = 0; i < k + p; ++i) {
        const Real* const terms =
            tile.row(tile.shape.rows.gram + (i < k ? i : k + plan_.free[i - k]));
        for (std::size_t j = 0; j < p; ++j) {
          const double factor = inverse(j, i) / static_cast<double>(n);
          for (std::size_t row = 0; row < piece.count; ++row) {
            out[j * n + piece.row + row] -= factor * terms[row];
          }
        }
      }
    }
  }

  const Job<Real>& job_;
  const FitPlan& plan_;
  const ModelInfo& model_;
  Kernels<Real> kernels_;
  Pool& pool_;
  const Workspace<Real>& workspace_;
  ThreadBuffers<Real> own_;
  FitBuffers<Real> buffers_;
  Accumulator<Real> accumulator_;
  double refinement_ = bin_refinement(plan_.setup.n);

  // Of the fit in hand.
  std::uint32_t index_ = 0;
  Fit* fit_ = nullptr;
  Samples<Real> samples_;
  std::array<Nodes<Real>, role_count> nodes_;
  std::array<std::uint32_t, role_count> compressed_rows_{};  // How many each stands for.
  bool cached_ = false;
};

}  // namespace

template <class Real>
void sort_values(Kernels<Real> kernels, std::span<double> values) {
  if (values.size() <= sorted_run_max) return kernels.common.sort(values);
  boost::sort::pdqsort_branchless(values.begin(), values.end());
}

template <class Real>
void place_features(Fit& fit, const RowsToPlace<Real>& rows, Kernels<Real> kernels,
                    const Pool& pool, std::span<double> sorted) {
  const FitPlan& plan = rows.plan;
  const auto sort_each_outcome = [&] {
    for (std::size_t first = 0; first < sorted.size() && fit.running();
         first += plan.placing_rows) {
      sort_values(kernels, sorted.subspan(first, plan.placing_rows));
    }
  };
  fit.survey(rows.x, sorted.data());
  if (plan.shape.plan.by_model() && fit.running()) place_rows(rows, kernels.instruction_set, pool);
  if (plan.shape.plan.by_quantiles()) {
    sort_each_outcome();
    fit.find_residuals(rows.x, plan.placed_rows(rows.placement), sorted.data());
    if (sorts_residuals(plan.shape.plan)) sort_each_outcome();
    fit.place_steps(sorted.data());
  }
  if (fit.running()) start_from_data(rows.model, fit.proposal().data, fit.proposal().theta);
}

template <class Real>
WorkspaceSize Backend::workspace_size(const Batch<Real>& batch) const {
  if (validate_sizes(as_used(batch))) return {};  // fit says what is wrong.
  if (is_adaptive(batch.options.method)) return adapted_workspace_size(batch, threads());
  return Workspace<Real>(job_of(as_used(batch)), batch.count, threads()).size();
}

template <class Real>
Error Backend::fit(const Batch<Real>& batch, const Results& results,
                   std::span<std::byte> workspace) {
  if (const Error error = validate(as_used(batch), results)) return error;
  if (!batch.problem.model->entries->is_compiled()) return not_compiled;
  if (workspace.size() < workspace_size(batch).minimum) {
    return {ErrorCode::workspace_too_small, "the workspace is below workspace_size().minimum"};
  }
  Pool& pool = *pool_;
  if (is_adaptive(batch.options.method))
    return fit_adapted(batch, results, workspace, pool, instruction_set_);
  const auto kernels = Kernels<Real>::of(*batch.problem.model, instruction_set_);
  const Job<Real> job = job_of(as_used(batch), results);
  Workspace<Real> layout(job, batch.count, pool.size());
  layout.use(workspace);
  // Runs of fits keep threads off each other's cache lines, and are short enough to end level.
  const auto run_length = static_cast<std::uint32_t>(1 + batch.count / (64 * layout.threads()));
  std::atomic<std::uint32_t> next = 0;
  const auto work = [&](std::size_t thread, std::size_t) {
    FitWorker<Real> worker(job, *batch.problem.model, kernels, pool, layout, thread);
    for (std::uint32_t first = 0; (first = next.fetch_add(run_length)) < batch.count;) {
      const std::uint32_t end = std::min(first + run_length, batch.count);
      for (std::uint32_t fit = first; fit < end && !pool.stopped(); ++fit) worker.run(fit);
    }
  };
  // A lone task runs on this thread, and leaves the pool free for the fit that is shared.
  pool.for_each(layout.fits_at_once(), work);
  return pool.outcome();
}

template void sort_values(Kernels<double>, std::span<double>);
template void place_features(Fit&, const RowsToPlace<double>&, Kernels<double>, const Pool&,
                             std::span<double>);
template WorkspaceSize Backend::workspace_size(const Batch<float>&) const;
template Error Backend::fit(const Batch<float>&, const Results&, std::span<std::byte>);
template WorkspaceSize Backend::workspace_size(const Batch<double>&) const;
template Error Backend::fit(const Batch<double>&, const Results&, std::span<std::byte>);

}  // namespace advest::cpu

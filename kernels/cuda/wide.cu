// The wide path on a GPU. Solvers stay on the device; between passes, the host only learns which
// pass comes next and how many fits want it.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/math/arena.hpp"
#include "../../engine/solve/driver.hpp"
#include "blas.hpp"
#include "plumbing.hpp"
#include "runtime.hpp"
#include "wide.hpp"
#include "wide_kernels.cuh"

namespace advest::cuda {
namespace {

template <class Real>
struct WideWorkspace {
  std::span<std::byte> blas;
  std::span<std::byte> scratch;
  Fits fits;
  std::span<double> sorted;
  std::span<double> spare;
  std::span<Tile<Real>> tiles;
  std::span<Real> values;
  std::span<Real> products;

  static WideWorkspace carve(Arena& arena, const Job<Real>& job, std::size_t count) {
    const Setup& setup = job.plan.setup;
    const std::size_t fit_bytes = Fit::bytes(job.plan);
    const std::size_t tile_values = std::size_t{job.plan.shape.rows.count} * tile_stride;
    const std::size_t product_count = Products::size_max(job.plan.shape);
    // Enough tiles at once to fill a card, unless that would take over 64 MiB.
    const std::size_t affordable =
        (std::size_t{64} << 20) / ((tile_values + product_count) * sizeof(Real));
    const std::size_t wanted =
        count * std::max(Piece::total({setup.n}), Piece::total(setup.subsample(0)));
    const std::size_t slots = std::clamp<std::size_t>(std::min(wanted, affordable), 1, 4096);
    return {.blas = arena.take<std::byte>(blas_workspace_size),
            .scratch = arena.take<std::byte>(scratch_size(count * job.plan.shape.plan.outcomes)),
            .fits = {.memory = arena.take<std::byte>(count * fit_bytes).data(),
                     .bytes_each = fit_bytes,
                     .count = count,
                     .products = arena.take<double>(count * role_count * product_count).data(),
                     .product_count = product_count,
                     .helpers = arena.take<Helpers>(count).data(),
                     .proposals = arena.take<Proposal>(count).data(),
                     .pending = arena.take<std::uint32_t>(count).data(),
                     .chosen = arena.take<std::uint32_t>(count).data()},
            .sorted = arena.take<double>(count * job.sorted_size()),
            .spare = arena.take<double>(count * job.sorted_size()),
            .tiles = arena.take<Tile<Real>>(slots),
            .values = arena.take<Real>(slots * tile_values),
            .products = arena.take<Real>(slots * product_count)};
  }
};

// After its first error, it enqueues nothing more.
template <class Real>
class WideBatch {
 public:
  WideBatch(const Batch<Real>& batch, const Results& results, Arena arena, StreamHandle stream)
      : job_(Job<Real>::of(batch, results)),
        model_(*batch.problem.model),
        kernels_(model_.entries->of<Real>().on_gpu),
        work_(WideWorkspace<Real>::carve(arena, job_, batch.count)),
        stream_(stream) {}

  Error run(const double* placements) {
    attempt([&] { return begin_products(work_.blas, stream_); });
    prepare(placements);
    drive(job_.plan.setup, *this);
    on_fits(write_results, work_.fits.count, job_.results, work_.fits);
    return error_;
  }

  // The driver sees the fits that want the earliest kind of pass as one fit.
  bool running() {
    attempt([&] {
      return select_greatest({work_.fits.pending, work_.fits.count}, work_.fits.chosen, chosen_,
                             work_.scratch, stream_);
    });
    return !error_ && chosen_.value != 0;
  }
  [[nodiscard]] Pass pass() const { return PendingPass::of(chosen_.value).pass; }
  void advance() { step_or_begin(chosen_.count); }

  void sum(Sweep sweep) {
    const Extent extent =
        job_.plan.setup.extent(sweep.role, PendingPass::of(chosen_.value).subsample_level);
    const Shape& shape = job_.plan.shape;
    const Products products(shape, sweep);
    const std::uint32_t tiles = Piece::total(extent);
    const std::size_t slots = work_.tiles.size();
    for (std::size_t first = 0; first < chosen_.count; first += slots) {
      const std::size_t fit_count = std::min(slots, chosen_.count - first);
      const auto at_once = static_cast<std::uint32_t>(slots / fit_count);
      for (std::uint32_t tile = 0; tile < tiles && !error_; tile += at_once) {
        wave_ = {first, fit_count, tile, std::min(at_once, tiles - tile), extent};
        evaluate_tile(job_.plan.setup, shape, sweep, *this);
        products.for_each([&](const RowProduct& product) {
          attempt([&] {
            return multiply(product, tile_values(), wave_.size(),
                            Columns<Real>{work_.products.data(), products.size()});
          });
        });
        on_threads(add_tile_products<Real>, fit_count * products.size(), block_size_max, work_.fits,
                   wave_, sweep.role, work_.products.data(), products.size());
      }
    }
  }

  // The stages of evaluate_tile, each on every tile of the wave.
  void load(Sweep sweep) {
    on_tiles(load_tiles<Real>, job_, work_.fits, wave_, sweep, work_.tiles.data(),
             work_.values.data());
  }
  void simulate(int order) {
    if (order == 2 && !job_.plan.curved) return;
    attempt(
        [&] { return kernels_.simulate(model_, order, work_.tiles.first(wave_.size()), stream_); });
  }
  void run_formulas(Sweep sweep) {
    attempt([&] { return kernels_.run_formulas(sweep, work_.tiles.first(wave_.size()), stream_); });
  }
  void run(Stage stage, Sweep sweep) {
    on_tiles(run_tile_stage<Real>, stage, sweep, work_.tiles.data());
  }
  void mix(const RowMix& rows) {
    attempt([&] { return multiply(rows, tile_values(), wave_.size()); });
  }

 private:
  [[nodiscard]] Columns<Real> tile_values() const {
    return {work_.values.data(), std::size_t{job_.plan.shape.rows.count} * tile_stride};
  }

  template <class Call>
  void attempt(Call call) {
    if (!error_) error_ = call();
  }

  template <class Kernel, class... Arguments>
  void on_threads(Kernel kernel, std::size_t count, unsigned block_size,
                  const Arguments&... arguments) {
    attempt([&] {
      return launch(kernel, (count + block_size - 1) / block_size, block_size, stream_,
                    arguments...);
    });
  }
  template <class Kernel, class... Arguments>
  void on_fits(Kernel kernel, std::size_t count, const Arguments&... arguments) {
    on_threads(kernel, count, warp_size, arguments...);
  }
  template <class Kernel, class... Arguments>
  void on_tiles(Kernel kernel, const Arguments&... arguments) {
    on_threads(kernel, wave_.size() * tile_size, tile_size, arguments...);
  }

  void prepare(const double* placements) {
    const Fits& fits = work_.fits;
    const auto sort = [&] {
      attempt([&] {
        return sort_segments(work_.sorted, work_.spare, job_.plan.setup.n, work_.scratch, stream_);
      });
    };
    on_fits(survey_samples<Real>, fits.count, job_, fits, work_.sorted.data());
    if (job_.plan.shape.plan.by_quantiles()) {
      sort();
      on_fits(find_residuals<Real>, fits.count, job_, fits, placements, work_.sorted.data());
      if (sorts_residuals(job_.plan.shape.plan)) sort();
    }
    on_fits(place_features, fits.count, fits, work_.sorted.data(), job_.sorted_size());
    attempt([&] { return kernels_.propose(model_, {fits.proposals, fits.count}, stream_); });
    step_or_begin(0);
  }

  void step_or_begin(std::size_t chosen_count) {
    const std::size_t count = chosen_count == 0 ? work_.fits.count : chosen_count;
    on_threads(step_solvers, count * warp_size, warp_size, job_.plan, job_.results, job_.pilots,
               job_.stream(0, Role::real), work_.fits, chosen_count);
  }

  Job<Real> job_;
  const ModelInfo& model_;
  const Entries<Real>& kernels_;
  WideWorkspace<Real> work_;
  StreamHandle stream_;
  Selection chosen_;  // The fits that the current pass serves.
  Wave wave_{};
  Error error_;
};

}  // namespace

template <class Real>
std::size_t wide_workspace_size(const Batch<Real>& batch) {
  return bytes_needed<WideWorkspace<Real>>(Job<Real>::of(batch), batch.count);
}

template <class Real>
Error fit_wide(const Batch<Real>& batch, const Results& results, const double* placements,
               std::span<std::byte> workspace, StreamHandle stream) {
  const ProfiledRange range("advest fit");
  return WideBatch<Real>(batch, results, Arena(workspace), stream).run(placements);
}

template std::size_t wide_workspace_size(const Batch<float>&);
template std::size_t wide_workspace_size(const Batch<double>&);
template Error fit_wide(const Batch<float>&, const Results&, const double*, std::span<std::byte>,
                        StreamHandle);
template Error fit_wide(const Batch<double>&, const Results&, const double*, std::span<std::byte>,
                        StreamHandle);

}  // namespace advest::cuda

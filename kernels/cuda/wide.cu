// The wide path on a GPU. Solvers stay on the device; between passes, the host only learns which
// pass comes next and how many fits want it.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/math/arena.hpp"
#include "../entries.hpp"
#include "blas.hpp"
#include "plumbing.hpp"
#include "runtime.hpp"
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

  static WideWorkspace carve(Arena& arena, const WideJob<Real>& job, std::size_t count) {
    const Setup& setup = job.wide.setup;
    const std::size_t fit_bytes = WideFit::bytes(job.wide);
    const std::size_t tile_values = std::size_t{job.wide.shape.rows.count} * tile_stride;
    const std::size_t product_count = Products::size_max(job.wide.shape);
    // Enough tiles at once to fill a card, unless that would take over 64 MiB.
    const std::size_t affordable =
        (std::size_t{64} << 20) / ((tile_values + product_count) * sizeof(Real));
    const std::size_t wanted = count * std::max(Piece::total({setup.n}, tile_size),
                                                Piece::total(setup.subsample(0), tile_size));
    const std::size_t slots = std::clamp<std::size_t>(std::min(wanted, affordable), 1, 4096);
    return {.blas = arena.take<std::byte>(blas_workspace_size),
            .scratch = arena.take<std::byte>(scratch_size(count * job.wide.shape.plan.outcomes)),
            .fits = {.memory = arena.take<std::byte>(count * fit_bytes).data(),
                     .bytes_each = fit_bytes,
                     .count = count,
                     .proposals = arena.take<Proposal>(count).data(),
                     .wishes = arena.take<std::uint32_t>(count).data(),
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
      : job_(WideJob<Real>::of(batch, results)),
        model_(entries_of(batch).on_gpu),
        work_(WideWorkspace<Real>::carve(arena, job_, batch.count)),
        stream_(stream) {}

  Error run() {
    attempt([&] { return begin_products(work_.blas, stream_); });
    prepare();
    for (Selection next = select(); !error_ && next.value != 0; next = select()) {
      const ProfiledRange range("advest pass");
      const Wish wish = Wish::of(next.value);
      for (const Role role : {Role::real, Role::fake, Role::second}) {
        if (!sweeps(job_.wide.setup, wish.pass, role)) continue;
        const Step step{wish.pass, role};
        sweep(step,
              step.real() ? Extent{job_.wide.setup.n}
                          : job_.wide.setup.subsample(wish.subsample_level),
              next.count);
      }
      step_or_begin(next.count);
    }
    on_fits(write_results, work_.fits.count, job_.results, work_.fits);
    return error_;
  }

  // The stages of evaluate_tile, each on every tile of the wave.
  void load(Step step) {
    on_tiles(load_tiles<Real>, job_, work_.fits, wave_, step, work_.tiles.data(),
             work_.values.data());
  }
  void run_model(ModelStage stage, Step step) {
    attempt(
        [&] { return model_.run_stage(stage, step, work_.tiles.first(wave_.size()), stream_); });
  }
  void evaluate_features(Step step) {
    on_tiles(evaluate_tile_features<Real>, step, work_.tiles.data());
  }
  void weigh(Step step) { on_tiles(weigh_tiles<Real>, step, work_.tiles.data()); }
  void run_network(NetworkStage stage, Step step) {
    on_tiles(run_tile_network<Real>, stage, step, work_.tiles.data());
  }
  void mix(const RowMix& rows) {
    attempt([&] { return multiply(rows, strided_tiles<Real>(), wave_.size()); });
  }

 private:
  template <class Entry>
  [[nodiscard]] Strided<Entry> strided_tiles() const {
    return {work_.values.data(), std::size_t{job_.wide.shape.rows.count} * tile_stride};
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

  void prepare() {
    const Fits& fits = work_.fits;
    const auto sort = [&] {
      attempt([&] {
        return sort_segments(work_.sorted, work_.spare, job_.wide.setup.n, work_.scratch, stream_);
      });
    };
    on_fits(survey_samples<Real>, fits.count, job_, fits, work_.sorted.data());
    if (sorts_outcomes(job_.wide.shape)) {
      sort();
      on_fits(regress_outcomes<Real>, fits.count, job_, fits, work_.sorted.data());
      if (sorts_residuals(job_.wide.shape)) sort();
    }
    on_fits(place_features, fits.count, fits, work_.sorted.data(), job_.sorted_size());
    attempt([&] { return model_.propose({fits.proposals, fits.count}, stream_); });
    step_or_begin(0);
  }

  void step_or_begin(std::size_t chosen_count) {
    on_fits(step_solvers, chosen_count == 0 ? work_.fits.count : chosen_count, job_.wide,
            job_.results, job_.pilots, job_.stream(0, Role::real), work_.fits, chosen_count);
  }

  Selection select() {
    Selection selection;
    attempt([&] {
      return select_greatest({work_.fits.wishes, work_.fits.count}, work_.fits.chosen, selection,
                             work_.scratch, stream_);
    });
    return selection;
  }

  void sweep(Step step, Extent extent, std::size_t chosen_count) {
    const Shape& shape = job_.wide.shape;
    const Products products(shape, step);
    const std::uint32_t tiles = Piece::total(extent, tile_size);
    const std::size_t slots = work_.tiles.size();
    for (std::size_t first = 0; first < chosen_count; first += slots) {
      const std::size_t fit_count = std::min(slots, chosen_count - first);
      const auto at_once = static_cast<std::uint32_t>(slots / fit_count);
      for (std::uint32_t tile = 0; tile < tiles && !error_; tile += at_once) {
        wave_ = {first, fit_count, tile, std::min(at_once, tiles - tile), extent};
        evaluate_tile(job_.wide.setup, shape, step, *this);
        products.for_each([&](const RowProduct& product) {
          attempt([&] {
            return multiply(product, strided_tiles<const Real>(), wave_.size(),
                            Strided<Real>{work_.products.data(), products.size()});
          });
        });
        on_threads(add_tile_products<Real>, fit_count * products.size(), block_size_max, work_.fits,
                   wave_, step.role, work_.products.data(), products.size());
      }
    }
  }

  WideJob<Real> job_;
  const Entries<Real>& model_;
  WideWorkspace<Real> work_;
  StreamHandle stream_;
  Wave wave_{};
  Error error_;
};

template <class Real>
std::size_t wide_workspace_size(const Batch<Real>& batch) {
  return bytes_needed<WideWorkspace<Real>>(WideJob<Real>::of(batch), batch.count);
}

template <class Real>
Error fit_wide(const Batch<Real>& batch, const Results& results, std::span<std::byte> memory,
               StreamHandle stream) {
  const ProfiledRange range("advest fit");
  return WideBatch<Real>(batch, results, Arena(memory), stream).run();
}

}  // namespace

template <class Real>
FitEntry<Real> wide_entry() {
  return {fit_wide<Real>, wide_workspace_size<Real>};
}

template FitEntry<float> wide_entry();
template FitEntry<double> wide_entry();

}  // namespace advest::cuda

// Who does which work in a batch of wide fits. A thread takes whole fits, unless there are fewer
// fits than threads. Either way a sweep is cut into slices by its size, and their sums are added in
// order.
#include "wide.hpp"

#include <algorithm>
#include <atomic>

#include "../../engine/math/arena.hpp"
#include "pool.hpp"
#include "room.hpp"

namespace advest::cpu {
namespace {

constexpr std::uint32_t slice_size_min = 8192;
constexpr std::uint32_t slice_count_max = 256;

// What a thread needs for tiles, and for a fit of its own.
template <class Real>
struct Desk {
  std::span<Real> tile;
  std::span<Real> products;
  std::span<double> slice;
  std::span<std::byte> fit;
  std::span<double> sorted;

  static Desk carve(Arena& arena, const WideJob<Real>& job, bool has_fit) {
    const std::size_t product_count = Products::size_max(job.wide.shape);
    return {.tile = arena.take<Real>(std::size_t{job.wide.shape.rows.count} * tile_stride),
            .products = arena.take<Real>(product_count),
            .slice = arena.take<double>(product_count),
            .fit = arena.take<std::byte>(has_fit ? WideFit::bytes(job.wide) : 0),
            .sorted = arena.take<double>(has_fit ? job.sorted_size() : 0)};
  }
};

// The desks, one after another. When the threads share a fit, only the first desk has one.
template <class Real>
class Office {
 public:
  Office(const WideJob<Real>& job, std::uint32_t fit_count, std::size_t threads)
      : job_(job),
        shared_(fit_count < threads &&
                std::max(job.wide.setup.n, job.wide.setup.m) > slice_size_min),
        first_bytes_(bytes_needed<Desk<Real>>(job, true)),
        other_bytes_(bytes_needed<Desk<Real>>(job, !shared_)),
        desk_count_(shared_ ? threads : std::clamp<std::size_t>(fit_count, 1, threads)) {}

  [[nodiscard]] WorkspaceSize size() const {
    return {first_bytes_, first_bytes_ + (desk_count_ - 1) * other_bytes_};
  }

  void move_into(std::span<std::byte> memory) {
    memory_ = memory;
    desk_count_ = std::min(desk_count_, 1 + (memory.size() - first_bytes_) / other_bytes_);
  }

  [[nodiscard]] bool shared() const { return shared_; }
  [[nodiscard]] std::size_t desk_count() const { return desk_count_; }
  [[nodiscard]] Desk<Real> desk(std::size_t index) const {
    Arena arena(memory_.subspan(index == 0 ? 0 : first_bytes_ + (index - 1) * other_bytes_));
    return Desk<Real>::carve(arena, job_, index == 0 || !shared_);
  }

 private:
  const WideJob<Real>& job_;
  bool shared_;
  std::size_t first_bytes_;
  std::size_t other_bytes_;
  std::size_t desk_count_;
  std::span<std::byte> memory_;
};

// A piece's real columns, or its latents and covariates, in whole packs.
template <class Real>
void load_samples(const Machine<Real>& machine, const WideJob<Real>& job, std::uint32_t fit,
                  Step step, Piece piece, Real* columns, Real* latents, std::size_t stride) {
  const Shape& shape = job.wide.shape;
  const Setup& setup = job.wide.setup;
  for (std::size_t c = step.real() ? 0 : shape.plan.outcomes; c < shape.plan.columns(); ++c) {
    copy_padded(job.real_sample(fit) + c * setup.n + piece.row, piece.count, columns + c * stride);
  }
  if (step.real()) return;
  const std::uint32_t copy = step.joins ? step.copy : piece.copy;
  if (const Real* const given = job.given_latents(fit, step.role)) {
    for (std::size_t c = 0; c < shape.latents; ++c) {
      copy_padded(given + c * setup.m + std::size_t{copy} * setup.n + piece.row, piece.count,
                  latents + c * stride);
    }
  } else {
    machine.common.draw_latents({job.stream(fit, step.role), copy, piece.row},
                                {job.latents.data(), shape.latents}, piece.count, latents, stride);
  }
}

template <class Real>
bool has_fused_sums(const Machine<Real>& machine, const Batch<Real>& batch) {
  return machine.model.sum_soft_steps != nullptr && batch.path != Path::wide && batch.held == 0 &&
         uses_features(batch.options.method) && batch.problem.features == Features::soft_steps &&
         batch.problem.steps == Steps{};
}

template <class Real>
struct TileWorker : TileStages<Real> {
  const WideJob<Real>& job;
  std::uint32_t fit;
  Piece piece;

  void load(Step step) const {
    const Shape& shape = job.wide.shape;
    if (shape.plan.network()) load_weights(shape, this->tile.fit.psi, this->tile.values, 0, 1);
    Real* const weight = this->row(shape.rows.weight);
    std::fill_n(std::fill_n(weight, piece.count, Real(1)), -piece.count % pack_size_max, Real(0));
    load_samples(this->machine, job, fit, step, piece, this->row(shape.rows.columns),
                 this->row(shape.rows.latents), tile_stride);
  }
};

// One fit, from its real sample to its results.
template <class Real>
class Fitting {
 public:
  Fitting(const Machine<Real>& machine, const WideJob<Real>& job, const Office<Real>& office,
          const Desk<Real>& desk, std::uint32_t index, bool fused)
      : machine_(machine),
        job_(job),
        office_(office),
        desk_(desk),
        index_(index),
        fused_(fused),
        fit_(WideFit::place(job.wide, desk.fit.data(), desk.fit.size())) {}

  void run(const ModelInfo& model) {
    prepare(fit_, job_, model, index_, desk_.sorted);
    while (fit_.running() && !machine_.pool.stopped()) {
      const Pass pass = fit_.search().pass;
      for (const Role role : {Role::real, Role::fake, Role::second}) {
        if (sweeps(job_.wide.setup, pass, role)) sweep({pass, role});
      }
      if (fused_) {
        fit_.advance_from_sums(job_.results, index_ == 0);
      } else {
        fit_.advance(job_.results, index_ == 0);
      }
    }
    if (!job_.results.influences.empty()) write_influences();
    fit_.write(job_.results, index_);
  }

 private:
  [[nodiscard]] TileWorker<Real> evaluate(const Desk<Real>& desk, Step step, Piece piece) const {
    TileWorker<Real> worker{
        {machine_, {desk.tile.data(), piece.count, job_.wide.shape, fit_.view()}},
        job_,
        index_,
        piece};
    evaluate_tile(job_.wide.setup, job_.wide.shape, step, worker);
    return worker;
  }

  // Adds its sums, or its products, to the desk's slice.
  void add_piece(const Desk<Real>& desk, Step step, Piece piece, std::size_t size) const {
    if (fused_) {
      Real* const samples = desk.tile.data();
      load_samples(machine_, job_, index_, step, piece, samples, samples, chunk_size);
      machine_.model.sum_soft_steps(step, fit_.view(), {{samples, chunk_size}, piece.count},
                                    desk.slice.data());
    } else {
      evaluate(desk, step, piece).take_products(step, desk.products.data());
      machine_.common.add(desk.products.data(), size, desk.slice.data());
    }
  }

  void sweep(Step step) {
    const Extent extent = step.real() ? Extent{job_.wide.setup.n} : fit_.generated();
    const std::uint32_t piece_size = fused_ ? chunk_size : tile_size;
    const std::uint32_t pieces = Piece::total(extent, piece_size);
    const std::uint32_t per_slice =
        std::max(slice_size_min / piece_size, divide_up(pieces, slice_count_max));
    const std::size_t size = fused_ ? fit_.layout().size() : Products(job_.wide.shape, step).size();
    const auto sum_slice = [&](const Desk<Real>& desk, std::size_t slice) {
      std::fill_n(desk.slice.begin(), size, 0.0);
      std::fill_n(desk.products.begin(), size, Real(0));  // syrk leaves half of its result alone.
      const auto first = static_cast<std::uint32_t>(slice) * per_slice;
      for (std::uint32_t piece = first;
           piece < std::min(first + per_slice, pieces) && !machine_.pool.stopped(); ++piece) {
        add_piece(desk, step, Piece::of(extent, piece_size, piece), size);
      }
    };
    const auto add_slice = [&](const Desk<Real>& desk) {
      double* const total = fused_ ? fit_.sums(step.role) : fit_.products(step.role);
      for (std::size_t i = 0; i < size; ++i) total[i] += desk.slice[i];
    };

    const std::size_t slices = divide_up(pieces, per_slice);
    const std::size_t at_once = office_.shared() ? std::min(office_.desk_count(), slices) : 1;
    for (std::size_t first = 0; first < slices; first += at_once) {
      if (at_once == 1) {
        sum_slice(desk_, first);
        add_slice(desk_);
        continue;
      }
      const std::size_t count = std::min(at_once, slices - first);
      machine_.pool.for_each(
          count, [&](std::size_t i, std::size_t) { sum_slice(office_.desk(i), first + i); });
      for (std::size_t i = 0; i < count; ++i) add_slice(office_.desk(i));
    }
  }

  // The estimate's error is about -A^-1 times the mean of the rows' terms.
  void write_influences() const {
    const WideSetup& wide = job_.wide;
    const std::size_t n = wide.setup.n;
    const auto out =
        job_.results.influences.subspan(index_ * n * wide.free_count, n * wide.free_count);
    const bool converged = fit_.search().status == Status::converged;
    std::ranges::fill(out, converged ? 0 : not_a_number);
    if (!converged) return;
    const auto& inverse = fit_.search().sandwich.influence;
    const std::size_t k = wide.shape.k;
    for (std::uint32_t tile = 0; tile < divide_up(wide.setup.n, tile_size); ++tile) {
      const Piece piece = Piece::of({wide.setup.n}, tile_size, tile);
      const TileWorker<Real> worker = evaluate(desk_, {Pass::variance, Role::real}, piece);
      for (std::size_t i = 0; i < inverse.columns(); ++i) {
        const Real* const terms =
            worker.row(wide.shape.rows.rooted + (i < k ? i : k + wide.free[i - k]));
        for (std::size_t j = 0; j < wide.free_count; ++j) {
          const double factor = inverse(j, i) / static_cast<double>(n);
          for (std::size_t row = 0; row < piece.count; ++row) {
            out[j * n + piece.row + row] -= factor * terms[row];
          }
        }
      }
    }
  }

  const Machine<Real>& machine_;
  const WideJob<Real>& job_;
  const Office<Real>& office_;
  const Desk<Real>& desk_;
  std::uint32_t index_;
  bool fused_;  // Its sums come from fused kernels, and not from tiles.
  WideFit& fit_;
};

}  // namespace

template <class Real>
void prepare(WideFit& fit, const WideJob<Real>& job, const ModelInfo& model, std::size_t index,
             std::span<double> sorted) {
  const std::size_t n = job.wide.placing_rows;
  const auto sort_each_outcome = [&] {
    for (std::size_t first = 0; first < sorted.size() && fit.running(); first += n) {
      std::ranges::sort(sorted.subspan(first, n));
    }
  };
  fit.survey(job.real_sample(index), sorted.data());
  if (sorts_outcomes(job.wide.shape)) {
    sort_each_outcome();
    fit.regress(job.real_sample(index), sorted.data());
    if (sorts_residuals(job.wide.shape)) sort_each_outcome();
    fit.place_steps(sorted.data());
  }
  if (fit.running()) model.entries->propose(fit.proposal().data, fit.proposal().theta);
  fit.begin(job.wide, job.pilot(index), job.stream(static_cast<std::uint32_t>(index), Role::real));
}

template <class Real>
WorkspaceSize wide_workspace_size(const Batch<Real>& batch, std::size_t threads) {
  return Office<Real>(WideJob<Real>::of(batch), batch.count, threads).size();
}

template <class Real>
void fit_wide(const Machine<Real>& machine, const Batch<Real>& batch, const Results& results,
              std::span<std::byte> memory) {
  const auto job = WideJob<Real>::of(batch, results);
  Office<Real> office(job, batch.count, machine.pool.size());
  office.move_into(memory);
  std::atomic<std::uint32_t> next = 0;
  const auto work = [&](std::size_t index, std::size_t) {
    const Desk<Real> desk = office.desk(index);
    for (std::uint32_t fit = next++; fit < batch.count && !machine.pool.stopped(); fit = next++) {
      Fitting<Real>(machine, job, office, desk, fit, has_fused_sums(machine, batch))
          .run(*batch.problem.model);
    }
  };
  if (office.shared()) {
    work(0, 0);
  } else {
    machine.pool.for_each(office.desk_count(), work);
  }
}

template void prepare(WideFit&, const WideJob<double>&, const ModelInfo&, std::size_t,
                      std::span<double>);
template WorkspaceSize wide_workspace_size(const Batch<float>&, std::size_t);
template WorkspaceSize wide_workspace_size(const Batch<double>&, std::size_t);
template void fit_wide(const Machine<float>&, const Batch<float>&, const Results&,
                       std::span<std::byte>);
template void fit_wide(const Machine<double>&, const Batch<double>&, const Results&,
                       std::span<std::byte>);

}  // namespace advest::cpu

#include "accumulator.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "../../engine/pass/assembler.hpp"
#include "quartics.hpp"

namespace advest::cpu {
namespace {

// Running sums go into double after this many tiles, before single precision can drift.
constexpr std::uint32_t tiles_per_flush = 8;

// Whether a gradient pass's dy/dtheta would fill the caches, though only one product of it is used.
bool has_many_slopes(const Shape& shape, const Sweep& sweep) {
  return sweep.pass == Pass::gradient && !sweep.real() && shape.form == Form::features &&
         !shape.plan.by_model() && !shape.plan.network() && shape.plan.outcomes >= 8 &&
         shape.plan.outcomes * shape.p >= 128;
}

}  // namespace

template <class Real>
auto Accumulator<Real>::Buffers::carve(Arena& arena, const FitPlan& plan) -> Buffers {
  const Shape& shape = plan.shape;
  const std::size_t products = shape.in_registers ? 0 : Products::size_max(shape);
  const std::size_t packs =
      shape.in_registers ? padded_count(static_cast<std::uint32_t>(plan.sum_count())) : 0;
  return {.tile = arena.take<Real>(std::size_t{shape.rows.count} * tile_stride),
          .running = arena.take<Real>(products + packs * pack_size_max),
          .products = arena.take<double>(products),
          .cells = arena.take<CellTally>(cells_per_bin * plan.bin_count_max()),
          .rows = RowAccumulator<Real>::Buffers::carve(arena, plan)};
}

template <class Real>
Accumulator<Real>::Accumulator(const FitPlan& plan, Kernels<Real> kernels, const Pool& pool,
                               Buffers buffers)
    : plan_(plan),
      kernels_(kernels),
      pool_(pool),
      buffers_(buffers),
      features_index_(register_features_index(plan.shape.plan)),
      tile_{buffers.tile.data(), 0, plan.shape, {}, {}} {
  std::ranges::fill(buffers.running, Real(0));
}

template <class Real>
void Accumulator<Real>::sum(const Sweep& sweep, const FitView& fit, const Samples<Real>& samples,
                            Slice slice, double* sums) {
  tile_.fit = fit;
  samples_ = &samples;
  failed_ = false;
  std::fill_n(sums, plan_.sum_count(), 0.0);
  if (plan_.shape.in_registers) {
    sum_in_registers(sweep, slice, sums);
  } else if (sums_by_rows(plan_, sample_of(sweep).extent)) {
    sum_by_rows(sweep, slice, sums);
  } else {
    sum_by_products(sweep, slice, sums);
  }
  if (failed_) std::fill_n(sums, plan_.sum_count(), not_a_number);
}

template <class Real>
[[gnu::flatten]] void Accumulator<Real>::sum_in_registers(const Sweep& sweep, Slice slice,
                                                          double* sums) {
  const int order = std::min(sweep.order(Form::features), tile_.fit.curved ? 2 : 1);
  const std::size_t count = plan_.layout().used(sweep.pass, sweep.real());
  for (std::uint32_t piece = slice.first; piece < slice.end && !pool_.stopped();) {
    piece_ = Piece::of(sample_of(sweep).extent, piece++);
    load(sweep);
    if (!sweep.real()) simulate(order);
    kernels_.common.add_in_registers[features_index_](sweep, tile_, buffers_.running.data());
    if (piece % tiles_per_flush == 0 || piece == slice.end) {
      kernels_.common.flush(buffers_.running.data(), count, sums);
    }
  }
}

template <class Real>
void Accumulator<Real>::sum_by_products(const Sweep& sweep, Slice slice, double* sums) {
  const Products products(plan_.shape, sweep);
  Real* const own = buffers_.running.data();
  double* const totals = buffers_.products.data();
  std::optional<Quartics> quartics;
  if (Quartics::serves(plan_.shape, sweep)) quartics.emplace(plan_.shape, products.gram);
  std::fill_n(totals, products.size(), 0.0);
  std::fill_n(own, products.size(), Real(0));  // A symmetric product leaves half alone.
  for (std::uint32_t piece = slice.first; piece < slice.end && !pool_.stopped(); ++piece) {
    piece_ = Piece::of(sample_of(sweep).extent, piece);
    if (sweep.pass == Pass::variance && sums_by_rows(plan_, plan_.setup.subsample(0))) {
      evaluate_variance_by_rows();
    } else if (has_many_slopes(plan_.shape, sweep)) {
      evaluate_by_strips(sweep);
    } else {
      evaluate_tile(plan_.setup, plan_.shape, sweep, *this);
    }
    products.for_each([&](const RowProduct& each) {
      const std::uint32_t* const heights =
          quartics && each.symmetric() ? quartics->heights() : nullptr;
      multiply(each, tile_.values, tile_.count, own, kernels_.instruction_set, heights);
    });
    for (std::uint32_t j = 0; quartics && j < products.gram.right_count; ++j) {
      const std::size_t first = products.gram.at(0, j);
      kernels_.common.add(own + first, quartics->heights()[j], totals + first);
    }
    const std::size_t rest = quartics ? products.gram.end() : 0;
    kernels_.common.add(own + rest, products.size() - rest, totals + rest);
  }
  if (quartics) quartics->complete(totals);
  Assembler(plan_.shape, tile_.fit).assemble(sweep, totals, sums);
}

template <class Real>
void Accumulator<Real>::sum_by_rows(const Sweep& sweep, Slice slice, double* sums) {
  const Sample<Real>& sample = sample_of(sweep);
  RowAccumulator<Real> rows(plan_, kernels_, buffers_.rows, tile_, sweep.pass);
  for (std::uint32_t piece = slice.first; piece < slice.end && !pool_.stopped(); ++piece) {
    rows.begin(Piece::of({sample.extent.rows}, piece));
    rows.add(sweep, sample);
    rows.end_piece();
  }
  rows.write(sums);
  failed_ |= rows.failed();
}

// Every strip's slopes take the place of the first's, and so stay in the first-level cache.
template <class Real>
void Accumulator<Real>::evaluate_by_strips(Sweep sweep) {
  sweep.by_strips = true;
  evaluate_tile(plan_.setup, plan_.shape, sweep, *this);
  Tile<Real> strip = tile_;
  strip.count = pack_size_max;
  for (std::uint32_t first = 0; first < tile_.count; first += strip.count) {
    strip.values = tile_.values + first;
    strip.latents.first = tile_.latents.first + first;
    Block<Real> block = strip.block(1);
    block.slopes.first -= first;
    block.has_zeros = first > 0;
    failed_ |= !kernels_.model.simulator(tile_.fit.theta, block);
    kernels_.common.run_stage({.kind = Stage::Kind::chain, .shift = first}, sweep, strip);
  }
}

// As evaluate_tile does, for the piece in hand.
template <class Real>
void Accumulator<Real>::evaluate_variance_by_rows() {
  RowAccumulator<Real> rows(plan_, kernels_, buffers_.rows, tile_, Pass::variance);
  rows.begin(piece_);
  for (std::uint32_t role = 1; role <= generated_role_count(plan_.setup.options); ++role) {
    Sample<Real> sample = (*samples_)[role];
    sample.extent = plan_.setup.subsample(0);
    rows.add(plan_.setup.joining(role, 0), sample);
  }
  failed_ |= rows.failed();
  evaluate_points(plan_.shape, {Pass::variance, Role::real}, *this);
  rows.join_real_rows();
}

template <class Real>
void Accumulator<Real>::sum_bins(const Grid& grid, const Sample<Real>& sample, Slice slice,
                                 double* moments) {
  const std::span<CellTally> cells = buffers_.cells.first(cells_per_bin * grid.count);
  std::ranges::fill(cells, CellTally{});
  for (std::uint32_t index = slice.first; index < slice.end && !pool_.stopped(); ++index) {
    const Piece piece = Piece::of(sample.extent, index);
    kernels_.common.tally(grid, fetch(sample, piece, false)[0], piece.count, cells.data());
  }
  find_bin_moments(cells, moments);
}

template <class Real>
const Tile<Real>& Accumulator<Real>::evaluate(const Sweep& sweep, const FitView& fit,
                                              const Samples<Real>& samples, Piece piece) {
  tile_.fit = fit;
  samples_ = &samples;
  piece_ = piece;
  evaluate_tile(plan_.setup, plan_.shape, sweep, *this);
  return tile_;
}

template <class Real>
void Accumulator<Real>::load(const Sweep& sweep) {
  const Shape& shape = plan_.shape;
  const Sample<Real>& sample = sample_of(sweep);
  const Piece piece{sweep.joins ? sweep.copy : piece_.copy, piece_.row, piece_.count};
  tile_.count = piece.count;
  tile_.latents = fetch(sample, piece, sweep.real());
  for (std::size_t c = 0; c < shape.plan.covariates; ++c) {
    copy_padded(sample.covariates[c] + piece.row, piece.count,
                tile_.row(shape.rows.columns + shape.plan.outcomes + c));
  }
  for (std::uint32_t c = 0; c < PlacedRows::column_count(shape.plan); ++c) {
    Real* const row = tile_.row(shape.placement_row(c));
    std::copy_n(tile_.fit.table.rows.columns[c] + piece.row, piece.count, row);
    std::fill(row + piece.count, row + padded_count(piece.count), row[piece.count - 1]);
  }
  if (shape.plan.network()) load_weights(shape, tile_.fit.psi, tile_.values, 0, 1);

  const std::uint32_t padding = padded_count(piece.count) - piece.count;
  const bool was_weighted = std::exchange(tile_.weighted, sample.weights != nullptr || padding > 0);
  if (!was_weighted && !tile_.weighted) return;
  Real* const weights = tile_.row(shape.rows.weight);
  if (sample.weights == nullptr) {
    std::fill_n(weights, tile_size, Real(1));
  } else {
    std::copy_n(sample.weights + piece.row, piece.count, weights);
  }
  std::fill_n(weights + piece.count, padding, Real(0));
}

// A piece's outcomes or latents, in whole packs. Stored latents are read in place if they can be.
template <class Real>
Columns<const Real> Accumulator<Real>::fetch(const Sample<Real>& sample, Piece piece, bool real) {
  const Shape& shape = plan_.shape;
  const Columns<Real> rows = tile_.rows_from(real ? shape.rows.columns : shape.rows.latents);
  Columns<const Real> from = sample.stored(piece);
  if (!from) {
    kernels_.common.draw_latents({sample.stream, piece.copy, piece.row, strata_of(plan_.setup)},
                                 {plan_.latents.data(), shape.latents}, piece.count, rows);
    from = rows;
  }
  if (!real && piece.count % pack_size_max == 0) return from;
  for (std::size_t c = 0; c < (real ? shape.plan.outcomes : shape.latents); ++c) {
    copy_padded(from[c], piece.count, rows[c]);
  }
  return rows;
}

template <class Real>
void Accumulator<Real>::simulate(int order) {
  if (order == 2 && !tile_.fit.curved) return;
  if (!kernels_.model.simulator(tile_.fit.theta, tile_.block(order))) failed_ = true;
}

template class Accumulator<float>;
template class Accumulator<double>;

}  // namespace advest::cpu

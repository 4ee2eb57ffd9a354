// One thread's part in a pass whose sums are taken row by row, as row_sums.hpp describes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "../../engine/math/arena.hpp"
#include "../../engine/pass/row_sums.hpp"
#include "../../engine/solve/fit.hpp"
#include "blas.hpp"
#include "kernels.hpp"

namespace advest::cpu {

// With fewer copies, the dense products are as fast.
constexpr bool sums_by_rows(const FitPlan& plan, Extent extent) {
  return plan.by_rows && extent.copies >= 3;
}

template <class Real>
class RowAccumulator {
  static constexpr std::uint32_t group_rows = RowSumLayout::group_rows;

 public:
  struct Buffers {
    std::span<Real> by_row;
    std::span<Real> totals;
    std::span<Real> scratch;
    std::span<Real> draws;  // A piece of each copy in a tile.
    std::span<Real> products;
    std::span<double> slice;  // The products, the totals, and then the simulator's curvature.

    static Buffers carve(Arena& arena, const FitPlan& plan) {
      if (!plan.by_rows) return {};
      const RowSumLayout at(plan.shape.plan, plan.free_count, Pass::jacobian);
      const std::size_t curvature = triangle(plan.shape.p);
      return {
          arena.take<Real>(std::size_t{at.row_count()} * tile_stride),
          arena.take<Real>(std::size_t{at.total_count()} * group_rows),
          arena.take<Real>(std::size_t{at.scratch_size()} * tile_size),
          arena.take<Real>(std::size_t{plan.shape.latents} * RowSumLayout::copies_max * tile_size),
          arena.take<Real>(std::max(at.product_count(), curvature)),
          arena.take<double>(at.product_count() + at.total_count() + curvature)};
    }
  };

  // It simulates in `tile`, which holds the fit.
  RowAccumulator(const FitPlan& plan, Kernels<Real> kernels, Buffers buffers, Tile<Real>& tile,
                 Pass pass)
      : plan_(plan),
        kernels_(kernels),
        buffers_(buffers),
        tile_(tile),
        at_(plan.shape.plan, plan.free_count, pass),
        totals_(buffers.slice.data() + at_.product_count()),
        curvature_(totals_ + at_.total_count()) {
    std::ranges::fill(buffers_.slice, 0.0);
  }

  [[nodiscard]] bool failed() const { return failed_; }

  // Clears the rows' sums.
  void begin(Piece piece) {
    piece_ = piece;
    std::fill_n(row(0), tile_size, Real(1));
    for (std::uint32_t a = 0; a < at_.weights; ++a) {
      const double* const from = placed(PlacedRows::weight(plan_.shape.plan, 0, a)) + piece.row;
      std::fill(std::copy_n(from, piece.count, row(1 + a)), row(1 + a) + tile_size, Real(0));
    }
    std::fill(row(at_.with_curves.first_row), row(at_.row_count()), Real(0));
    std::fill_n(buffers_.totals.begin(), at_.total_count() * group_rows, Real(0));
  }

  // Adds every copy of the piece's rows.
  void add(const Sweep& sweep, const Sample<Real>& sample) {
    const std::uint32_t total = sample.extent.copies;
    const std::uint32_t each = divide_up(total, divide_up(total, RowSumLayout::copies_max));
    for (std::uint32_t first = 0; first < total; first += each) {
      const std::uint32_t copies = std::min(each, total - first);
      for (std::uint32_t copy = 0; copy < copies; ++copy)
        latents_[copy] = fetch(sample, {first + copy, piece_.row, piece_.count}, copy);
      for (std::uint32_t column = 0; column < piece_.count; column += group_rows) {
        load(sample, column, copies);
        failed_ |= !kernels_.model.simulator(tile_.fit.theta, tile_.block(1));
        sum_copies<Real>({tile_, at_, sweep, copies, row(0) + column, buffers_.totals.data(),
                          buffers_.scratch.data()},
                         kernels_.instruction_set);
        if (sweep.pass == Pass::jacobian && tile_.fit.curved) add_curvature();
      }
    }
  }

  // In a variance pass: adds the piece's sums to its real rows' terms, once the tile holds those.
  void join_real_rows() const {
    const std::uint32_t first = plan_.shape.rows.gram;
    for (std::uint32_t i = 0; i < plan_.shape.k; ++i) {
      const auto [weight, curve] = at_.feature(i);
      add_product(row(weight), row(at_.with_curves.row(0, curve)), 1, tile_.row(first + i));
    }
    for (std::uint32_t j = 0; j < at_.p; ++j) {
      add_product(row(0), row(at_.with_slopes.row(0, j)), -1,
                  tile_.row(first + plan_.shape.k + plan_.free[j]));
    }
  }

  // In any other pass: adds them to the slice's.
  void end_piece() {
    for (std::uint32_t a = 0; a < at_.weights; ++a) {
      for (std::uint32_t b = 0; b <= a; ++b) {
        std::transform(row(1 + a), row(1 + a) + tile_size, row(1 + b), row(at_.pair_row(a, b)),
                       std::multiplies());
      }
    }
    Real* const products = buffers_.products.data();
    for (std::uint32_t b = 0; b <= at_.crossed; ++b) {
      multiply(b < at_.crossed ? at_.by_pairs(b) : at_.by_weights(), row(0), piece_.count, products,
               kernels_.instruction_set);
    }
    kernels_.common.add(products, at_.product_count(), buffers_.slice.data());
    for (std::size_t lane = 0; lane < group_rows; ++lane) {
      for (std::size_t i = 0; i < at_.total_count(); ++i)
        totals_[i] += buffers_.totals[i * group_rows + lane];
    }
  }

  void write(double* sums) const {
    const Layout at = plan_.layout();
    at_.assemble(at, buffers_.slice.data(), totals_, sums);
    for (std::size_t l = 0; l < at.p; ++l) {
      for (std::size_t j = 0; j <= l; ++j)
        sums[at.entry(at.k + j, at.k + l)] -= curvature_[in_triangle(plan_.free[j], plan_.free[l])];
    }
  }

 private:
  [[nodiscard]] Real* row(std::size_t index) const {
    return buffers_.by_row.data() + index * tile_stride;
  }
  [[nodiscard]] const double* placed(std::uint32_t column) const {
    return tile_.fit.table.rows.columns[column];
  }

  void add_product(const Real* a, const Real* b, Real sign, Real* to) const {
    for (std::size_t i = 0; i < piece_.count; ++i) to[i] += sign * a[i] * b[i];
  }

  Columns<const Real> fetch(const Sample<Real>& sample, Piece piece, std::size_t place) const {
    if (const Columns<const Real> stored = sample.stored(piece)) return stored;
    const std::size_t count = plan_.shape.latents;
    const Columns<Real> drawn{&buffers_.draws[place * count * tile_size], tile_size};
    kernels_.common.draw_latents({sample.stream, piece.copy, piece.row, strata_of(plan_.setup)},
                                 {plan_.latents.data(), count}, piece.count, drawn);
    return drawn;
  }

  // Places beyond the last row repeat it, and have no weight.
  void load(const Sample<Real>& sample, std::uint32_t column, std::size_t copies) {
    const Shape& shape = plan_.shape;
    const std::uint32_t count = std::min(group_rows, piece_.count - column);
    const auto take = [&](const auto* from, Real* to) {
      if (count == group_rows) {
        for (std::size_t i = 0; i < group_rows; ++i) to[i] = static_cast<Real>(from[column + i]);
      } else {
        std::fill(std::copy_n(from + column, count, to), to + group_rows, from[column + count - 1]);
      }
    };
    tile_.count = static_cast<std::uint32_t>(copies) * group_rows;
    tile_.latents = tile_.rows_from(shape.rows.latents);
    for (std::size_t copy = 0; copy < copies; ++copy) {
      for (std::size_t c = 0; c < shape.latents; ++c)
        take(latents_[copy][c], tile_.row(shape.rows.latents + c) + copy * group_rows);
    }
    for (std::size_t c = 0; c < shape.plan.covariates; ++c) {
      Real* const to = tile_.row(shape.rows.columns + 1 + c);
      take(sample.covariates[c] + piece_.row, to);
      for (std::size_t copy = 1; copy < copies; ++copy)
        std::memcpy(to + copy * group_rows, to, group_rows * sizeof(Real));
    }
    for (const std::uint32_t c : {PlacedRows::centre(0), PlacedRows::inverse_spread(0)})
      take(placed(c) + piece_.row, tile_.row(shape.placement_row(c)));
    tile_.weighted = true;
    for (std::size_t i = 0; i < group_rows; ++i)
      tile_.row(shape.rows.weight)[i] = i < count ? 1 : 0;
  }

  void add_curvature() {
    const Rows& rows = plan_.shape.rows;
    const auto count = static_cast<std::uint32_t>(triangle(plan_.shape.p));
    failed_ |= !kernels_.model.simulator(tile_.fit.theta, tile_.block(2));
    std::fill_n(tile_.row(rows.factors), tile_.count, Real(1));
    multiply(RowProduct{rows.curvature, count, rows.factors, 1}, tile_.values, tile_.count,
             buffers_.products.data(), kernels_.instruction_set);
    kernels_.common.add(buffers_.products.data(), count, curvature_);
  }

  const FitPlan& plan_;
  Kernels<Real> kernels_;
  Buffers buffers_;
  Tile<Real>& tile_;
  RowSumLayout at_;
  double* totals_;
  double* curvature_;
  Piece piece_{};
  std::array<Columns<const Real>, RowSumLayout::copies_max> latents_{};
  bool failed_ = false;
};

}  // namespace advest::cpu

// The accumulator for soft steps of one outcome with covariates. Each feature is a weight of the
// row times one of about a dozen curves of the outcome. So a row's copies are summed over the
// curves, and only those sums are multiplied by the weights. With ' for d/dy, a point's terms are
//
//   g:  l1 phi     dg/dpsi:  l2 phi phi                dg/dtheta:   (l2 D' phi + l1 phi') dy/dtheta
//   h:  -s D' dy/dtheta                                dh/dpsi:    -(s1 D' phi + s phi') dy/dtheta
//   dh/dtheta:  -(s1 D' D' + s D'') dy/dtheta dy/dtheta - s D' d2y/dtheta2
//
// where l1, l2 and s1 are the derivatives of the loss and of s in D. All but the last term are a
// *factor* times either a curve or a slope dy/dtheta.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/dual.hpp"
#include "products.hpp"

namespace advest {

// The sums of some factors times the curves, or times the slopes.
struct FactorBlock {
  std::uint32_t factors;
  std::uint32_t by_row;  // The leading factors, whose sums are kept for each row.
  std::uint32_t width;   // The number of curves or slopes.
  std::uint32_t first_row;
  std::uint32_t first_total;  // Among the other sums, which rows share.

  [[nodiscard]] constexpr std::uint32_t row(std::uint32_t factor, std::uint32_t j) const {
    return first_row + factor * width + j;
  }
  [[nodiscard]] constexpr std::uint32_t total(std::uint32_t factor, std::uint32_t j) const {
    return first_total + (factor - by_row) * width + j;
  }
};

// The sums for each row stand in a tile of their own, with a column for each row. Its first rows
// hold 1, the weights, and the products of each pair of weights. The curves are the crossed steps,
// the fine steps, and then 1.
struct RowSumLayout {
  static constexpr std::uint32_t group_rows = pack_size_max;
  static constexpr std::uint32_t copies_max = tile_size / group_rows;  // In a tile of points.

  std::uint32_t fine;
  std::uint32_t crossed;
  std::uint32_t weights;
  std::uint32_t curves;
  std::uint32_t p;
  FactorBlock with_curves{};  // l1, and then l2 phi for each curve.
  FactorBlock with_slopes{};  // s D'; each curve's in dg/dtheta and in dh/dpsi; those in dh/dtheta.

  static constexpr bool serves(const Shape& shape) {
    return shape.form == Form::features && shape.plan.weights() > 0 && shape.plan.outcomes == 1 &&
           shape.plan.steps.tied == 0;
  }

  constexpr RowSumLayout(const FeaturePlan& plan, std::size_t free_count, Pass pass)
      : fine(plan.steps.count),
        crossed(plan.steps.crossed),
        weights(plan.weights()),
        curves(crossed + fine + 1),
        p(static_cast<std::uint32_t>(free_count)) {
    with_curves = {1 + curves, 1 + crossed, curves, pair_row(0, weights), 0};
    if (pass == Pass::variance) with_curves.factors = with_curves.by_row = 1;
    with_slopes = {1 + 2 * curves + p, 1 + 2 * crossed, p, with_curves.row(with_curves.by_row, 0),
                   with_curves.total(with_curves.factors, 0)};
    if (pass != Pass::jacobian) with_slopes.factors = with_slopes.by_row = 1;
  }

  [[nodiscard]] constexpr std::uint32_t pair_row(std::uint32_t a, std::uint32_t b) const {
    return 1 + weights + static_cast<std::uint32_t>(in_triangle(a, b));
  }
  [[nodiscard]] constexpr std::uint32_t row_count() const {
    return with_slopes.row(with_slopes.by_row, 0);
  }
  [[nodiscard]] constexpr std::uint32_t total_count() const {
    return with_slopes.total(with_slopes.factors, 0);
  }

  // A feature is the tile's row `weight` times a curve.
  struct Feature {
    std::uint32_t weight;
    std::uint32_t curve;
  };
  [[nodiscard]] constexpr Feature feature(std::uint32_t i) const {
    if (i <= fine) return {0, i == 0 ? curves - 1 : crossed + i - 1};
    return {1 + (i - 1 - fine) % weights, (i - 1 - fine) / weights};
  }
  [[nodiscard]] constexpr std::uint32_t basis(std::uint32_t curve) const {
    return 1 + (curve < crossed ? fine + curve : curve - crossed);
  }

  // The products that finish the sums: 1 and each weight times every row's sums, and each pair of
  // weights times those of a crossed step with the others.
  [[nodiscard]] constexpr RowProduct by_weights() const {
    return {0, 1 + weights, with_curves.first_row, row_count() - with_curves.first_row};
  }
  [[nodiscard]] constexpr RowProduct by_pairs(std::uint32_t curve) const {
    const auto pairs = static_cast<std::uint32_t>(triangle(weights));
    return {pair_row(0, 0), pairs, with_curves.row(1 + curve, 0), crossed,
            by_weights().end() + std::size_t{curve} * pairs * crossed};
  }
  [[nodiscard]] constexpr std::size_t product_count() const { return by_pairs(crossed).offset; }

  // Of numbers, for each copy, that RowFactors works in.
  [[nodiscard]] constexpr std::uint32_t scratch_size() const { return 5 * curves + 2 * p + 5; }

  // `sums` begin at zero. They lack the term in d2y/dtheta2.
  void assemble(const Layout& at, const double* products, const double* totals,
                double* sums) const {
    const auto sum = [&](const FactorBlock& block, std::uint32_t factor, std::uint32_t j,
                         std::uint32_t weight) {
      if (factor >= block.by_row) return totals[block.total(factor, j)];
      return products[by_weights().at(weight, block.row(factor, j) - with_curves.first_row)];
    };
    const std::uint32_t derived = with_slopes.factors > 1 ? p : 0;
    for (std::uint32_t i = 0; i < at.k; ++i) {
      const Feature own = feature(i);
      sums[at.equation(i)] = sum(with_curves, 0, own.curve, own.weight);
      for (std::uint32_t j = 0; j <= i; ++j) {
        const Feature other = feature(j);
        const auto [a, b] =
            own.curve <= other.curve ? std::array{own, other} : std::array{other, own};
        sums[at.entry(j, i)] =
            b.curve < crossed
                ? products[by_pairs(a.curve).at(in_triangle(a.weight - 1, b.weight - 1), b.curve)]
                : sum(with_curves, 1 + a.curve, b.curve, a.weight);
      }
      for (std::uint32_t l = 0; l < derived; ++l) {
        sums[at.entry(i, at.k + l)] = sum(with_slopes, 1 + 2 * own.curve, l, own.weight);
        sums[at.entry(at.k + l, i)] = -sum(with_slopes, 2 + 2 * own.curve, l, own.weight);
      }
    }
    for (std::uint32_t l = 0; l < p; ++l) {
      sums[at.equation(at.k + l)] = -sum(with_slopes, 0, l, 0);
      for (std::uint32_t j = 0; j <= l && derived > 0; ++j)
        sums[at.entry(at.k + j, at.k + l)] = -sum(with_slopes, 1 + 2 * curves + j, l, 0);
    }
  }
};

// Up to `copies_max` copies of a group of rows, once they have been simulated. In the tile, one
// copy of the group follows another.
template <class Real>
struct RowGroup {
  const Tile<Real>& tile;
  const RowSumLayout& layout;
  Sweep sweep;
  std::uint32_t copies;
  Real* by_row;  // The group's first column in the tile of the rows' sums.
  Real* totals;  // For each of the other sums, one for each place in a group.
  Real* scratch;
};

// The curves, slopes and factors of one pack of a group's rows. Each is a run with a number for
// each copy.
template <int order, class N>
class RowFactors {
 public:
  ADVEST_INLINE RowFactors(const RowGroup<typename N::Real>& group, std::uint32_t lane)
      : at_(group.layout),
        rows_(group.tile.shape.rows),
        fit_(group.tile.fit),
        copies_(group.copies),
        points_(group.tile.values + lane),
        scratch_(reinterpret_cast<N*>(group.scratch)) {
    evaluate(Lane<N>{group.by_row + lane});
    weigh(group.sweep);
  }

  [[nodiscard]] ADVEST_INLINE N* curves() const { return scratch_; }
  [[nodiscard]] ADVEST_INLINE N* slopes() const { return after(curves(), at_.curves); }
  [[nodiscard]] ADVEST_INLINE N* with_curves() const { return after(slopes(), at_.p); }
  [[nodiscard]] ADVEST_INLINE N* with_slopes() const {
    return after(with_curves(), 1 + at_.curves);
  }

 private:
  [[nodiscard]] ADVEST_INLINE N* after(N* run, std::size_t count) const {
    return run + count * copies_;
  }
  [[nodiscard]] ADVEST_INLINE N* curve_slopes() const {
    return after(with_slopes(), 1 + 2 * at_.curves + at_.p);
  }
  // D and its derivatives in y.
  [[nodiscard]] ADVEST_INLINE N* logit(int derivative) const {
    return after(curve_slopes(), at_.curves + derivative);
  }
  [[nodiscard]] ADVEST_INLINE Lane<N> point(std::size_t copy) const {
    return {points_ + copy * RowSumLayout::group_rows};
  }

  ADVEST_INLINE void evaluate(Lane<N> row) const {
    using T = Derived<N, 1, order>;
    const std::uint32_t constant = at_.curves - 1;
    for (std::size_t copy = 0; copy < copies_; ++copy) {
      logit(0)[copy] = fit_.psi[0];
      logit(1)[copy] = logit(2)[copy] = after(curve_slopes(), constant)[copy] = 0.0;
      after(curves(), constant)[copy] = 1.0;
      for (std::size_t j = 0; j < at_.p; ++j)
        after(slopes(), j)[copy] = point(copy)[rows_.outcome_slopes + fit_.free[j]];
    }
    const N row_centre = point(0)[rows_.row_scales + PlacedRows::centre(0)];
    const N row_scale = point(0)[rows_.row_scales + PlacedRows::inverse_spread(0)];
    for (std::uint32_t b = 0; b < constant; ++b) {
      N psi = b < at_.crossed ? 0 : fit_.psi[1 + b - at_.crossed];
      for (std::uint32_t a = 0; a < at_.weights && b < at_.crossed; ++a)
        psi += fit_.psi[1 + at_.fine + b * at_.weights + a] * row[1 + a];
      const Basis& basis = fit_.table.bases[at_.basis(b)];
      const N scale = basis.inverse_scale * row_scale;
      const N shift = basis.inverse_scale * basis.centre;
      const N level = basis.level;
      const N psi_scale = psi * scale;
      for (std::size_t copy = 0; copy < copies_; ++copy) {
        const N u = (point(copy)[rows_.columns] - row_centre) * scale - shift;
        const auto step = expansion<order, N>(curve_at(Curve::step, variable<T>(u, 0)));
        logit(0)[copy] += psi * (after(curves(), b)[copy] = step[0] - level);
        logit(1)[copy] += psi_scale * step[1];
        if constexpr (order == 2) {
          after(curve_slopes(), b)[copy] = scale * step[1];
          logit(2)[copy] += psi_scale * scale * step[2];
        }
      }
    }
  }

  ADVEST_INLINE void weigh(Sweep sweep) const {
    std::array<Weights<N>, RowSumLayout::copies_max> found;
    const auto keep = [&](std::size_t copy, const Weights<N>& weights) { found[copy] = weights; };
    Loss<N>::of(fit_.loss, fit_.lambda).template weigh<Side::fake>(logit(0), copies_, keep);
    const N g_share = sweep.g_share * point(0)[rows_.weight];
    const N h_share = sweep.h_share * point(0)[rows_.weight];
    for (std::size_t copy = 0; copy < copies_; ++copy) {
      const N slope = logit(1)[copy];
      const N l1 = with_curves()[copy] = g_share * found[copy].loss.first;
      const N l2 = g_share * found[copy].loss.second;
      const N s = h_share * found[copy].scaling.first;
      const N s1_slope = h_share * found[copy].scaling.second * slope;
      // The simulator weighs its second derivatives by this row of the tile.
      point(copy).set(rows_.logit_gradient, with_slopes()[copy] = s * slope);
      for (std::uint32_t b = 0; b + 1 < at_.with_curves.factors; ++b) {
        const N curve = after(curves(), b)[copy];
        const N weighted = after(with_curves(), 1 + b)[copy] = l2 * curve;
        if constexpr (order == 2) {
          const N curve_slope = after(curve_slopes(), b)[copy];
          after(with_slopes(), 1 + 2 * b)[copy] = weighted * slope + l1 * curve_slope;
          after(with_slopes(), 2 + 2 * b)[copy] = s1_slope * curve + s * curve_slope;
        }
      }
      const N bend = s1_slope * slope + s * logit(2)[copy];
      for (std::uint32_t j = 0; j < at_.p && order == 2; ++j)
        after(with_slopes(), 1 + 2 * at_.curves + j)[copy] = bend * after(slopes(), j)[copy];
    }
  }

  // Copies, which no store to a run can change.
  const RowSumLayout at_;
  const Rows rows_;
  const FitView fit_;
  const std::size_t copies_;
  typename N::Real* const points_;
  N* const scratch_;
};

}  // namespace advest

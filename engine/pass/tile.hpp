// A tile holds one piece of a sample, with a column for each point and a row for each quantity.
// Its sizes are data, so only a model's own formulas are compiled for each model.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../features/table.hpp"
#include "loss.hpp"
#include "pass.hpp"

namespace advest {

inline constexpr std::uint32_t tile_size = Piece::size_max;
// Rows a power of two apart would all share one set of a cache.
inline constexpr std::uint32_t tile_stride = tile_size + 16;

// The first row of each block. y is an outcome, and S the logit's gradient in theta.
struct Rows {
  // A simulator's inputs and outputs, which are all that sums in registers need.
  std::uint32_t weight;  // Each point's, and 0 beyond the last.
  std::uint32_t latents;
  std::uint32_t columns;         // Outcomes, then covariates.
  std::uint32_t outcome_slopes;  // dy/dtheta, by outcome and then parameter.
  // For sums in registers, a triangle of d2y/dtheta2 for each outcome. Otherwise one triangle: the
  // part of dS/dtheta that does not pass through d2D/dy2.
  std::uint32_t curvature;

  std::uint32_t bases;           // Each one's value, and two derivatives in its outcome.
  std::uint32_t residual;        // Likewise, of the outcome in hand.
  std::uint32_t row_scales;      // Each innovation's centre and inverse spread.
  std::uint32_t logit;           // With a density, at first the log density.
  std::uint32_t logit_gradient;  // dD/dy
  std::uint32_t logit_hessian;   // d2D/dy2
  std::uint32_t features;        // phi, then S.
  std::uint32_t factors;         // l', s, then s' S.
  std::uint32_t second_factors;  // The square root of l'', and s'.
  // Rows whose Gram matrix gives sums. In a Jacobian pass they are sqrt(l'') (phi, S). In a
  // variance pass they are each point's terms of (g, h), and then a 1.
  std::uint32_t gram;
  // For each outcome: dphi/dy for the features that involve it, d2D/dy dtheta, then l' dy/dtheta
  // and s dy/dtheta.
  std::uint32_t by_outcome;
  std::uint32_t network;  // Its inputs' errors, and then each layer's rows.
  std::uint32_t count;
};

struct Shape {
  Form form;
  FeaturePlan plan;
  std::uint32_t latents;
  std::uint32_t k;
  std::uint32_t p;         // With any that are held.
  std::uint32_t involved;  // The most features that involve any one outcome.
  bool in_registers;       // Its sums are kept there, and are not matrix products.
  Rows rows;

  static Shape of(Form form, FeaturePlan plan, std::uint32_t latents, std::uint32_t k,
                  std::uint32_t p, bool in_registers) {
    if (form != Form::features) plan.kind = Features::own;
    Shape shape{form,         plan, latents, k, p, plan.tabled() ? plan.involved_count() : k - 1,
                in_registers, {}};
    const std::uint32_t d = plan.outcomes;
    std::uint32_t next = 0;
    const auto take = [&](std::size_t count) {
      next += static_cast<std::uint32_t>(count);
      return next - static_cast<std::uint32_t>(count);
    };
    shape.rows = {.weight = take(1),
                  .latents = take(latents),
                  .columns = take(plan.columns()),
                  .outcome_slopes = take(std::size_t{d} * p),
                  .curvature = take((in_registers ? d : 1) * triangle(p)),
                  .bases = take(plan.tabled() ? 3 * plan.basis_count() : 0),
                  .residual = take(3),
                  .row_scales = take(plan.weights() > 0 ? 2 * d : 0),
                  .logit = take(1),
                  .logit_gradient = take(d),
                  .logit_hessian = take(std::size_t{d} * d),
                  .features = take(k + p),
                  .factors = take(2 + p),
                  .second_factors = take(2),
                  .gram = take(k + p + 1),
                  .by_outcome = take(std::size_t{d} * (shape.involved + 3 * p)),
                  .network = take(plan.network() ? k - 1 : 0),
                  .count = next};
    for (std::uint32_t l = 0; plan.network() && l <= plan.layers.count(); ++l) {
      shape.rows.count += 3 * plan.layers.width(l) + 1;
    }
    if (in_registers) shape.rows.count = shape.rows.bases;
    return shape;
  }

  // The row that a column of the RowPlacement is loaded into.
  [[nodiscard]] constexpr std::uint32_t placement_row(std::uint32_t column) const {
    const std::uint32_t first_weight = PlacedRows::weight(plan, 0, 0);
    return column < first_weight ? rows.row_scales + column
                                 : rows.bases + 3 * plan.weight_basis(0, column - first_weight);
  }

  [[nodiscard]] constexpr std::uint32_t outcome_block(std::uint32_t outcome) const {
    return rows.by_outcome + outcome * (involved + 3 * p);
  }
};

// The point that a fit's next pass is made at.
struct FitView {
  const double* theta;
  const double* psi;  // Or a network's weights.
  const double* pilot;
  FeatureTable table;
  LossChoice loss;
  double lambda;
  double unit;  // Multiplies the scores, so that those of a location or a scale are near 1.
  Noise noise;
  bool flat;    // psi is 0, so the logit has no derivatives.
  bool curved;  // The outcomes have second derivatives in theta, and the fit is not flat.
  const std::uint8_t* free;  // The parameters that are not held.
  std::size_t free_count;
};

template <class Real>
struct Tile {
  Real* values;
  std::uint32_t count;  // Of points. Those beyond repeat the last.
  Shape shape;
  FitView fit;
  Columns<const Real> latents;  // Its own rows, unless they can be read where they are stored.
  bool weighted = true;         // If not, every weight is 1.
  std::uint32_t stride = tile_stride;  // Of its rows. A warp's tile is narrower.

  [[nodiscard]] ADVEST_INLINE Real* row(std::size_t index) const { return values + index * stride; }
  [[nodiscard]] ADVEST_INLINE Columns<Real> rows_from(std::size_t index) const {
    return {row(index), stride};
  }

  // What a simulator is to fill in, with derivatives up to `order`.
  [[nodiscard]] ADVEST_INLINE Block<Real> block(int order) const {
    const Rows& rows = shape.rows;
    const auto rows_if = [&](bool wanted, std::uint32_t first) {
      return Columns<Real>{wanted ? row(first) : nullptr, stride};
    };
    return {.count = count,
            .latents = latents.by_member(),
            .covariates = rows_from(rows.columns + shape.plan.outcomes),
            .outcomes = rows_from(rows.columns),
            .slopes = rows_if(order > 0, rows.outcome_slopes),
            .curvature = rows_if(order > 1, rows.curvature),
            .outcome_weights = rows_if(order > 1 && !shape.in_registers, rows.logit_gradient)};
  }
};

// The work on a tile that is the same for every model. All but the first three are a network's.
struct Stage {
  enum class Kind : std::uint8_t { features, factors, chain, activate, weigh, propagate, steer };
  Kind kind;
  std::uint32_t layer = 0;
  std::uint32_t shift = 0;  // Of a strip's slopes, as `chain` takes it.
};

// One point of a tile, or one SIMD pack of them.
template <class N>
struct Lane {
  typename N::Real* first;
  std::uint32_t stride = tile_stride;

  [[nodiscard]] ADVEST_INLINE N operator[](std::size_t row) const {
    return N::load(first + row * stride);
  }
  ADVEST_INLINE void set(std::size_t row, N value) const { value.store(first + row * stride); }
  ADVEST_INLINE void add(std::size_t row, N value) const { set(row, (*this)[row] + value); }
};

// Those of a tile's lanes that one thread works on: all of them on a CPU, and one on a GPU.
template <class N>
struct Lanes {
  static constexpr std::size_t width = sizeof(N) / sizeof(typename N::Real);

  struct Iterator {
    typename N::Real* place;
    std::uint32_t stride;
    ADVEST_INLINE Lane<N> operator*() const { return {place, stride}; }
    ADVEST_INLINE void operator++() { place += width; }
    ADVEST_INLINE bool operator!=(Iterator other) const { return place != other.place; }
  };

  typename N::Real* first;
  std::uint32_t size;  // In points.
  std::uint32_t stride = tile_stride;

  [[nodiscard]] ADVEST_INLINE Iterator begin() const { return {first, stride}; }
  [[nodiscard]] ADVEST_INLINE Iterator end() const { return {first + size, stride}; }

  // Each of these writes `count` rows from `to` on. `factor` is one row.
  ADVEST_INLINE void fill(std::uint32_t to, std::uint32_t count, N value) const {
    for (std::uint32_t i = 0; i < count; ++i) {
      for (const Lane<N> lane : *this) lane.set(to + i, value);
    }
  }
  ADVEST_INLINE void scale(std::uint32_t to, std::uint32_t factor, std::uint32_t from,
                           std::uint32_t count) const {
    for (std::uint32_t i = 0; i < count; ++i) {
      for (const Lane<N> lane : *this) lane.set(to + i, lane[factor] * lane[from + i]);
    }
  }
  ADVEST_INLINE void add_scaled(std::uint32_t to, std::uint32_t factor, std::uint32_t from,
                                std::uint32_t count) const {
    for (std::uint32_t i = 0; i < count; ++i) {
      for (const Lane<N> lane : *this) lane.add(to + i, lane[factor] * lane[from + i]);
    }
  }
  // Here `factor` is a number.
  ADVEST_INLINE void add_multiple(std::uint32_t to, N factor, std::uint32_t from,
                                  std::uint32_t count) const {
    for (std::uint32_t i = 0; i < count; ++i) {
      for (const Lane<N> lane : *this) lane.add(to + i, factor * lane[from + i]);
    }
  }
};

}  // namespace advest

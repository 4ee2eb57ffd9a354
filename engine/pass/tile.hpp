// The wide path works on tiles of samples. A tile is a table with a column for each sample and a
// row for each quantity, and its sums are products of blocks of those rows. Sizes are data, so only
// the model's own formulas are compiled for each model.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../features/features.hpp"
#include "loss.hpp"
#include "pass.hpp"

namespace advest {

inline constexpr std::uint32_t tile_size = 256;
// Rows a power of two apart would all share one set of a cache.
inline constexpr std::uint32_t tile_stride = tile_size + 16;

// The first row of each block. y is an outcome, and S the logit's gradient in theta.
struct Rows {
  std::uint32_t weight;  // 1 for a sample, and 0 beyond the last.
  std::uint32_t latents;
  std::uint32_t columns;         // Outcomes, then covariates.
  std::uint32_t outcome_slopes;  // dy/dtheta, by outcome and then parameter.
  std::uint32_t bases;           // Each one's value, and two derivatives in its outcome.
  std::uint32_t residual;        // Likewise, of the outcome in hand.
  std::uint32_t logit;           // With a density, at first the log density.
  std::uint32_t logit_gradient;  // dD/dy
  std::uint32_t logit_hessian;   // d2D/dy2
  std::uint32_t features;        // phi, then S.
  std::uint32_t curvature;       // dS/dtheta, less what passes through d2D/dy2. A triangle.
  std::uint32_t factors;         // l', s, then s' S.
  std::uint32_t bends;           // The root of l'', and s'.
  std::uint32_t rooted;  // phi and S, times the root of l''. Or the equations' terms, and a 1.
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
  Rows rows;

  static Shape of(Form form, FeaturePlan plan, std::uint32_t latents, std::uint32_t k,
                  std::uint32_t p) {
    if (form != Form::features) plan.kind = Features::own;
    Shape shape{form, plan, latents, k, p, k - 1, {}};
    if (shape.tabled()) shape.involved = shape.count_involved();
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
                  .bases = take(shape.tabled() ? 3 * plan.basis_count() : 0),
                  .residual = take(3),
                  .logit = take(1),
                  .logit_gradient = take(d),
                  .logit_hessian = take(std::size_t{d} * d),
                  .features = take(k + p),
                  .curvature = take(triangle(p)),
                  .factors = take(2 + p),
                  .bends = take(2),
                  .rooted = take(k + p + 1),
                  .by_outcome = take(std::size_t{d} * (shape.involved + 3 * p)),
                  .network = take(plan.network() ? k - 1 : 0),
                  .count = next};
    for (std::uint32_t l = 0; plan.network() && l <= plan.layers.count(); ++l) {
      shape.rows.count += 3 * plan.layers.width(l) + 1;
    }
    return shape;
  }

  // Whether the features are built in, rather than compiled with the model.
  [[nodiscard]] constexpr bool tabled() const { return plan.kind != Features::own; }
  [[nodiscard]] constexpr std::uint32_t outcome_block(std::uint32_t outcome) const {
    return rows.by_outcome + outcome * (involved + 3 * p);
  }
  [[nodiscard]] constexpr bool involves(std::uint32_t basis, std::uint32_t outcome) const {
    return basis != 0 && plan.column_of(basis) == outcome;
  }

 private:
  [[nodiscard]] std::uint32_t count_involved() const {
    std::uint32_t most = 0;
    for (std::uint32_t c = 0; c < plan.outcomes; ++c) {
      std::uint32_t count = 0;
      plan.for_each_term([&](Term term) {
        if (involves(term.first, c) || involves(term.second, c)) ++count;
      });
      if (count > most) most = count;
    }
    return most;
  }
};

// A basis is its curve of u = (input - centre) * inverse_scale.
struct Basis {
  Curve curve = Curve::none;
  double centre = 0;
  double inverse_scale = 1;
};

// A feature, as seen from one outcome that it involves.
struct Involvement {
  static constexpr std::uint32_t no_outcome = ~0U;

  std::uint32_t feature = 0;  // 0 past the outcome's last.
  std::uint32_t own = 0;      // The basis that is of this outcome.
  std::uint32_t other = 0;
  std::uint32_t other_outcome = no_outcome;
};

// The built-in features, as one real sample has placed them.
struct FeatureTable {
  Term* terms;
  Basis* bases;
  Involvement* involvements;  // `Shape::involved` for each outcome.
  double* means;              // Of each column.
  double* regression;         // Of each outcome on the covariates, for soft steps.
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
  bool flat;  // psi is 0, so the logit has no derivatives.
};

template <class Real>
struct Tile {
  Real* values;
  std::uint32_t count;  // Of samples. Those beyond repeat the last, or are further draws.
  Shape shape;
  FitView fit;
};

// What is being done to a tile.
struct Step {
  Pass pass;
  Role role;
  // With covariates the independent unit is a real row with its generated points, so a variance
  // pass adds each copy's terms to the row's. These are the shares that go to g and to h.
  bool joins = false;
  std::uint32_t copy = 0;
  double g_share = 1;
  double h_share = 1;

  [[nodiscard]] constexpr bool real() const { return role == Role::real; }
  [[nodiscard]] constexpr int order(Form form) const {
    return real() && form != Form::density ? 0 : derivative_order(pass);
  }
};

// The parts of a step that depend on the model. The last two take no derivatives.
enum class ModelStage : std::uint8_t {
  generate,
  curvature,
  features,
  density,
  simulate,
  likelihood
};

// One sample of a tile, or one SIMD pack of them.
template <class N>
struct Lane {
  typename N::Real* first;

  [[nodiscard]] ADVEST_INLINE N operator[](std::size_t row) const {
    return N::load(first + row * tile_stride);
  }
  ADVEST_INLINE void set(std::size_t row, N value) const { value.store(first + row * tile_stride); }
  ADVEST_INLINE void add(std::size_t row, N value) const { set(row, (*this)[row] + value); }
};

// Those of a tile's lanes that one thread works on: all of them on a CPU, and one on a GPU.
template <class N>
struct Lanes {
  static constexpr std::size_t width = sizeof(N) / sizeof(typename N::Real);

  struct Iterator {
    typename N::Real* place;
    ADVEST_INLINE Lane<N> operator*() const { return {place}; }
    ADVEST_INLINE void operator++() { place += width; }
    ADVEST_INLINE bool operator!=(Iterator other) const { return place != other.place; }
  };

  typename N::Real* first;
  std::uint32_t size;  // In samples.

  [[nodiscard]] ADVEST_INLINE Iterator begin() const { return {first}; }
  [[nodiscard]] ADVEST_INLINE Iterator end() const { return {first + size}; }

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
};

}  // namespace advest

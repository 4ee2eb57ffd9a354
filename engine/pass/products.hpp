// The accumulator for many sums: the products of blocks of a tile's rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "network.hpp"
#include "tile.hpp"

namespace advest {

// Entry (i, j) is the sum over a tile's points of row `left` + i times row `right` + j.
struct RowProduct {
  std::uint32_t left = 0;
  std::uint32_t left_count = 0;
  std::uint32_t right = 0;
  std::uint32_t right_count = 0;
  std::size_t offset = 0;  // Among a sweep's products. The entries stand column by column.

  // Then only the entries with i <= j are read.
  [[nodiscard]] constexpr bool symmetric() const { return left == right; }
  [[nodiscard]] constexpr std::size_t at(std::size_t i, std::size_t j) const {
    return offset + j * left_count + i;
  }
  [[nodiscard]] constexpr std::size_t end() const { return at(0, right_count); }
};

// Those that a sweep does not need are empty. After the named ones comes a series: a product for
// each outcome, or in a training pass for each layer.
class Products {
 public:
  RowProduct gram;
  RowProduct weighted;
  RowProduct curvature;

  ADVEST_HD Products(const Shape& shape, Sweep sweep) : shape_(shape), pass_(sweep.pass) {
    const Rows& rows = shape.rows;
    const std::uint32_t both = shape.k + shape.p;
    if (sweep.pass == Pass::training) {
      series_size_ = shape.plan.layers.count() + 1;
    } else if (sweep.pass == Pass::steering) {
      weighted = {rows.factors, 2, rows.weight, 1};
      curvature.offset = weighted.end();
      series_size_ = shape.plan.outcomes;
    } else if (sweep.pass == Pass::variance) {
      gram = {rows.gram, both + 1, rows.gram, both + 1};
      weighted.offset = curvature.offset = gram.end();
    } else {
      const int order = sweep.order(shape.form);
      const std::uint32_t gram_size = order == 2 ? both : shape.k;
      gram = {rows.gram, gram_size, rows.gram, gram_size};
      weighted = {rows.features, both, rows.factors, order == 2 ? 2 + shape.p : 2, gram.end()};
      curvature = {rows.curvature, static_cast<std::uint32_t>(triangle(shape.p)), rows.factors + 1,
                   order == 2 ? 1U : 0U, weighted.end()};
      if (order == 2 && shape.form != Form::density) series_size_ = shape.plan.outcomes;
    }
  }

  // The most that any sweep has.
  ADVEST_HD static std::size_t size_max(const Shape& shape) {
    const bool network = shape.plan.network();
    const std::size_t a =
        Products(shape, {network ? Pass::training : Pass::jacobian, Role::fake}).size();
    const std::size_t b =
        Products(shape, {network ? Pass::steering : Pass::variance, Role::fake}).size();
    return a > b ? a : b;
  }

  [[nodiscard]] ADVEST_HD std::size_t size() const {
    return series_size_ == 0 ? curvature.end() : in_series(series_size_ - 1).end();
  }
  [[nodiscard]] ADVEST_HD std::uint32_t series_size() const { return series_size_; }

  [[nodiscard]] ADVEST_HD RowProduct in_series(std::uint32_t index) const {
    if (pass_ == Pass::training) {
      const LayerRows layer = LayerRows::of(shape_, index);
      return {layer.inputs, layer.input_count, layer.errors, layer.width, layer.first_weight};
    }
    const std::uint32_t p = shape_.p;
    const std::uint32_t left = shape_.outcome_block(index);
    RowProduct product{left, p + 1, left, p + 1};
    if (pass_ != Pass::steering)
      product = {left, shape_.involved + p, left + shape_.involved + p, 2 * p};
    product.offset = curvature.end() + index * product.end();
    return product;
  }

  ADVEST_HOST_OR_DEVICE
  template <class Use>
  ADVEST_HD void for_each(Use use) const {
    if (gram.right_count > 0) use(gram);
    if (weighted.right_count > 0) use(weighted);
    if (curvature.right_count > 0) use(curvature);
    for (std::uint32_t index = 0; index < series_size_; ++index) use(in_series(index));
  }

 private:
  const Shape& shape_;
  Pass pass_;
  std::uint32_t series_size_ = 0;
};

template <class N>
ADVEST_INLINE void run_stage(Stage stage, Sweep sweep, const Tile<typename N::Real>& tile,
                             Lanes<N> lanes) {
  if (stage.kind == Stage::Kind::factors) return weigh_tile(tile.shape, tile.fit, sweep, lanes);
  if (stage.kind == Stage::Kind::chain) {
    const Rows& rows = tile.shape.rows;
    return chain(tile.shape, rows.features + tile.shape.k, rows.logit_gradient, lanes, stage.shift);
  }
  if (stage.kind != Stage::Kind::features)
    return run_network_stage(tile.shape, tile.fit, sweep, stage, lanes);
  const int order = sweep.order(Form::features);
  if (order == 0) return evaluate_tabled_features<0>(tile.shape, tile.fit, lanes);
  if (order == 1) return evaluate_tabled_features<1>(tile.shape, tile.fit, lanes);
  evaluate_tabled_features<2>(tile.shape, tile.fit, lanes);
}

// A worker that cannot `mix` rows serves no network.
ADVEST_HOST_OR_DEVICE
template <class Worker>
ADVEST_HD void evaluate_points(const Shape& shape, Sweep sweep, Worker& worker) {
  worker.load(sweep);
  if (shape.form == Form::density) {
    worker.run_formulas(sweep);
    return worker.run({Stage::Kind::factors}, sweep);
  }
  const int order = sweep.order(shape.form);
  if (!sweep.real()) worker.simulate(order == 0 || sweep.by_strips ? 0 : 1);
  if (shape.plan.tabled()) {
    worker.run({Stage::Kind::features}, sweep);
  } else {
    worker.run_formulas(sweep);
  }
  if constexpr (requires { &Worker::mix; }) {
    if (shape.plan.network()) return evaluate_network(shape, sweep, worker);
  }
  worker.run({Stage::Kind::factors}, sweep);
  if (order == 2 && shape.form == Form::features) worker.simulate(2);
}

// Has a back end's `worker` fill in the rows of its tile, or of each of its tiles, ready for the
// products.
template <class Worker>
ADVEST_HD void evaluate_tile(const Setup& setup, const Shape& shape, Sweep sweep, Worker& worker) {
  evaluate_points(shape, sweep, worker);
  if (sweep.pass != Pass::variance || !setup.has_covariates) return;

  for (std::uint32_t role = 1; role <= generated_role_count(setup.options); ++role) {
    for (std::uint32_t copy = 0; copy < setup.m / setup.n; ++copy)
      evaluate_points(shape, setup.joining(role, copy), worker);
  }
}

}  // namespace advest

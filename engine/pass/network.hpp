// A network's passes over a tile. Each layer is a matrix product, forwards and backwards, with the
// weights among the tile's own rows. So any batch of tiles is equally spaced in memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "stages.hpp"
#include "tile.hpp"

namespace advest {

// Row `to` + i becomes the sum over j of entry (i, j) times row `from` + j. The matrix's entry
// (i, j) is value `matrix` + i * tile_stride + j of the tile; or, if `transposed`, its (j, i) is.
struct RowMix {
  std::uint32_t matrix;
  bool transposed;
  std::uint32_t from;
  std::uint32_t from_count;
  std::uint32_t to;
  std::uint32_t to_count;
};

// Where one layer stands in a tile, and among the weights. The last layer's one output is the
// logit.
struct LayerRows {
  std::uint32_t input_count;  // With the constant, which comes first.
  std::uint32_t width;
  std::uint32_t first_weight;
  std::uint32_t inputs;
  std::uint32_t matrix;
  std::uint32_t errors;        // The pass's factor, times the logit's slope in each unit's sum.
  std::uint32_t input_errors;  // The same for the layer before, or for the network's inputs.
  std::uint32_t outputs;

  static constexpr LayerRows of(const Shape& shape, std::uint32_t index) {
    const Layers& layers = shape.plan.layers;
    LayerRows layer{shape.k, layers.width(0), 0, shape.rows.features, 0, 0, shape.rows.network, 0};
    for (std::uint32_t next = shape.rows.network + shape.k - 1, l = 0;; ++l) {
      layer.matrix = next;
      layer.errors = next + layer.width;
      layer.outputs = layer.errors + layer.width + 1;
      if (l == index) return layer;
      next = layer.outputs + layer.width;
      layer.first_weight += layer.input_count * layer.width;
      layer.input_count = 1 + layer.width;
      layer.width = layers.width(l + 1);
      layer.inputs = layer.outputs - 1;
      layer.input_errors = layer.errors;
    }
  }

  [[nodiscard]] constexpr RowMix forwards() const {
    return {matrix * tile_stride, false, inputs, input_count, outputs, width};
  }
  [[nodiscard]] constexpr RowMix backwards() const {
    return {matrix * tile_stride + 1, true, errors, width, input_errors, input_count - 1};
  }
};

// Copies each layer's weights from `first` on, `stride` apart, so that threads can share the work.
template <class Real>
ADVEST_INLINE void load_weights(const Shape& shape, const double* weights, Real* tile,
                                std::uint32_t first, std::uint32_t stride) {
  for (std::uint32_t l = 0; l <= shape.plan.layers.count(); ++l) {
    const LayerRows layer = LayerRows::of(shape, l);
    for (std::uint32_t unit = 0; unit < layer.width; ++unit) {
      const double* const from =
          weights + layer.first_weight + std::size_t{unit} * layer.input_count;
      Real* const to = tile + std::size_t{layer.matrix + unit} * tile_stride;
      for (std::uint32_t i = first; i < layer.input_count; i += stride)
        to[i] = static_cast<Real>(from[i]);
    }
  }
}

// What is done between one product and the next.
template <class N>
ADVEST_INLINE void run_network_stage(const Shape& shape, const FitView& fit, Sweep sweep,
                                     Stage stage, Lanes<N> lanes) {
  const Rows& rows = shape.rows;
  const LayerRows layer = LayerRows::of(shape, stage.layer);
  if (stage.kind == Stage::Kind::activate) {  // This layer's inputs.
    lanes.fill(layer.inputs, 1, 1.0);
    for (std::uint32_t i = 1; i < layer.input_count && stage.layer > 0; ++i) {
      for (const Lane<N> lane : lanes) {
        // tanh, from the loss's cheap exponential.
        const N doubled = bounded_exp(2.0 * lane[layer.inputs + i]);
        lane.set(layer.inputs + i, 1.0 - bounded_quotient(2.0, 1.0 + doubled));
      }
    }
  } else if (stage.kind == Stage::Kind::weigh) {
    const auto loss = Loss<N>::of(fit.loss, fit.lambda);
    for (const Lane<N> lane : lanes) {
      const N logit = lane[layer.outputs];
      const N weight = lane[rows.weight];
      const Weights<N> weights = weights_at(loss, sweep, logit);
      if (sweep.pass == Pass::training) {
        lane.set(layer.errors, weight * weights.loss.first);
        continue;
      }
      // Both factors of a steering pass's products take the root of the point's weight.
      const N root = sqrt(weight);
      lane.set(rows.second_factors + 1, root);
      lane.set(layer.errors, root * weights.scaling.first);
      lane.set(rows.factors, weights.scaling.first);
      lane.set(rows.factors + 1, fgan_loss<Divergence::js, Side::fake>(logit).first);
    }
  } else if (stage.kind == Stage::Kind::propagate) {
    for (std::uint32_t i = 1; i < layer.input_count; ++i) {
      for (const Lane<N> lane : lanes) {
        const N height = lane[layer.inputs + i];
        const std::uint32_t row = layer.input_errors + i - 1;
        lane.set(row, (1.0 - height * height) * lane[row]);
      }
    }
  } else {
    // For each outcome: its input's slopes in theta, and then that input's error.
    for (std::uint32_t c = 0; c < shape.plan.outcomes; ++c) {
      const std::uint32_t block = shape.outcome_block(c);
      lanes.scale(rows.second_factors, rows.second_factors + 1,
                  rows.bases + 3 * shape.plan.basis(c, 0) + 1, 1);
      lanes.scale(block, rows.second_factors, rows.outcome_slopes + c * shape.p, shape.p);
      for (const Lane<N> lane : lanes) lane.set(block + shape.p, lane[layer.input_errors + c]);
    }
  }
}

// After the network's inputs, which are the tile's features.
template <class Worker>
void evaluate_network(const Shape& shape, Sweep sweep, Worker& worker) {
  using enum Stage::Kind;
  const std::uint32_t last = shape.plan.layers.count();
  for (std::uint32_t l = 0; l <= last; ++l) {
    worker.run({activate, l}, sweep);
    worker.mix(LayerRows::of(shape, l).forwards());
  }
  worker.run({weigh, last}, sweep);
  for (std::uint32_t l = last; l > 0; --l) {
    worker.mix(LayerRows::of(shape, l).backwards());
    worker.run({propagate, l}, sweep);
  }
  if (sweep.pass == Pass::training) return;
  worker.mix(LayerRows::of(shape, 0).backwards());
  worker.run({steer, 0}, sweep);
}

}  // namespace advest

// A warp's share of a sweep whose sums are products. Each lane takes a point through the engine's
// stages, in its own column of the warp's tile. Then the lanes share out the products' entries.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "product_blocks.cuh"
#include "team_fit.cuh"
#include "tile_point.cuh"

namespace advest::cuda {

template <class Real>
ADVEST_DEVICE_CALL void add_product(const RowProduct product, const Real* const tile,
                                    double* const totals) {
  for_each_product_block(product, lane(), warp_size, [&](const ProductBlock& block) {
    std::array<Real, 4> sums{};
    block.add_points<warp_size>(in_shared_memory(tile), warp_tile_stride<Real>, sums);
    block.for_each_entry([&](std::size_t entry, std::size_t at) { totals[at] += sums[entry]; });
  });
}

template <class Real>
ADVEST_DEVICE_CALL void load_lane(const TeamFit<Real> at, const Sweep sweep, const Piece piece) {
  load_point(at.job().plan, at.tile().fit.table.rows, at.sample(sweep.role), sweep, piece, lane(),
             {at.template scratch<Real>() + lane(), warp_tile_stride<Real>});
}

template <Stage::Kind kind, class Real>
ADVEST_DEVICE_CALL void run_lane_stage(const Sweep sweep) {
  const Tile<Real>& tile = TeamFit<Real>::tile();
  run_stage({kind}, sweep, tile,
            Lanes<Value<Real>>{in_shared_memory(tile.values) + lane(), 1, warp_tile_stride<Real>});
}

// The stages of evaluate_tile, for one lane.
template <class Real, class Models>
struct LaneWorker {
  TeamFit<Real> at;
  const Models& models;
  Piece piece;

  __device__ void load(Sweep sweep) const { load_lane(at, sweep, piece); }
  __device__ void simulate(int order) const {
    if (order < 2 || at.tile().fit.curved) models.simulate(at, order);
  }
  __device__ void run_formulas(Sweep sweep) const { models.run_formulas(at, sweep); }
  __device__ void run(Stage stage, Sweep sweep) const {
    if (stage.kind == Stage::Kind::features)
      return run_lane_stage<Stage::Kind::features, Real>(sweep);
    run_lane_stage<Stage::Kind::factors, Real>(sweep);
  }
};

// By the whole warp, into its totals.
template <class Real, class Models>
ADVEST_DEVICE_CALL void sum_by_products(const TeamFit<Real> at, const Models& models,
                                        const Sweep sweep) {
  const FitPlan& plan = at.job().plan;
  Real* const values = at.template scratch<Real>();
  if (lane() == 0) {
    Tile<Real>& tile = at.tile();
    tile = {values, warp_size, plan.shape, at.fit().view(), {}, true, warp_tile_stride<Real>};
    tile.latents = tile.rows_from(plan.shape.rows.latents);
  }
  const Products products(plan.shape, sweep);
  at.clear_totals(static_cast<std::uint32_t>(products.size()));  // Its barrier serves the tile too.

  const Extent extent = at.sample(sweep.role).extent;
  const std::uint32_t per_copy = divide_up(extent.rows, warp_size);
  for (std::uint32_t i = at.team().warp(); i < per_copy * extent.copies; i += at.team().warps()) {
    const std::uint32_t row = i % per_copy * warp_size;
    const LaneWorker<Real, Models> worker{
        at, models, {i / per_copy, row, ::min(extent.rows - row, warp_size)}};
    evaluate_tile(plan.setup, plan.shape, sweep, worker);
    __syncwarp();  // Or a lane would read a point that another has yet to finish.
    products.for_each(
        [&](const RowProduct& product) { add_product(product, values, at.totals()); });
    __syncwarp();  // Or a lane would load its next point over one that is still being read.
  }
}

}  // namespace advest::cuda

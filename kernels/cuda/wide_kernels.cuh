// The wide path's kernels that are the same for every model. Those on fits have a thread for each
// fit, or a warp for each solver. Those on tiles have a block for each tile, and a thread for each
// of its points.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>

#include "../../engine/pass/assembler.hpp"
#include "../../engine/solve/fit.hpp"
#include "../job.hpp"
#include "team.cuh"
#include "tile_point.cuh"

namespace advest::cuda {

// A batch's fits, in device memory.
struct Fits {
  std::byte* memory;
  std::size_t bytes_each;
  std::size_t count;
  double* products;  // For each fit and role, the totals of a sweep's tiles.
  std::size_t product_count;
  Helpers* helpers;
  Proposal* proposals;
  std::uint32_t* pending;  // Each one's PendingPass, as a number. 0 once it has ended.
  std::uint32_t* chosen;   // Those that the current pass serves.

  [[nodiscard]] __device__ Fit& operator[](std::size_t fit) const {
    return *reinterpret_cast<Fit*>(memory + fit * bytes_each);
  }
  [[nodiscard]] __device__ double* products_of(std::size_t fit, Role role) const {
    return products + (fit * role_count + static_cast<std::size_t>(role)) * product_count;
  }
};

// The pass that a fit waits for. A greater number is an earlier stage, so serving the greatest
// first lets the slow fits catch up, and they share the later passes.
struct PendingPass {
  Pass pass;
  std::uint32_t subsample_level;

  static constexpr std::array<Pass, 5> last_first() {
    return {Pass::steering, Pass::training, Pass::variance, Pass::gradient, Pass::jacobian};
  }

  [[nodiscard]] constexpr std::uint32_t number() const {
    std::uint32_t place = 0;
    while (last_first()[place] != pass) ++place;
    return 8 * subsample_level + 1 + place;
  }
  static constexpr PendingPass of(std::uint32_t number) {
    return {last_first()[number % 8 - 1], number / 8};
  }
};

// The tiles that one launch covers: `tile_count` in a row, of each of `fit_count` chosen fits.
struct Wave {
  std::size_t first_chosen;
  std::size_t fit_count;
  std::uint32_t first_tile;
  std::uint32_t tile_count;
  Extent extent;

  [[nodiscard]] constexpr std::size_t size() const { return fit_count * tile_count; }
};

__device__ __forceinline__ std::size_t thread_index() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

template <class Real>
__global__ void __launch_bounds__(warp_size)
    survey_samples(const Job<Real> job, const Fits fits, double* const sorted) {
  const std::size_t fit = thread_index();
  if (fit >= fits.count) return;
  Fit::place(job.plan, fits.memory + fit * fits.bytes_each, fits.bytes_each,
             new (fits.helpers + fit) Helpers())
      .survey(job.real_columns(fit), sorted + fit * job.sorted_size());
}

template <class Real>
__global__ void __launch_bounds__(warp_size)
    find_residuals(const Job<Real> job, const Fits fits, const double* const placements,
                   double* const sorted) {
  const std::size_t fit = thread_index();
  if (fit >= fits.count) return;
  const PlacedRows rows = job.plan.placed_rows(placements + fit * job.plan.row_placement_size());
  fits[fit].find_residuals(job.real_columns(fit), rows, sorted + fit * job.sorted_size());
}

__global__ void __launch_bounds__(warp_size)
    place_features(const Fits fits, const double* const sorted, const std::size_t sorted_size) {
  const std::size_t fit = thread_index();
  if (fit >= fits.count) return;
  if (sorted_size > 0) fits[fit].place_steps(sorted + fit * sorted_size);
  fits.proposals[fit] = fits[fit].proposal();
}

__device__ __forceinline__ void assemble_sums(const FitPlan& plan, const Fits& fits,
                                              std::size_t index) {
  Fit& fit = fits[index];
  for (std::uint32_t role = 0; role < role_count; ++role) {
    const Sweep sweep{fit.search().pass, static_cast<Role>(role)};
    if (!plan.setup.needs(sweep)) continue;
    Assembler(plan.shape, fit.view())
        .assemble(sweep, fits.products_of(index, sweep.role), fit.sums(sweep.role));
  }
}

// Begins every fit or, given a count of chosen ones, hands each of those its pass's sums.
// `first` is the stream of the first fit's real sample. It leaves their products at zero.
__global__ void __launch_bounds__(warp_size)
    step_solvers(const __grid_constant__ FitPlan plan, const __grid_constant__ Results results,
                 const double* const pilots, const Stream first, const Fits fits,
                 const std::size_t chosen_count) {
  const bool beginning = chosen_count == 0;
  const std::size_t index = beginning ? blockIdx.x : fits.chosen[blockIdx.x];
  Fit& fit = fits[index];
  lead_solver(fits.helpers[index], [&] {
    if (beginning) {
      fit.begin(plan, pilots == nullptr ? nullptr : pilots + index * plan.shape.p,
                {first.seed, first.replication + static_cast<std::uint32_t>(index), first.role});
    } else {
      assemble_sums(plan, fits, index);
      fit.advance(results, index == 0);
    }
    fits.pending[index] =
        fit.running() ? PendingPass{fit.search().pass, fit.search().subsample_level}.number() : 0;
  });
  for (std::size_t i = lane(); i < role_count * fits.product_count; i += warp_size)
    fits.products_of(index, Role::real)[i] = 0;
}

// Only after every fit has begun, since the pilots may be in the results' buffer.
__global__ void __launch_bounds__(warp_size) write_results(const Results results, const Fits fits) {
  if (thread_index() < fits.count) fits[thread_index()].write(results, thread_index());
}

template <class Real>
__global__ void __launch_bounds__(tile_size)
    load_tiles(const Job<Real> job, const Fits fits, const Wave wave, const Sweep sweep,
               Tile<Real>* const tiles, Real* const values) {
  const Shape& shape = job.plan.shape;
  const std::uint32_t fit = fits.chosen[wave.first_chosen + blockIdx.x / wave.tile_count];
  const Sample<Real> sample = job.sample(fit, sweep.role);
  const Piece piece = Piece::of(wave.extent, wave.first_tile + blockIdx.x % wave.tile_count);
  Real* const first = values + std::size_t{blockIdx.x} * shape.rows.count * tile_stride;
  if (threadIdx.x == 0)
    tiles[blockIdx.x] = {first,
                         piece.count,
                         shape,
                         fits[fit].view(),
                         {first + std::size_t{shape.rows.latents} * tile_stride, tile_stride}};
  if (shape.plan.network())
    load_weights(shape, fits[fit].view().psi, first, threadIdx.x, tile_size);
  load_point(job.plan, fits[fit].view().table.rows, sample, sweep, piece, threadIdx.x,
             {first + threadIdx.x});
}

template <class Real>
__global__ void __launch_bounds__(tile_size)
    run_tile_stage(const Stage stage, const Sweep sweep, const Tile<Real>* const tiles) {
  const Tile<Real>& tile = tiles[blockIdx.x];
  run_stage(stage, sweep, tile, Lanes<Value<Real>>{tile.values + threadIdx.x, 1});
}

// A thread for each of the `size` entries of each fit's products. It adds the tiles' in order.
template <class Real>
__global__ void __launch_bounds__(block_size_max)
    add_tile_products(const Fits fits, const Wave wave, const Role role, const Real* const products,
                      const std::size_t size) {
  const std::size_t member = thread_index() / size;
  const std::size_t entry = thread_index() % size;
  if (member >= wave.fit_count) return;
  double& total = fits.products_of(fits.chosen[wave.first_chosen + member], role)[entry];
  double sum = total;
  for (std::size_t tile = 0; tile < wave.tile_count; ++tile) {
    sum += products[(member * wave.tile_count + tile) * size + entry];
  }
  total = sum;
}

}  // namespace advest::cuda

// Compresses a team's samples. Each warp tallies its share in its own scratch, in integers, so the
// order of its atomic additions changes no bit.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "../../engine/pass/compression.hpp"
#include "lanes.cuh"
#include "team_fit.cuh"

namespace advest::cuda {

using TallyWord = unsigned long long;  // The type that atomicAdd takes.

template <class Real>
__device__ __forceinline__ TallyWord* empty_tally(const TeamFit<Real> at, std::size_t count) {
  auto* const words = at.template scratch<TallyWord>();
  ADVEST_ROLLED
  for (std::size_t i = lane(); i < count; i += warp_size) words[i] = 0;
  __syncwarp();  // Or a lane would add to a word that another has yet to clear.
  return words;
}

// These two leave each bin's moments in the warp's totals.
template <class Real>
__device__ __forceinline__ void tally_draws(const TeamFit<Real> at, const Grid grid, Role role,
                                            std::uint32_t rows) {
  static_assert(sizeof(CellTally) == sizeof(TallyWord));
  TallyWord* const cells = empty_tally(at, cells_per_bin * grid.count);
  const Team team = at.team();
  const Stream stream = at.job().stream(at.index, role);
  const Latent latent = at.job().plan.latents[0];
  const CellPlaces<Real> places(grid);
  for (std::uint32_t group = team.rank(); group < groups_covering(rows); group += team.size()) {
    const auto draws = draw_column<Value<Real>>(latent, stream, 0, 0, group);
    ADVEST_UNROLL
    for (std::uint32_t slot = 0; slot < group_size; ++slot) {
      if (draw_index(group, slot) >= rows) continue;
      const auto draw = grid.of_log_odds ? log_odds_of(draws[slot]) : draws[slot];
      const std::int32_t place = places(draw.raw);
      atomicAdd(&cells[place >> CellTally::place_bits],
                TallyWord{CellTally::term(static_cast<std::uint16_t>(place))});
    }
  }
  __syncwarp();  // Or a cell would be read before its last draw.
  for (std::uint32_t bin = lane(); bin < grid.count; bin += warp_size) {
    find_bin_moments(
        {at.template scratch<CellTally>() + cells_per_bin * bin, std::size_t{cells_per_bin}},
        at.totals() + bin_moment_count * bin);
  }
}

template <class Real>
__device__ __forceinline__ void tally_data(const TeamFit<Real> at, const Grid grid) {
  constexpr double unit = 0x1p-35;  // As fine as a count of n_max allows.
  const std::size_t count = bin_moment_count * grid.count;
  TallyWord* const words = empty_tally(at, count);
  const Team team = at.team();
  const Real* const data = at.job().real_columns(at.index);
  const double scale = 1 / grid.width;
  for (std::uint32_t row = team.rank(); row < at.job().plan.setup.n; row += team.size()) {
    with_bin(grid, scale, data[row], [&](std::uint32_t bin, double t) {
      std::array<double, bin_moment_count> terms{};
      add_moments(t, terms.data());
      ADVEST_UNROLL
      for (std::size_t i = 0; i < bin_moment_count; ++i) {
        atomicAdd(&words[bin_moment_count * bin + i],
                  static_cast<TallyWord>(std::llrint(terms[i] / unit)));
      }
    });
  }
  __syncwarp();  // Or a bin would be read before its last value.
  for (std::size_t i = lane(); i < count; i += warp_size)
    at.totals()[i] = unit * static_cast<double>(static_cast<long long>(words[i]));
}

// Makes the nodes of a sample's first `rows` points. If they are not usable, those are summed as
// they are. The real sample's must be made while its sorted values last.
template <class Real>
ADVEST_DEVICE_CALL void compress(const TeamFit<Real> at, const Role role,
                                 const std::uint32_t rows) {
  const Plan& plan = at.plan();
  const FitPlan& fit_plan = at.job().plan;
  const bool real = role == Role::real;
  const bool by_runs = real && plan.sorted_count > 0 && !sorts_residuals(fit_plan.shape.plan);
  const bool by_grid = rows >= compressed_size_min && !by_runs;
  const DataSummary data = at.fit().proposal().data;
  const Grid grid = real ? Grid::of_data(data.mean[0], data.sd[0], plan.refinement)
                         : Grid::of_latent(fit_plan.latents[0], plan.refinement);
  if (by_grid && real) tally_data(at, grid);
  if (by_grid && !real) tally_draws(at, grid, role, rows);
  const double* const moments =
      at.gather_totals(by_grid ? static_cast<std::uint32_t>(bin_moment_count) * grid.count : 0);

  on_leader(at.team(), [&] {
    const auto index = static_cast<std::size_t>(role);
    at.state().compressed_rows[index] = rows;
    Nodes<Real>& nodes = at.state().nodes[index];
    nodes = Nodes<Real>({at.buffers().nodes + index * plan.node_count, plan.node_count});
    if (by_grid) {
      nodes.add_grid(grid, moments);
    } else if (rows >= compressed_size_min) {
      nodes.add_sorted({at.buffers().sorted, rows}, plan.refinement);
    }
  });
}

}  // namespace advest::cuda

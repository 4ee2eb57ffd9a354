// The latents of one block.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/stratified.hpp"
#include "nodes.hpp"

namespace advest::adapted {

inline constexpr std::uint32_t few_bits = 6;

struct DrawRequest {
  Stream stream;
  const Latent* kinds;
  std::uint32_t latent_count;
  std::uint32_t first_row;  // Of the group.
  std::uint32_t first_copy;
  std::uint32_t copies;
  bool stratified;
  bool few;              // There are at most 2^few_bits copies in all, which are quicker to draw.
  bool own_rows;         // Each row is stratified by itself, and not the whole group.
  std::uint32_t design;  // If not 0, the draws are this many midpoints for each row.
  Nodes nodes;
};

template <class D, std::uint32_t bits>
ADVEST_INLINE void draw_probabilities(const DrawRequest& request, std::uint32_t latent,
                                      double* to) {
  const std::array<std::uint32_t, 32> directions = directions_of(latent);
  const std::uint32_t by_row = request.own_rows && request.design == 0 ? 1 : 0;
  std::array<std::uint32_t, group_rows> orders;
  std::array<std::uint32_t, group_rows> values;
  for_each_point<D>(group_rows, [&](std::uint32_t lane) ADVEST_FLATTEN {
    const auto scrambling =
        Scrambling::of(request.stream, latent, by_row * (request.first_row + lane));
    orders[lane] = scrambling.order;
    values[lane] = scrambling.values;
  });
  // The lanes of a shared design are each stratified, and so is any prefix of other shared draws.
  const std::uint32_t per_lane = request.own_rows ? 0 : request.design > 0 ? request.design : 1;
  const std::uint32_t per_copy = per_lane == 1 ? group_rows : 1;
  for (std::uint32_t i = 0; i < request.copies; ++i, to += group_rows) {
    const std::uint32_t copy = request.first_copy + i;
    std::array<std::uint32_t, group_rows> words;
    if (request.stratified) {
      for_each_point<D>(group_rows, [&](std::uint32_t lane) ADVEST_FLATTEN {
        words[lane] = stratified_word<bits>(directions, {orders[lane], values[lane]},
                                            lane * per_lane + copy * per_copy);
      });
    } else {
      for_each_point<D>(group_rows, [&](std::uint32_t lane) ADVEST_FLATTEN {
        words[lane] = random_words(request.stream, latent, copy, request.first_row + lane,
                                   ScalarMultiply{})[0];
      });
    }
    for_each_point<D>(group_rows,
                      [&](std::size_t lane) ADVEST_FLATTEN { to[lane] = 0x1p-32 * words[lane]; });
  }
}

template <class D>
ADVEST_INLINE void draw_block(const DrawRequest request, Columns<double> latents) {
  const double strata =
      request.design == 0 ? 0x1p32 : request.design * (request.own_rows ? 1.0 : group_rows);
  for (std::uint32_t latent = 0; latent < request.latent_count; ++latent) {
    double* const draws = latents[latent];
    if (request.nodes.copies > 0) {
      request.nodes.write_probabilities<D>(request.first_row, request.first_copy, draws);
    } else if (request.own_rows && request.few) {
      draw_probabilities<D, few_bits>(request, latent, draws);
    } else {
      draw_probabilities<D, 32>(request, latent, draws);
    }
    const Latent kind = request.kinds[latent];
    for (std::uint32_t at = 0; at < request.copies * group_rows; at += lane_count<D>)
      draw_in_stratum(kind, D::load(draws + at), strata).store(draws + at);
  }
}

}  // namespace advest::adapted

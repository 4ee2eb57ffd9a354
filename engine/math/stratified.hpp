// Stratified draws: Sobol's points with Owen's scrambling, which is done by hashing as in Burley
// (2020). Any 2^k consecutive points from a multiple of 2^k put one value of each latent in each of
// 2^k equally likely intervals, and spread each pair of latents evenly as well.
#pragma once

#include <array>
#include <cstdint>

#include "functions.hpp"
#include "normal_quantile.hpp"
#include "random.hpp"

namespace advest {

// Latents beyond these reuse them, in another random order of the points.
inline constexpr std::uint32_t sobol_dimensions = 8;

// A dimension's direction numbers, from the polynomial and first values of Joe and Kuo (2008).
// Their bits are reversed, as `scrambled` wants them.
constexpr std::array<std::uint32_t, 32> sobol_directions(std::uint32_t dimension) {
  struct Recurrence {
    std::uint32_t degree;
    std::uint32_t coefficients;
    std::array<std::uint32_t, 5> first;
  };
  constexpr std::array<Recurrence, sobol_dimensions> table{{{0, 0, {}},
                                                            {1, 0, {1}},
                                                            {2, 1, {1, 3}},
                                                            {3, 1, {1, 3, 1}},
                                                            {3, 2, {1, 1, 1}},
                                                            {4, 1, {1, 1, 3, 3}},
                                                            {4, 4, {1, 3, 5, 13}},
                                                            {5, 2, {1, 1, 5, 5, 17}}}};
  const auto& [degree, coefficients, first] = table[dimension];
  std::array<std::uint32_t, 32> directions{};
  for (std::uint32_t bit = 0; bit < 32; ++bit) {
    std::uint32_t& next = directions[bit];
    if (degree == 0) {
      next = 1U << bit;
    } else if (bit < degree) {
      for (std::uint32_t i = 0; i <= bit; ++i) next |= (first[bit] >> i & 1) << (bit - i);
    } else {
      next = directions[bit - degree] ^ (directions[bit - degree] << degree);
      for (std::uint32_t i = 1; i < degree; ++i) {
        next ^= (coefficients >> (degree - 1 - i) & 1) * directions[bit - i];
      }
    }
  }
  return directions;
}

// The table is local, since device code cannot index a global constant.
ADVEST_INLINE std::array<std::uint32_t, 32> directions_of(std::uint32_t latent) {
  static_assert(sobol_dimensions == 8);
  constexpr std::array table{sobol_directions(0), sobol_directions(1), sobol_directions(2),
                             sobol_directions(3), sobol_directions(4), sobol_directions(5),
                             sobol_directions(6), sobol_directions(7)};
  return table[latent % sobol_dimensions];
}

ADVEST_INLINE std::uint32_t reversed_bits(std::uint32_t word) {
  word = (word >> 1 & 0x55555555) | (word & 0x55555555) << 1;
  word = (word >> 2 & 0x33333333) | (word & 0x33333333) << 2;
  word = (word >> 4 & 0x0F0F0F0F) | (word & 0x0F0F0F0F) << 4;
  word = (word >> 8 & 0x00FF00FF) | (word & 0x00FF00FF) << 8;
  return word >> 16 | word << 16;
}

// Flips each bit at random, depending on the bits below it, and then reverses them all.
ADVEST_INLINE std::uint32_t scrambled(std::uint32_t word, std::uint32_t seed) {
  word ^= word * 0x3D20ADEA;
  word += seed;
  word *= seed >> 16 | 1;
  word ^= word * 0x05526C56;
  word ^= word * 0x53A22864;
  return reversed_bits(word);
}

// The counter of Philox that seeds a scrambling. No sample has this many copies.
inline constexpr std::uint32_t scrambling_copy = ~0U;

// What scrambles one latent of one row.
struct Scrambling {
  std::uint32_t order;
  std::uint32_t values;

  ADVEST_INLINE static Scrambling of(const Stream& stream, std::uint32_t latent,
                                     std::uint32_t row) {
    const auto words = [&](std::uint32_t column) {
      return random_words(stream, column, scrambling_copy, row, ScalarMultiply{});
    };
    const std::uint32_t place = latent % sobol_dimensions;
    const auto shared = words(latent - place);
    return {shared[0], place == 0 ? shared[1] : words(latent)[1]};
  }
};

// Point `index` of at most 2^bits, as a fraction of 2^32.
template <std::uint32_t bits = 32>
ADVEST_INLINE std::uint32_t stratified_word(const std::array<std::uint32_t, 32>& directions,
                                            Scrambling scrambling, std::uint32_t index) {
  const std::uint32_t shuffled = scrambled(reversed_bits(index), scrambling.order);
  std::uint32_t word = 0;
  ADVEST_UNROLL
  for (std::uint32_t bit = 0; bit < bits; ++bit) word ^= -(shuffled >> bit & 1) & directions[bit];
  return scrambled(word, scrambling.values);
}

template <class N>
ADVEST_INLINE N latent_quantile(Latent latent, N probability) {
  if (latent == Latent::uniform) return probability;
  const N tail = min(probability, 1.0 - probability);
  if (latent == Latent::normal) return copysign(normal_size(tail), probability - 0.5);
  if (latent > Latent::uniform) return skewed_quantile(latent, tail, probability > 0.5);
  const N size = log_probability(latent == Latent::laplace ? 2.0 * tail : tail / (1.0 - tail));
  return copysign(size, probability - 0.5);
}

// A mean over a latent is an integral over its probability. With nodes that are equally spaced in
// u, this probability crowds them into the tails, where the integrand then fades smoothly.
constexpr double node_probability(double u) { return u * u * u * (10 - u * (15 - 6 * u)); }
// That is its derivative, whose mean is 1.
constexpr double node_weight(double u) { return 30 * (u * (1 - u)) * (u * (1 - u)); }

// The draw from the middle of the one of `strata` intervals that a probability lies in.
template <class D>
ADVEST_INLINE D draw_in_stratum(Latent latent, D probability, double strata) {
  return latent_quantile(latent, (floor(probability * strata) + 0.5) * (1 / strata));
}

}  // namespace advest

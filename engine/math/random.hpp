// Random draws, each a pure function of (seed, replication, role, column, copy, index).
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <numbers>

#include "functions.hpp"
#include "names.hpp"
#include "portability.hpp"

namespace advest {

// The standard distribution that a latent is drawn from. Those before `uniform` are symmetric
// about 0, and those after it are skewed.
enum class Latent : std::uint8_t { normal, laplace, logistic, uniform, exponential, gumbel };
constexpr Names<6> names(Latent) {
  return {"normal", "laplace", "logistic", "uniform", "exponential", "gumbel"};
}

// The samples of one replication. `second` serves the generator in the two-sample scheme.
enum class Role : std::uint8_t { real, fake, second };
inline constexpr std::size_t role_count = 3;

struct Stream {
  std::uint64_t seed;
  std::uint32_t replication;
  Role role;
};

// The real sample has one copy, so its other counters serve these.
inline constexpr std::uint32_t fresh_copy = 1;    // Further points from the truth.
inline constexpr std::uint32_t weights_copy = 2;  // A network's first weights.

// One Philox call gives a group of four draws. A block of 32 groups covers 128 indices, with a
// group's draws 32 apart, so that neither a SIMD pack nor a warp has to transpose them.
inline constexpr std::uint32_t group_size = 4;
inline constexpr std::uint32_t groups_per_block = 32;
inline constexpr std::uint32_t draw_block_size = group_size * groups_per_block;

constexpr std::uint32_t draw_index(std::uint32_t group, std::uint32_t slot) {
  return group / groups_per_block * draw_block_size + slot * groups_per_block +
         group % groups_per_block;
}

constexpr std::uint32_t divide_up(std::uint32_t count, std::uint32_t unit) {
  return (count + unit - 1) / unit;
}

constexpr std::uint32_t groups_covering(std::uint32_t count) {
  return divide_up(count, draw_block_size) * groups_per_block;
}

// A product of two 32-bit words.
template <class Word>
struct Product {
  Word high;
  Word low;
};

struct ScalarMultiply {
  ADVEST_INLINE Product<std::uint32_t> operator()(std::uint32_t a, std::uint32_t b) const {
    const std::uint64_t product = std::uint64_t{a} * b;
    return {static_cast<std::uint32_t>(product >> 32), static_cast<std::uint32_t>(product)};
  }
};

// Philox4x32-10 (Salmon et al., 2011) for one group, or for a SIMD pack of groups. Libraries'
// versions are scalar, and several times slower even when a compiler vectorises them.
template <class Word, class Multiply>
ADVEST_INLINE std::array<Word, group_size> random_words(const Stream& stream, std::uint32_t column,
                                                        std::uint32_t copy, Word group,
                                                        Multiply multiply) {
  std::array<Word, group_size> state{group, Word(stream.replication),
                                     Word(static_cast<std::uint32_t>(stream.role) | column << 8),
                                     Word(copy)};
  auto low_key = static_cast<std::uint32_t>(stream.seed);
  auto high_key = static_cast<std::uint32_t>(stream.seed >> 32);
  ADVEST_UNROLL
  for (int round = 0; round < 10; ++round) {
    const Product<Word> first = multiply(state[0], Word(0xD2511F53));
    const Product<Word> second = multiply(state[2], Word(0xCD9E8D57));
    state = {second.high ^ (state[1] ^ Word(low_key)), second.low,
             first.high ^ (state[3] ^ Word(high_key)), first.low};
    low_key += 0x9E3779B9;
    high_key += 0xBB67AE85;
  }
  return state;
}

// Uniform on [-1, 1] and never 0. Single precision rounds the same values that double holds.
template <class Real>
ADVEST_INLINE Real signed_uniform(std::int32_t word) {
  return static_cast<Real>(word) * Real(0x1p-31) + Real(0x1p-32);
}

// The exponential or Gumbel value that cuts off an upper or a lower tail of this probability. If E
// is exponential, -ln E is Gumbel.
template <class N>
ADVEST_INLINE N skewed_quantile(Latent latent, N tail, Condition<N> upper) {
  const N far = -log_probability(tail);
  const N near = -log1p(-tail);
  return latent == Latent::exponential ? select(upper, far, near) : -log(select(upper, near, far));
}

// Turns a group of signed uniforms into draws. Tails come from values near 0, where floating
// point is finest.
template <class N>
ADVEST_INLINE void shape_draws(Latent latent, std::array<N, group_size>& draws) {
  if (latent == Latent::normal) {  // Box-Muller.
    ADVEST_UNROLL
    for (std::uint32_t slot = 0; slot < group_size; slot += 2) {
      const N radius = sqrt(-2.0 * log_probability(abs(draws[slot])));
      N sine;
      N cosine;
      sine_cosine(std::numbers::pi * draws[slot + 1], sine, cosine);
      draws[slot] = radius * cosine;
      draws[slot + 1] = radius * sine;
    }
    return;
  }
  if (latent > Latent::uniform) {
    ADVEST_UNROLL
    for (N& draw : draws) draw = skewed_quantile(latent, 0.5 * abs(draw), draw > 0);
    return;
  }
  ADVEST_UNROLL
  for (std::uint32_t slot = 0; slot < group_size; ++slot) {
    const N tail = abs(draws[slot]);  // The probability of a larger magnitude.
    if (latent == Latent::uniform) {  // Never 1, even when rounded.
      draws[slot] = tail * (1 - std::numeric_limits<typename N::Real>::epsilon() / 2);
      continue;
    }
    const N magnitude = log_probability(latent == Latent::laplace ? tail : tail / (2.0 - tail));
    draws[slot] = copysign(magnitude, draws[slot]);
  }
}

}  // namespace advest

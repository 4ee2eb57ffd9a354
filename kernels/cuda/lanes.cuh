// The engine's number type in a CUDA thread, and a thread's group of four draws.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <type_traits>

#include "../../engine/math/number.hpp"
#include "../../engine/math/random.hpp"

namespace advest::cuda {

// The special-function unit. Its documented errors are a few times 1e-7, plus that of rounding the
// argument.
struct FastLanes : ScalarLanes<float> {
#if defined(__CUDA_ARCH__) || !defined(__CUDACC__)  // nvcc's host pass has no intrinsics.
  ADVEST_INLINE static float moderate_exp(float a) { return __expf(a); }
  ADVEST_INLINE static float inverse_sqrt(float a) { return rsqrtf(a); }
  ADVEST_INLINE static float moderate_quotient(float a, float b) { return __fdividef(a, b); }
  ADVEST_INLINE static float log_probability(float a) { return fminf(__logf(a), 0); }
  ADVEST_INLINE static void sine_cosine(float angle, float& sine, float& cosine) {
    __sincosf(angle, &sine, &cosine);
  }
#endif
};

// Each of these is dozens of instructions, so a call costs little and shortens the build.
struct PreciseLanes : ScalarLanes<double> {
  ADVEST_OUTLINE static double log(double a) { return std::log(a); }
  ADVEST_OUTLINE static double exp(double a) { return std::exp(a); }
  ADVEST_INLINE static double moderate_exp(double a) { return exp(a); }
  ADVEST_OUTLINE static double moderate_quotient(double a, double b) { return a / b; }
  ADVEST_INLINE static double log_probability(double a) { return log(a); }
  ADVEST_INLINE static void sine_cosine(double angle, double& sine, double& cosine) {
    const std::array<double, 2> both = on_circle(angle);
    sine = both[0];
    cosine = both[1];
  }

 private:
  ADVEST_OUTLINE static std::array<double, 2> on_circle(double angle) {
    return {std::sin(angle), std::cos(angle)};
  }
};

template <class Real>
using Value = Number<std::conditional_t<std::is_same_v<Real, float>, FastLanes, PreciseLanes>>;

template <class N>
__device__ __forceinline__ std::array<N, group_size> draw_column(Latent latent,
                                                                 const Stream& stream,
                                                                 std::uint32_t column,
                                                                 std::uint32_t copy,
                                                                 std::uint32_t group) {
  const auto words = random_words(stream, column, copy, group, ScalarMultiply{});
  std::array<N, group_size> draws;
  ADVEST_UNROLL
  for (std::uint32_t slot = 0; slot < group_size; ++slot) {
    draws[slot] = N::wrap(signed_uniform<typename N::Real>(static_cast<std::int32_t>(words[slot])));
  }
  shape_draws(latent, draws);
  return draws;
}

// For a thread that has one row, and not a whole group.
template <class N>
__device__ __forceinline__ N draw_row(Latent latent, const Stream& stream, std::uint32_t column,
                                      std::uint32_t copy, std::uint32_t row) {
  const std::uint32_t group = row / draw_block_size * groups_per_block + row % groups_per_block;
  return draw_column<N>(latent, stream, column, copy,
                        group)[row % draw_block_size / groups_per_block];
}

// Sets the latents, which are the leading columns, of the four samples in one group.
template <std::size_t count, class N, std::size_t columns>
__device__ __forceinline__ void draw_group(
    const std::array<Latent, count>& latents, const Stream& stream, std::uint32_t group,
    std::array<std::array<N, columns>, group_size>& samples) {
  ADVEST_UNROLL
  for (std::uint32_t c = 0; c < count; ++c) {
    const auto draws = draw_column<N>(latents[c], stream, c, 0, group);
    ADVEST_UNROLL
    for (std::uint32_t slot = 0; slot < group_size; ++slot) samples[slot][c] = draws[slot];
  }
}

// Whether the sample ends within this group's block of draws. A warp's lanes all agree.
constexpr bool is_ragged(std::uint32_t group, std::uint32_t rows) {
  return group / groups_per_block >= rows / draw_block_size;
}

// Reads `count` columns of a group's four samples, into their columns from `first` on. Rows past
// the end repeat the last.
template <std::size_t first, std::size_t count, class N, std::size_t columns>
__device__ __forceinline__ void load_group(
    const typename N::Real* source, std::size_t stride, std::uint32_t rows, std::uint32_t group,
    std::array<std::array<N, columns>, group_size>& samples) {
  ADVEST_UNROLL
  for (std::size_t c = 0; c != count; ++c) {
    const auto* const column = source + c * stride;
    if (is_ragged(group, rows)) {
      ADVEST_UNROLL
      for (std::uint32_t slot = 0; slot < group_size; ++slot) {
        samples[slot][first + c] = N::wrap(column[::min(draw_index(group, slot), rows - 1)]);
      }
    } else {  // One address and four constant offsets.
      const auto* const values = column + draw_index(group, 0);
      ADVEST_UNROLL
      for (std::uint32_t slot = 0; slot < group_size; ++slot) {
        samples[slot][first + c] = N::wrap(values[draw_index(0, slot)]);
      }
    }
  }
}

}  // namespace advest::cuda

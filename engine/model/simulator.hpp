// The one way to run a model: a block of latents and covariates in, and a block of outcomes out.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "../math/portability.hpp"

namespace advest {

// A block's arrays have room for a whole number of the widest SIMD packs.
inline constexpr std::uint32_t pack_size_max = 16;

constexpr std::uint32_t padded_count(std::uint32_t count) {
  return (count + pack_size_max - 1) / pack_size_max * pack_size_max;
}

constexpr std::size_t triangle(std::size_t size) { return size * (size + 1) / 2; }

// The place of entry (i, j) of a symmetric matrix that is stored as a triangle.
constexpr std::size_t in_triangle(std::size_t i, std::size_t j) {
  return i < j ? triangle(j) + i : triangle(i) + j;
}

// Equally spaced arrays, each with a value for every point.
template <class T>
struct Columns {
  T* first = nullptr;
  std::size_t stride = 0;

  ADVEST_INLINE T* operator[](std::size_t column) const { return first + column * stride; }
  ADVEST_INLINE explicit operator bool() const { return first != nullptr; }
  // A wide load cannot take its value from two narrow stores, so a plain copy would wait for them.
  [[nodiscard]] ADVEST_INLINE Columns by_member() const { return {first, stride}; }
  template <std::same_as<const T> Constant>
  ADVEST_INLINE operator Columns<Constant>() const {
    return {first, stride};
  }
};

// The inputs are valid up to padded_count(count). Derivatives that are not wanted are left null.
template <class Real>
struct Block {
  std::uint32_t count;
  Columns<const Real> latents;
  Columns<const Real> covariates;
  Columns<Real> outcomes;     // y
  Columns<Real> slopes{};     // dy/dtheta, by outcome and then by parameter.
  Columns<Real> curvature{};  // d2y/dtheta2: a triangle for each outcome.
  // If there are any, the only output is one triangle: the outcomes' curvatures, weighted by these.
  Columns<const Real> outcome_weights{};
  bool has_zeros = false;  // Slopes that are always zero are in place, from an earlier call.

  [[nodiscard]] ADVEST_INLINE int order() const { return curvature ? 2 : slopes ? 1 : 0; }
};

// A simulator is asked for curvature only if its model is `curved`. Threads call it at once.
template <class Real>
struct Simulator {
  const void* context;
  bool (*simulate)(const void* context, const double* theta, const Block<Real>& block);

  // False if it failed, which a solver treats as it does an outcome that is not finite.
  [[nodiscard]] ADVEST_HD bool operator()(const double* theta, const Block<Real>& block) const {
    return simulate(context, theta, block);
  }
};

}  // namespace advest

// What one weighted sample adds to a pass's sums, which stand as Layout says.
//
//   g's terms:  l'(D) phi          h's terms:  -s(D) dD/dtheta
#pragma once

#include <array>
#include <cstddef>

#include "evaluator.hpp"

namespace advest {

template <class N, std::size_t count>
ADVEST_INLINE std::array<N, count> zeros() {
  std::array<N, count> result;
  ADVEST_UNROLL
  for (std::size_t i = 0; i < count; ++i) result[i] = 0.0;
  return result;
}

// One sample's contribution to each of the equations (g, h).
template <std::size_t k, std::size_t p, int order, class N>
ADVEST_INLINE std::array<N, k + p> terms(const Evaluation<k, p, order, N>& at,
                                         const Weights<N>& weights) {
  auto result = zeros<N, k + p>();
  ADVEST_UNROLL
  for (std::size_t i = 0; i < k; ++i) result[i] = at.times_feature(weights.loss.first, i);
  if constexpr (order > 0) {
    ADVEST_UNROLL
    for (std::size_t j = 0; j < p; ++j) {
      result[k + j] = -(weights.scaling.first * at.values[at.logit_slope(j)]);
    }
  }
  return result;
}

// The equations, and the loss's Hessian in psi.
template <class Running, std::size_t k, std::size_t p, int order, class N>
ADVEST_INLINE void add_gradient(Running& sums, const Evaluation<k, p, order, N>& at,
                                const Weights<N>& weights) {
  constexpr Layout place{k, p};
  const auto term = terms(at, weights);
  ADVEST_UNROLL
  for (std::size_t i = 0; i < (order == 0 ? k : k + p); ++i) sums[place.equation(i)] += term[i];
  ADVEST_UNROLL
  for (std::size_t i = 0; i < k; ++i) {
    const N weighted = at.times_feature(weights.loss.second, i);
    ADVEST_UNROLL
    for (std::size_t j = 0; j <= i; ++j) sums[place.entry(i, j)] += at.times_feature(weighted, j);
  }
}

// Parameter j's part of the rest of the Jacobian, by the product rule.
template <class Running, std::size_t k, std::size_t p, class N>
ADVEST_INLINE void add_theta_derivatives(Running& sums, const Evaluation<k, p, 2, N>& at,
                                         const Weights<N>& weights, std::size_t j) {
  constexpr Layout place{k, p};
  const N pull = -weights.scaling.first;
  const N loss_change = weights.loss.second * at.values[at.logit_slope(j)];
  const N pull_change = -(weights.scaling.second * at.values[at.logit_slope(j)]);
  ADVEST_UNROLL
  for (std::size_t i = 0; i < k; ++i) {
    N& g_in_theta = sums[place.entry(i, k + j)];
    N& h_in_psi = sums[place.entry(k + j, i)];
    g_in_theta += at.times_feature(loss_change, i);
    h_in_psi += at.times_feature(pull_change, i);
    if (i == 0) continue;
    g_in_theta += weights.loss.first * at.values[at.feature_slope(i, j)];
    h_in_psi += pull * at.values[at.feature_slope(i, j)];
  }
  ADVEST_UNROLL
  for (std::size_t l = 0; l < p; ++l) {
    if (l < j) continue;
    N& h_in_theta = sums[place.entry(k + j, k + l)];
    h_in_theta += pull_change * at.values[at.logit_slope(l)];
    h_in_theta += pull * at.values[at.logit_curvature(j, l)];
  }
}

// The sums of a variance pass, from the terms of one independent unit.
template <std::size_t k, class Running, std::size_t size, class N>
ADVEST_INLINE void add_products(Running& sums, const std::array<N, size>& term) {
  constexpr Layout place{k, size - k};
  ADVEST_UNROLL
  for (std::size_t i = 0; i < size; ++i) {
    sums[place.equation(i)] += term[i];
    ADVEST_UNROLL
    for (std::size_t j = i; j < size; ++j) sums[place.entry(i, j)] += term[i] * term[j];
  }
}

// Everything that `pass` sums, except for add_theta_derivatives.
template <Pass pass, class Running, std::size_t k, std::size_t p, int order, class N>
ADVEST_INLINE void add_leading_sums(Running& sums, const Evaluation<k, p, order, N>& at,
                                    const Weights<N>& weights) {
  if constexpr (pass == Pass::variance) {
    add_products<k>(sums, terms(at, weights));
  } else {
    add_gradient(sums, at, weights);
  }
}

}  // namespace advest

// Log densities: the latents', and a model's with a parameter for its normaliser.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "../math/log_gamma.hpp"
#include "model.hpp"

namespace advest {

// Of one that is symmetric about 0.
template <class T>
ADVEST_INLINE T latent_log_density(Latent latent, const T& z) {
  if (latent == Latent::normal) return -0.5 * (z * z) - half_log_two_pi;
  if (latent == Latent::laplace) return -abs(z) - std::numbers::ln2;
  return -abs(z) - 2.0 * log(1.0 + exp(-abs(z)));
}

// Of location + scale z.
template <class T>
ADVEST_INLINE T shifted_log_density(Latent latent, const T& location, const T& scale, const T& x) {
  return latent_log_density(latent, (x - location) / scale) - log(scale);
}

// An unnormalised density is divided by a normaliser, whose logarithm is one more parameter.
template <Model M>
inline constexpr std::size_t density_parameter_count_of =
    parameter_count_of<M> + (density_of<M> == Density::unnormalised ? 1 : 0);

template <Model M, class T>
ADVEST_INLINE T normalised_log_density(const std::array<T, density_parameter_count_of<M>>& theta,
                                       const std::array<T, column_count_of<M>>& x) {
  if constexpr (density_of<M> == Density::unnormalised) {
    return M::log_density(slice<T, parameter_count_of<M>>(theta, 0), x) - theta.back();
  } else {
    return M::log_density(theta, x);
  }
}

// Writes the model's start, and then the normaliser that gives an unnormalised density a normal
// one's height at the data's mean.
template <Model M>
ADVEST_HD void propose_start(const DataSummary& data, double* theta) {
  constexpr std::size_t p = parameter_count_of<M>;
  const std::array<double, p> own = proposed_start<M>(data);
  for (std::size_t j = 0; j < p; ++j) theta[j] = own[j];
  if constexpr (density_of<M> == Density::unnormalised) {
    using N = Scalar<double>;
    theta[p] = M::log_density(slice<N, p>(own, 0), slice<N, column_count_of<M>>(data.mean, 0)).raw;
    for (std::size_t c = 0; c < outcome_count_of<M>; ++c) {
      theta[p] += std::log(data.sd[c]) + half_log_two_pi;
    }
  }
}

}  // namespace advest

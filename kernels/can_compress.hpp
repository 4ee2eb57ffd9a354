// Which fits are made on compressed samples.
#pragma once

#include <algorithm>

#include "../engine/pass/compression.hpp"
#include "batch.hpp"

namespace advest {

// The guard needs a root in theta with standard errors, or a network. The caller's own latents may
// have any distribution, and stratified ones lack the noise that it allows for, so both are summed
// as they are, unless quadrature takes their place. So are exponential ones, whose logarithms and
// powers are too steep near 0 for equal bins.
template <class Real>
bool can_compress(const Batch<Real>& batch) {
  const Options& options = batch.options;
  const bool has_root =
      options.goal == Goal::estimate && options.estimand == Estimand::generator &&
      (options.solver != Algorithm::adam || batch.problem.has_network(options.method)) &&
      !uses_likelihood(options.method);
  const bool one_column =
      batch.problem.model->columns() == 1 && batch.problem.latents(options.method) == 1;
  const bool suits_bins =
      std::ranges::count(batch.problem.model->latents, Latent::exponential) == 0;
  return batch.path == Path::automatic && has_root && one_column && suits_bins && batch.z.empty() &&
         batch.z2.empty() && (!options.stratified() || options.by_quadrature()) &&
         std::max(batch.n, batch.m) >= compressed_size_min;
}

}  // namespace advest

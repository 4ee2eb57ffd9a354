// Checks of a caller's arguments, shared by the back ends, `fit` and studies. None reads a sample.
#pragma once

#include "../engine/solve/results.hpp"
#include "batch.hpp"
#include "error.hpp"

namespace advest {

// The likelihood has no generated sample, so whatever m the caller gave must not shape its work.
template <class Real>
Batch<Real> as_used(Batch<Real> batch) {
  if (uses_likelihood(batch.options.method)) {
    batch.m = batch.n;
    batch.z = {};
  }
  return batch;
}

// All that a workspace's size depends on.
template <class Real>
Error validate_sizes(const Batch<Real>& batch);

// Those checks, and also that counting alone does not rule out identifying the parameters. A back
// end runs such a fit anyway, and reports its status.
Error validate_estimator(const Batch<double>& batch);

template <class Real>
Error validate(const Batch<Real>& batch, const Results& results);

template <class Real>
Error validate(const Draw<Real>& draw);

}  // namespace advest

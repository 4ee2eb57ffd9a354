// The simulated scores: the p mixes of the features that say most about the parameters. They are
// uncorrelated, and their means are in standard errors.
#pragma once

#include <cmath>
#include <cstddef>

#include "adaptation.hpp"

namespace advest::adapted {

class Scores {
 public:
  Dense span;     // Orthonormal columns, in the whitened features.
  Dense weights;  // Of the features themselves, with a row for each score.
  Dense slopes;   // The scores' change along each probe. It is symmetric.
  Dense inverse;  // Of that, with 0 for a direction that has no effect.

  ADVEST_HD Scores(const Adaptation& adaptation, Arena& arena)
      : span(dense(arena, adaptation.sweeper.list.capacity, adaptation.plan().p())),
        weights(dense(arena, span.columns(), span.rows())),
        slopes(dense(arena, span.columns(), span.columns())),
        inverse(dense(arena, span.columns(), span.columns())),
        adaptation_(adaptation),
        scratch_(dense(arena, span.rows(), span.columns())),
        spectrum_(arena, span.columns()) {}

  // Below this many errors for a probe, rounding may be all that a direction's effect is.
  static constexpr double slope_min = 1e-3;

  // From the adaptation as it stands.
  ADVEST_CALL void freeze() {
    const Dense& jacobian = adaptation_.jacobian;
    const std::size_t k = jacobian.rows();
    const std::size_t p = jacobian.columns();
    spectrum_.find(transposed(jacobian) * jacobian);
    const auto seen = [](double value) { return value > slope_min * slope_min; };
    spectrum_.apply(slopes, [&](double value) { return seen(value) ? std::sqrt(value) : 0; });
    spectrum_.apply(inverse, [&](double value) { return seen(value) ? 1 / std::sqrt(value) : 0; });
    scratch_.reshape(k, p) = span.reshape(k, p) = jacobian * inverse;
    adaptation_.to_weights(scratch_);
    weights.reshape(p, k) = transposed(scratch_);
  }

 private:
  const Adaptation& adaptation_;
  Dense scratch_;
  Spectrum spectrum_;
};

}  // namespace advest::adapted

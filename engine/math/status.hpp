// How a fit ended, and the moves that took it there.
#pragma once

#include <cstdint>

#include "names.hpp"

namespace advest {

enum class Status : std::uint8_t {
  not_run,         // Zero, so that untouched memory never reads as success.
  converged,       // At a root that descent would stay at. With a network, near one.
  not_finite,      // The samples hold a NaN or an infinity, or the sums overflow.
  constant_data,   // A column of the real sample has no spread.
  imprecise,       // Rounding at this precision is over a tenth of a standard error.
  collinear,       // The features are linearly dependent on these samples.
  separable,       // The discriminator's loss has no minimum.
  not_identified,  // The features do not respond to every parameter.
  unstable_root,   // The only root found repels descent.
  no_root,         // Newton's method ran out of passes.
  unfinished,      // Descent or Adam ended too far from the root.
  bad_pilot,       // The pilot failed, or is too far off for one Newton step on the likelihood.
  bad_start,       // The start that the model proposed is outside its bounds.
  on_bound,        // The best fit has a parameter on its bound.
  separated,       // The covariates predict a discrete outcome exactly, so an estimate is infinite.
};

constexpr Names<15> names(Status) {
  return {"not-run",    "converged", "not-finite",     "constant-data", "imprecise",
          "collinear",  "separable", "not-identified", "unstable-root", "no-root",
          "unfinished", "bad-pilot", "bad-start",      "on-bound",      "separated"};
}

struct Report {
  Status status = Status::not_run;
  std::uint32_t passes = 0;  // Over the generated sample, or over a subsample of it.
  // Counted from 0: the feature that is collinear with those before it, the parameter that is not
  // identified beside those before it, or the column that is constant.
  std::uint32_t culprit = 0;
};

// What a solver did with one pass's sums.
enum class Move : std::uint8_t {
  approach,       // Stepped in theta, to match the features' means.
  discriminator,  // Stepped in psi alone.
  generator,      // Stepped in theta, and with Newton's method in psi too.
  retreat,        // Took back half of a step that overshot.
  restart,        // Changed the start, the ridge or the sample.
  check,          // Stayed, to make another kind of pass.
  stop,
};

constexpr Names<7> names(Move) {
  return {"approach", "psi step", "theta step", "retreat", "restart", "check", "stop"};
}

struct TraceStep {
  Move move = Move::stop;
  std::uint32_t m = 0;   // Generated points in this pass.
  double decrement = 0;  // Newton decrement of the discriminator's loss; NaN if there was none.
};

}  // namespace advest

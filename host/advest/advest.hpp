// The library's interface. It needs only the standard library. To compile a model of your own into
// your program, also include compile.hpp.
//
// The four functions below are the whole estimator, as the command and Python use it. They throw
// std::invalid_argument for bad input, Interrupted once the context says to stop, and another
// std::exception for any other failure. They print nothing.
#pragma once

#include "host/types/context.hpp"
#include "host/types/request.hpp"
#include "host/types/results.hpp"

// The back ends fit batches of samples, from given starts, in memory that you own.
#include "kernels/catalog.hpp"
#include "kernels/cpu/backend.hpp"
#include "kernels/cuda/backend.hpp"

namespace advest {

// Finds starts, fits, checks the fit, and gives errors, intervals and a test of fit. A fit that
// does not converge is returned too, so look at its status.
FitResult fit(const ModelSource& model, const Data& data, const Estimator& estimator = {},
              const Inference& inference = {}, const Context& context = {});

// One sample from a model: its outcomes, and then any covariates.
Table simulate(const ModelSource& model, const NamedValues& parameters,
               const SimulationOptions& simulation, const Context& context = {});

// Runs a Monte Carlo study into a folder, or goes on with the run that the folder holds.
StudyResult run(const Study& study, const RunOptions& options = {}, const Context& context = {});

// For each of a study's cells, the estimate's target and the limit of n times its variance.
Table theory(const Study& study, const Context& context = {});

}  // namespace advest

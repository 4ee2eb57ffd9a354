// From a task to an estimate that has been checked: starts, the best root, jumps and
// identification.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/fit/fitter.hpp"
#include "host/types/results.hpp"

namespace advest {

struct Estimate {
  Task task;  // As it was last run, with any parameters that had to be held.
  Attempt attempt;
  std::vector<Standing> standings;
  std::optional<Attempt>
      reference;  // By `adapted`, if another method's fit was checked against it.
};

// A theta near the best root, found from part of the data. Empty if the model is nowhere finite.
// Like `estimate`, it throws BadInput for a simulator that jumps.
std::vector<double> rough_estimate(Fitter& fitter, const Task& task);

// Works for any method. One with a density takes its start or its pilot from AGE, unless every
// parameter is given a start.
Estimate estimate(Fitter& fitter, Task task);

Estimate estimate_adapted(Fitter& fitter, const Task& task);

// Each parameter is fixed or estimated.
std::vector<Standing> first_standings(const Task& task);

// Starting values: the distinct points that several first guesses lead to, the closest to the data
// first. Those that are far worse than the first are left out. Empty if the model is nowhere
// finite.
std::vector<std::vector<double>> find_starts(Fitter& fitter, const Task& whole);

// The method's gradient is wrong for a simulator that jumps as theta moves. This looks within a few
// `errors` of `theta`, or at every scale where an error is NaN. Its BadInput names the parameters.
void refuse_jumps(const Task& task, const std::vector<double>& theta,
                  const std::vector<double>& errors, cpu::InstructionSet instruction_set);

struct Identification {
  std::vector<Standing> standings;
  std::uint64_t held = 0;  // The fewest parameters to hold, for the rest to be identified.
};

// `errors` are those of a converged fit at `theta`, or NaN.
Identification identify(Fitter& fitter, const Task& task, const std::vector<double>& theta,
                        const std::vector<double>& errors, bool converged);

}  // namespace advest

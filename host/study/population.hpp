// A fit to a cell's whole population: the engine's own driver, solver and sums, with integrals in
// place of means.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "engine/pass/pass.hpp"
#include "host/run/cell.hpp"

namespace advest {

struct PopulationFit {
  Status status;  // `unfinished` if the root stands, but the variance's integrals do not.
  std::vector<double> root;
  std::vector<double> n_variance;
  // The last means of each kind of pass, on the real side and the fake, as Layout says.
  std::map<std::pair<Pass, Role>, std::vector<double>> means;
};

// The truth and the problem each have at most two latents, and no covariates.
PopulationFit fit_population(const Cell& cell, const ProblemInfo& problem, Options options,
                             const std::vector<double>& start);

}  // namespace advest

// One sample from a model.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "host/data/given_rows.hpp"
#include "host/request/request.hpp"

namespace advest {

// The real sample of a study's replication 0. `covariates` is null if the model has none.
RealSample draw_sample(const ModelInfo& model, std::span<const double> parameters, std::uint32_t n,
                       std::uint64_t seed, const GivenRows* covariates, cpu::InstructionSet widest);

// The covariates that `simulation` names. Null if the model has none.
std::shared_ptr<const GivenRows> covariates_for(const ModelInfo& model,
                                                const SimulationOptions& simulation);

// The model's own names for its outcomes, or made-up ones, and then those of its covariates.
std::vector<std::string> simulated_headings(const ModelInfo& model);

// The whole of `simulate`: the outcomes, and then any covariates.
Table simulate_table(const UserRequest& request, const ModelInfo& model);

}  // namespace advest

#include "host/fit/simulation.hpp"

#include <fmt/ranges.h>

#include <stdexcept>

#include "host/base/bad_input.hpp"
#include "host/data/model_data.hpp"
#include "host/request/specification.hpp"

namespace advest {

RealSample draw_sample(const ModelInfo& model, std::span<const double> parameters, std::uint32_t n,
                       std::uint64_t seed, const GivenRows* covariates,
                       cpu::InstructionSet widest) {
  RealSample sample{std::vector<double>(model.columns() * n), n};
  if (covariates != nullptr) covariates->fill<double>(seed, 0, n, sample.values);
  const Draw<double> draw{
      .model = &model, .parameters = parameters, .n = n, .x = sample.values, .seed = seed};
  if (const Error error = cpu::Backend(1, widest).draw(draw)) throw std::logic_error(error.message);
  return sample;
}

std::shared_ptr<const GivenRows> covariates_for(const ModelInfo& model,
                                                const SimulationOptions& simulation) {
  if (model.covariates == 0) return nullptr;
  if (simulation.covariates.empty()) {
    throw BadOption("covariates", fmt::format("{} needs a CSV file that has {}", model.name,
                                              fmt::join(model.covariate_names, ", ")));
  }
  return std::make_shared<GivenRows>(
      read_covariates(simulation.covariates, simulation.columns, model));
}

std::vector<std::string> simulated_headings(const ModelInfo& model) {
  std::vector<std::string> headings(model.outcome_names.begin(), model.outcome_names.end());
  while (headings.size() < model.outcomes) {
    headings.push_back(fmt::format("{}{}", model.covariates > 0 ? "y" : "x",
                                   model.outcomes > 1 ? std::to_string(headings.size() + 1) : ""));
  }
  headings.insert(headings.end(), model.covariate_names.begin(), model.covariate_names.end());
  return headings;
}

Table simulate_table(const UserRequest& request, const ModelInfo& model) {
  const SimulationOptions& simulation = request.simulation;
  const std::vector<double> parameters = all_values("parameters", request.truth_parameters, model);
  if (model.covariates == 0 && !simulation.covariates.empty())
    throw BadOption("covariates", fmt::format("{} has none", model.name));
  const auto covariates = covariates_for(model, simulation);
  const auto n = simulation.n.value_or(covariates ? covariates->sample().rows : 0);
  if (n == 0) throw BadInput("{} is required", spelled("n"));
  const RealSample sample = draw_sample(model, parameters, n, simulation.seed, covariates.get(),
                                        context().resources.widest());

  const std::vector<std::string> headings = simulated_headings(model);
  Table table;
  for (std::size_t c = 0; c < headings.size(); ++c)
    table.columns.push_back({headings[c], {sample.column(c).begin(), sample.column(c).end()}});
  return table;
}

}  // namespace advest

#include <fmt/ranges.h>

#include <cmath>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/base/csv.hpp"
#include "host/cli/commands.hpp"
#include "host/fit/simulation.hpp"

namespace advest {

void simulate_command(const SimulateArguments& arguments, Data* in_memory) {
  const ModelInfo& model = model_from_option(arguments.model, "", {});
  const std::vector<double> parameters =
      read_assignments("--parameters", arguments.parameters, model.parameters);
  for (std::size_t j = 0; j < parameters.size(); ++j) {
    if (std::isnan(parameters[j]))
      throw BadInput("--parameters: {} needs a value for {}", model.name, model.parameters[j].name);
  }
  if (arguments.covariates.empty() != (model.covariates == 0)) {
    throw model.covariates == 0 ? BadInput("--covariates: {} has none", model.name)
                                : BadInput("--covariates: {} needs a CSV file that has {}",
                                           model.name, fmt::join(model.covariate_names, ", "));
  }
  std::optional<GivenRows> covariates;
  if (model.covariates > 0)
    covariates.emplace(
        read_covariates(arguments.covariates, model.covariate_names, arguments.columns, in_memory));
  const auto n =
      arguments.n.value_or(covariates ? static_cast<std::uint32_t>(covariates->sample().rows) : 0);
  if (n == 0) throw BadInput("--n is required");
  const RealSample sample =
      simulate(model, parameters, n, arguments.seed, covariates ? &*covariates : nullptr,
               cpu::best_instruction_set());

  std::vector<std::string> headings(model.outcome_names.begin(), model.outcome_names.end());
  while (headings.size() < model.outcomes) {
    headings.push_back(fmt::format("{}{}", model.covariates > 0 ? "y" : "x",
                                   model.outcomes > 1 ? std::to_string(headings.size() + 1) : ""));
  }
  headings.insert(headings.end(), model.covariate_names.begin(), model.covariate_names.end());
  std::string text = csv_line(headings) + '\n';
  for (std::size_t row = 0; row < n; ++row) {
    for (std::size_t c = 0; c < headings.size(); ++c) {
      fmt::format_to(std::back_inserter(text), "{}{}", sample.column(c)[row],
                     c + 1 < headings.size() ? ',' : '\n');
    }
    if (text.size() < std::size_t{1} << 16) continue;
    console().results(std::exchange(text, ""));
    check_interrupt();
  }
  console().results(text);
}

}  // namespace advest

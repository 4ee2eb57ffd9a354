#include "host/model/declared_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "host/base/bad_input.hpp"

namespace advest {
namespace {

void check_sizes(const Declaration& model, Route route, const std::string& source) {
  const auto check = [&](std::string_view what, std::size_t count, std::size_t least,
                         std::size_t most) {
    if (count >= least && count <= most) return;
    throw BadInput("{}: a model may have from {} to {} {}, not {}", source, least, most, what,
                   count);
  };
  check("parameters", model.parameters.size(), 1, parameter_count_max);
  check("latents", model.latents.size(), route == Route::black_box ? 0 : 1, latent_count_max);
  check("outcomes", model.outcomes, 1, column_count_max);
  check("covariates", model.covariate_names.size(), 0, column_count_max);
  check("state variables", model.state.size(), 0, Series::state_count_max);
  check("periods of burn-in", model.burn, 0, Series::burn_max);
  if (!model.outcome_names.empty() && model.outcome_names.size() != model.outcomes)
    throw BadInput("{}: the model must name all of its outcomes, or none", source);
  if (!std::ranges::all_of(model.state, [](double value) { return std::isfinite(value); }))
    throw BadInput("{}: the state must begin at finite values", source);
}

}  // namespace

DeclaredModel::DeclaredModel(Declaration declaration, Route route, const std::string& source)
    : declaration_(std::move(declaration)),
      outcome_names_(declaration_.outcome_names.begin(), declaration_.outcome_names.end()),
      covariate_names_(declaration_.covariate_names.begin(), declaration_.covariate_names.end()) {
  check_sizes(declaration_, route, source);
  for (const auto& [name, lower, upper] : declaration_.parameters)
    parameters_.push_back({name, lower, upper});
  info_ = {.name = declaration_.name,
           .parameters = parameters_,
           .density_parameters = parameters_,
           .latents = declaration_.latents,
           .outcomes = declaration_.outcomes,
           .covariates = covariate_names_.size(),
           .outcome_names = outcome_names_,
           .covariate_names = covariate_names_,
           .own_features = 0,
           .density = Density::none,
           .proposes_start = false,
           .entries = &entries,
           .route = route,
           .digest = declaration_.digest};
  if (declaration_.is_series) info_.series = {declaration_.state, declaration_.burn};
  check_parameters(info_, source);
}

DeclaredModel::DeclaredModel(const Declaration& declaration, BlackBox black_box)
    : DeclaredModel(declaration, Route::black_box, declaration.name) {
  // The validator keeps a black box from any method that would call this.
  static constexpr cpu::ModelKernels<double> none{};
  entries.in_double.on_cpu.fill(&none);
  entries.black_box = black_box;
}

void check_parameters(const ModelInfo& model, const std::string& source) {
  constexpr std::array taken{"method", "divergence",  "scheme",     "n",
                             "lambda", "replication", "status",     "passes",
                             "nll",    "nll_se",      "excess_nll", "excess_nll_se"};
  std::set<std::string> seen(taken.begin(), taken.end());
  for (const Parameter& parameter : model.density_parameters) {
    const std::string name(parameter.name);
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_';
    };
    if (name.empty() || !std::ranges::all_of(name, is_plain)) {
      throw BadInput("{}: a parameter's name may have only letters, digits and _, unlike {:?}",
                     source, name);
    }
    if (!seen.insert(name).second || !seen.insert(name + "_se").second) {
      throw BadInput(
          "{}: rename the parameter {}, which another parameter or a column of the results has",
          source, name);
    }
    if (!(parameter.lower < parameter.upper))
      throw BadInput("{}: the bounds of {} leave it no value", source, name);
  }
}

}  // namespace advest

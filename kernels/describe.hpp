// Turns a model's type into its ModelInfo, to which a back end then adds its kernels.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "../engine/model/simulation.hpp"
#include "entries.hpp"

namespace advest {

template <class Text, std::size_t count>
constexpr std::array<std::string_view, count> as_names(const std::array<Text, count>& texts) {
  std::array<std::string_view, count> result;
  std::ranges::copy(texts, result.begin());
  return result;
}

template <Model M>
ModelInfo describe() {
  static_assert(density_parameter_count_of<M> <= parameter_count_max,
                "a model may have at most 64 parameters");
  static_assert(
      outcome_count_of<M> <= column_count_max && covariate_count_of<M> <= column_count_max,
      "a model may have at most 64 outcomes and 64 covariates");
  static_assert(latent_count_of<M> <= latent_count_max, "a model may have at most 128 latents");
  static_assert(own_feature_count_of<M> < feature_count_max,
                "a model may have at most 512 features, with the constant");
  static constexpr auto density_parameters = [] {
    std::array<Parameter, density_parameter_count_of<M>> all;
    all.fill(real("log_normaliser"));
    std::ranges::copy(M::parameters, all.begin());
    return all;
  }();
  static ModelEntries entries{propose_start<M>, requires { requires M::starts_at_moments; },
                              has_curvature<M, Scalar<double>>()};
  ModelInfo info{.parameters = M::parameters,
                 .density_parameters = density_parameters,
                 .latents = M::latents,
                 .outcomes = outcome_count_of<M>,
                 .covariates = covariate_count_of<M>,
                 .own_features = own_feature_count_of<M>,
                 .density = density_of<M>,
                 .proposes_start = ProposesStart<M>,
                 .entries = &entries};
  if constexpr (requires { M::name; }) info.name = M::name;
  if constexpr (requires { M::formula; }) info.formula = M::formula;
  if constexpr (requires { M::outcomes; }) {
    static_assert(M::outcomes.size() == outcome_count_of<M>,
                  "`outcomes` must name each value that generate returns");
    static constexpr auto outcome_names = as_names(M::outcomes);
    info.outcome_names = outcome_names;
  }
  if constexpr (covariate_count_of<M> > 0) {
    static constexpr auto covariate_names = as_names(M::covariates);
    info.covariate_names = covariate_names;
  }
  return info;
}

}  // namespace advest

// Turns a model's type into its ModelInfo, to which a back end then adds its kernels.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "../engine/model/series.hpp"
#include "../engine/model/simulation.hpp"
#include "entries.hpp"

namespace advest {

template <class Text, std::size_t count>
constexpr std::array<std::string_view, count> as_names(const std::array<Text, count>& texts) {
  std::array<std::string_view, count> result;
  std::ranges::copy(texts, result.begin());
  return result;
}

// With `state_count`, M is the OneStep of a series.
template <Model M, std::size_t state_count = 0>
ModelInfo describe() {
  constexpr std::size_t outcomes = outcome_count_of<M> - state_count;
  constexpr std::size_t latents = latent_count_of<M> - state_count;
  static_assert(density_parameter_count_of<M> <= parameter_count_max,
                "a model may have at most 64 parameters");
  static_assert(outcomes <= column_count_max && covariate_count_of<M> <= column_count_max,
                "a model may have at most 64 outcomes and 64 covariates");
  static_assert(latents <= latent_count_max, "a model may have at most 128 latents");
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
                 .latents = std::span(M::latents).first(latents),
                 .outcomes = outcomes,
                 .covariates = covariate_count_of<M>,
                 .own_features = own_feature_count_of<M>,
                 .density = density_of<M>,
                 .proposes_start = ProposesStart<M>,
                 .entries = &entries};
  if constexpr (requires { M::name; }) info.name = M::name;
  if constexpr (requires { M::formula; }) info.formula = M::formula;
  if constexpr (requires { M::outcomes; }) {
    static_assert(M::outcomes.size() == outcomes,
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

template <SeriesModel M>
ModelInfo describe_series() {
  static_assert(M::state.size() <= Series::state_count_max,
                "a series may have at most 64 state variables");
  static_assert(own_feature_count_of<OneStep<M>> == 0 && density_of<OneStep<M>> == Density::none,
                "a series has no features or density of its own");
  static const auto state = slice<double, M::state.size()>(M::state, 0);
  Series series{state, 0};
  if constexpr (requires { M::burn; }) {
    static_assert(M::burn >= 0 && M::burn <= Series::burn_max, "burn must be from 0 to 100,000");
    series.burn = M::burn;
  }
  ModelInfo info = describe<OneStep<M>, M::state.size()>();
  info.series = series;
  return info;
}

}  // namespace advest

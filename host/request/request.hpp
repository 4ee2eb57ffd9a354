// Everything that any command can be asked for, as one typed value.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/types/context.hpp"
#include "host/types/request.hpp"

namespace advest {

inline constexpr std::uint32_t default_lambda_max = 1000;
// Below this, the paper's Table 4 would have no cell.
inline constexpr std::uint32_t lambda_max_least = 10;

// A command reads only some of these. A cell of a study is a request too: it simulates from
// `truth`, and fits `model`.
struct UserRequest {
  Resources resources{};

  std::string model{};
  Data data{};
  Estimator estimator{};
  Inference inference{};

  std::string truth{};  // The model to simulate from.
  NamedValues truth_parameters{};
  SimulationOptions simulation{};

  RunOptions run{};

  // Only a study's file has these.
  std::uint32_t n = 0;
  std::uint32_t replications = 500;
  std::uint32_t nll_points = 0;
  std::string directory{};
  Estimand estimand = Estimand::generator;
  NamedValues held_parameters{};  // The theta at which a discriminator is estimated.
  NamedValues target{};

  // These choose what a command shows.
  bool json = false;
  bool moments = false;
  bool figures = false;
  bool quiet = false;
  std::string report{};
  std::vector<std::string> baseline{};
  bool full = false;
  std::optional<std::uint32_t> lambda_max{};
};

// Whether it names anything that only the paper's methods have.
inline bool asks_for_the_paper(const UserRequest& request) {
  const Estimator& given = request.estimator;
  const auto named = [&](Features features) { return given.features == name(features); };
  return named(Features::linear) || named(Features::quadratic) || named(Features::abs_quadratic) ||
         named(Features::mlp) || given.layers || given.divergence || given.scheme || given.solver ||
         given.steps || given.rate || given.updates || given.discriminator_rate ||
         !given.latents.empty() || !given.second_latents.empty() || given.path != Path::automatic ||
         request.estimand == Estimand::discriminator;
}

inline Method resolved_method(const UserRequest& request) {
  if (request.estimator.method != Method::automatic) return request.estimator.method;
  return asks_for_the_paper(request) ? Method::age : Method::adapted;
}

// Whether AGE or f-GAN is fitted, as the estimator itself or as its pilot.
inline bool fits_features(const Estimator& estimator) {
  return uses_features(estimator.method) ||
         (uses_pilot(estimator.method) && estimator.pilot.empty());
}

// `own_count` is the number of features that the model has of its own.
inline Features features_of(const Estimator& estimator, std::size_t own_count) {
  if (estimator.features.empty()) return own_count > 0 ? Features::own : Features::soft_steps;
  constexpr auto known = names(Features{});
  const auto* const found = std::ranges::find(known, estimator.features);
  return found == known.end() ? Features::own : static_cast<Features>(found - known.begin());
}

inline bool trains_network(const Estimator& estimator) {
  return fits_features(estimator) && estimator.features == name(Features::mlp);
}

}  // namespace advest

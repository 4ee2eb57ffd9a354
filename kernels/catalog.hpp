// Models as the library knows them, and the problems that they make with a set of features.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "../engine/features/features.hpp"
#include "../engine/model/parameter.hpp"
#include "../engine/pass/options.hpp"

namespace advest {

struct ModelEntries;

inline constexpr std::uint32_t feature_count_max = 512;

// How a model is run: as compiled C++, as an interpreted graph, or by calls to its owner.
enum class Route : std::uint8_t { compiled, traced, black_box };

constexpr Names<3> names(Route) { return {"compiled", "traced", "black-box"}; }

// A model whose rows are consecutive periods. Unless it is a black box, its simulator takes one
// step: the state follows the latents among its inputs, and the outcomes among its outputs.
struct Series {
  static constexpr std::size_t state_count_max = 64;
  static constexpr std::uint32_t burn_max = 100'000;

  std::span<const double> state;  // Before the first step.
  std::uint32_t burn;             // Periods that are simulated first, and thrown away.
};

struct ModelInfo {
  std::string_view name{};
  std::string_view formula{};
  std::span<const Parameter> parameters;
  std::span<const Parameter> density_parameters;  // Those, and then any log_normaliser.
  std::span<const Latent> latents;
  std::size_t outcomes;
  std::size_t covariates;
  std::span<const std::string_view> outcome_names{};  // Empty if the model gives none.
  std::span<const std::string_view> covariate_names{};
  std::size_t own_features;  // Besides the constant.
  Density density;
  bool proposes_start;
  ModelEntries* entries;
  Route route = Route::compiled;
  std::optional<Series> series{};
  std::string_view digest{};  // Of a model that is not compiled.

  // Of a real sample: the outcomes, then the covariates.
  [[nodiscard]] std::size_t columns() const { return outcomes + covariates; }
};

// Only AGE and f-GAN read the features, except that `adapted` can take a model's own.
struct ProblemInfo {
  const ModelInfo* model = nullptr;
  Features features = Features::soft_steps;
  Steps steps{};
  Layers layers{};  // Of `mlp`.

  bool operator==(const ProblemInfo&) const = default;

  // With no more row weights than there are parameters, or than the limit on features allows.
  [[nodiscard]] FeaturePlan plan() const {
    FeaturePlan found{features, static_cast<std::uint32_t>(model->outcomes),
                      static_cast<std::uint32_t>(model->covariates), steps, layers};
    if (found.covariates == 0 || !found.by_model()) return found;
    std::uint32_t& weights = found.steps.weights;
    weights = std::max(std::min(weights, static_cast<std::uint32_t>(model->parameters.size())), 1U);
    while (weights > 1 && found.count() > feature_count_max) --weights;
    return found;
  }
  [[nodiscard]] std::span<const Parameter> parameters(Method method) const {
    return form_of(method) == Form::density ? model->density_parameters : model->parameters;
  }
  // The model's, or the noise's.
  [[nodiscard]] std::size_t latents(Method method) const {
    return form_of(method) == Form::density ? model->outcomes : model->latents.size();
  }
  [[nodiscard]] bool has_network(Method method) const {
    return uses_features(method) && features == Features::mlp;
  }
  // With the constant. A network's features are its inputs, and each fit by `adapted` has its own.
  [[nodiscard]] std::size_t feature_count(Method method) const {
    if (form_of(method) == Form::density || is_adaptive(method)) return 1;
    if (form_of(method) == Form::scores) return 1 + model->parameters.size();
    return features == Features::own ? 1 + model->own_features : plan().count();
  }
};

// The built-in ones.
std::span<const ModelInfo> models();
// Null if there is none.
const ModelInfo* find_model(std::string_view name);
// Its model is null if either name is unknown.
ProblemInfo find_problem(std::string_view model, std::string_view features = "soft-steps");

// Soft steps that suit a real sample, which is laid out as in a Batch: as many as n can bear, with
// a bump wherever over a tenth of an outcome's values are equal. It allocates.
Steps choose_steps(const ModelInfo& model, std::span<const double> x, std::size_t n);

}  // namespace advest

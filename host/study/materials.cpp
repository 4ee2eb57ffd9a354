#include "host/study/materials.hpp"

#include <ranges>

#include "host/base/digest.hpp"
#include "host/model/loader.hpp"

namespace advest {

const ModelInfo& Materials::model(const Setting& model, const Setting* features) {
  ModelChoice choice{.model = model.text, .folder = folder_, .instruction_set = instruction_set()};
  if (features != nullptr && names_header(features->text)) choice.features = features->text;
  if (!names_header(choice.model) && choice.features.empty()) return *find_model(choice.model);
  if (features != nullptr && choice.features.empty() &&
      features->number < static_cast<double>(Features::soft_steps)) {
    choice.fused = static_cast<Features>(features->number);
  }

  const std::string files =
      choice.features.empty() ? choice.model : choice.model + " with " + choice.features;
  const std::string key = fmt::format("{}\n{}", files, choice.fused ? name(*choice.fused) : "");
  if (features == nullptr && models_.contains(choice.model)) return *models_[choice.model];
  if (models_.contains(key)) return *models_[key];
  const ModelInfo& found = outlined() ? stand_in(model, files) : load_model(choice);
  models_[key] = &found;
  models_.emplace(choice.model, &found);

  ModelOutline& outline = outlines_[files] = {
      std::string(found.name), std::string(found.formula), {},           found.outcomes,
      found.covariates,        found.own_features,         found.density};
  for (const Parameter& parameter : found.density_parameters)
    outline.parameters.emplace_back(parameter.name);
  digests_["the content of " + files] = model_and_features_digest(found);
  return found;
}

const ModelInfo& Materials::stand_in(const Setting& model, const std::string& key) {
  if (!overrides_.outlines || !overrides_.outlines->contains(key))
    model.refuse("the run's folder has no record of this model");
  const ModelOutline& outline = overrides_.outlines->at(key);
  std::vector<Parameter>& parameters = stand_in_parameters_.emplace_back();
  for (const std::string& each : outline.parameters) parameters.push_back(real(each));
  const bool normaliser = outline.density == Density::unnormalised && !parameters.empty();
  ModelInfo& info = stand_ins_.emplace_back();
  info.name = outline.name;
  info.formula = outline.formula;
  info.parameters = std::span(parameters).first(parameters.size() - (normaliser ? 1 : 0));
  info.density_parameters = parameters;
  info.outcomes = std::min<std::size_t>(outline.outcomes, 64);
  info.covariates = std::min<std::size_t>(outline.covariates, 64);
  info.own_features = std::min<std::size_t>(outline.own_features, feature_count_max);
  info.density = outline.density;
  return info;
}

std::shared_ptr<const GivenRows> Materials::covariates(const ModelInfo& truth, const Setting& file,
                                                       const Setting* columns) {
  std::vector<std::string> headings;
  const std::string listed = columns == nullptr ? "" : columns->text;
  for (const auto part : std::views::split(listed, ','))
    headings.emplace_back(part.begin(), part.end());
  std::shared_ptr<const GivenRows>& rows =
      covariates_[fmt::format("{}\n{}\n{}", file.text, listed, truth.name)];
  if (rows != nullptr) return rows;
  rows = std::make_shared<GivenRows>(
      read_covariates(folder_ / file.text, truth.covariate_names, headings));
  const auto bytes = std::as_bytes(std::span(rows->sample().values));
  digests_["the content of " + file.text] +=
      digest({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  return rows;
}

void Materials::describe_in(Study& study) const {
  study.outlines = outlines_;
  study.identity.insert(digests_.begin(), digests_.end());
}

}  // namespace advest

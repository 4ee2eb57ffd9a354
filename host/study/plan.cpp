#include "host/study/plan.hpp"

#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "host/base/csv.hpp"
#include "host/base/digest.hpp"
#include "host/study/format_1.hpp"

namespace advest {
namespace {

using PlanJson = nlohmann::ordered_json;

// A value of the right type that advest cannot have written.
struct Implausible : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Whole>
Whole whole_in(const PlanJson& value, std::string_view key, Whole min, Whole max) {
  if (value.is_number_unsigned() && value.get<std::uint64_t>() >= std::uint64_t(min) &&
      value.get<std::uint64_t>() <= std::uint64_t(max))
    return value.get<Whole>();
  throw Implausible(fmt::format("{} must be a whole number from {} to {}", key, min, max));
}

template <class Whole>
Whole whole_at(const PlanJson& json, const char* key, Whole min = 0,
               Whole max = std::numeric_limits<Whole>::max()) {
  return whole_in(json.at(key), key, min, max);
}

// Returns what `read` makes of the file. A value that is missing or mistyped is a BadInput.
auto read_manifest(const std::filesystem::path& path, const auto& read) {
  std::ifstream file;
  if (std::filesystem::is_regular_file(path)) file.open(path);
  if (!file.is_open())
    throw BadInput("cannot read {}, so this folder is not complete", path.string());
  // Values are copied by recursion, so a deep one would overflow the stack.
  const auto limit_depth = [](int depth, PlanJson::parse_event_t, PlanJson&) {
    if (depth > 8) throw Implausible("its values are nested too deeply");
    return true;
  };
  try {
    const auto manifest = PlanJson::parse(file, limit_depth);
    if (const int format = whole_at(manifest, "format", 1); format > run_format) {
      throw BadInput(
          "{}: the folder has format {}, and this advest reads formats up to {}; use a newer "
          "advest",
          path.string(), format, run_format);
    }
    return read(manifest);
  } catch (const nlohmann::json::exception& error) {
    throw BadInput("{} is damaged: {:.200}", path.string(), error.what());
  } catch (const Implausible& error) {
    throw BadInput("{} is damaged: {}", path.string(), error.what());
  }
}

// As text, since JSON has neither infinity nor NaN.
PlanJson exact_texts(const std::vector<double>& values) {
  PlanJson texts = PlanJson::array();
  for (const double value : values) texts.push_back(fmt::to_string(value));
  return texts;
}

std::vector<double> exact_values(const PlanJson& texts) {
  std::vector<double> values;
  for (const std::string& text : texts.get<std::vector<std::string>>()) {
    const std::optional<double> value = parsed<double>(text);
    if (!value) throw Implausible("the theory has a value that is not a number");
    values.push_back(*value);
  }
  return values;
}

PlanJson common_json(const RunPlan& plan) {
  PlanJson json{{"format", run_format},
                {"version", plan.version},
                {"builds", plan.builds},
                {"backend", plan.hardware.backend},
                {"device", plan.hardware.device},
                {"instruction_set", plan.hardware.instruction_set},
                {"seconds", plan.seconds},
                {"replications_per_second",
                 plan.seconds > 0 ? static_cast<double>(plan.timed_fits) / plan.seconds : 0}};
  if (plan.hardware.threads > 0) json["threads"] = plan.hardware.threads;
  if (!plan.hardware.blas.empty()) json["blas"] = plan.hardware.blas;
  if (plan.shard.count > 1) json["shard"] = {plan.shard.index, plan.shard.count};
  for (const auto& [file, model] : plan.models) {
    json["models"][file] = {{"name", model.name},
                            {"formula", model.formula},
                            {"parameters", model.parameters},
                            {"outcomes", model.outcomes},
                            {"covariates", model.covariates},
                            {"own_features", model.own_features},
                            {"density", name(model.density)}};
  }
  json["files"] = plan.files;
  return json;
}

ModelOutline outline_from(const PlanJson& model) {
  constexpr auto densities = names(Density{});
  const auto* const density = std::ranges::find(densities, model.at("density").get<std::string>());
  if (density == densities.end()) throw Implausible("a model has an unknown kind of density");
  if (model.at("parameters").size() > parameter_count_max + 1)
    throw Implausible("a model has too many parameters");
  return {model.at("name"),
          model.at("formula"),
          model.at("parameters"),
          whole_at<std::size_t>(model, "outcomes", 1, feature_count_max),
          whole_at<std::size_t>(model, "covariates", 0, feature_count_max),
          whole_at<std::size_t>(model, "own_features", 0, feature_count_max),
          static_cast<Density>(density - densities.begin())};
}

// Fills in what both files hold in every format.
RunPlan common_plan(const PlanJson& json) {
  RunPlan plan{.format = json.at("format")};
  json.at("version").get_to(plan.version);
  plan.hardware = {json.at("backend"), json.at("device"), json.at("instruction_set"),
                   json.contains("threads") ? whole_at<std::uint32_t>(json, "threads") : 0,
                   json.value("blas", "")};
  json.at("seconds").get_to(plan.seconds);
  if (json.contains("shard")) {
    plan.shard.count = whole_in(json["shard"].at(1), "the number of shards", 1U, ~0U);
    plan.shard.index = whole_in(json["shard"].at(0), "the shard", 0U, plan.shard.count - 1);
  }
  const PlanJson outlines = json.value("models", PlanJson::object());
  for (const auto& [file, model] : outlines.items()) plan.models[file] = outline_from(model);
  if (plan.format == 1) return plan;
  json.at("builds").get_to(plan.builds);
  json.at("files").get_to(plan.files);
  if (plan.builds.empty()) throw Implausible("it names no build");
  return plan;
}

std::string dumped(const PlanJson& json) {
  return json.dump(2, ' ', false, PlanJson::error_handler_t::replace) + '\n';
}

// Covers all that gives the journal's rows their meaning, in whatever order the keys are.
std::string checksum_of(const PlanJson& json) {
  nlohmann::json covered;
  for (const char* const key :
       {"id", "study", "defaults", "cells", "text", "models", "shard", "replications", "theory"}) {
    if (json.contains(key)) covered[key] = json[key];
  }
  return digest(covered.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

RunPlan plan_from(const PlanJson& json) {
  RunPlan plan = common_plan(json);
  json.at("study").get_to(plan.study);
  plan.replications = whole_at<std::uint32_t>(json, "replications", 1, replications_max);
  json.at("finished").get_to(plan.finished);
  plan.timed_fits = whole_at<std::uint64_t>(json, "timed_fits");
  for (const PlanJson& limit : json.at("theory")) {
    plan.limits.push_back(
        {exact_values(limit.at("target")), exact_values(limit.at("n_variance")), limit.at("gap")});
  }
  if (plan.format == 1) return format_1::completed(plan, plan.finished || !plan.limits.empty());
  json.at("id").get_to(plan.id);
  json.at("defaults").get_to(plan.defaults);
  json.at("cells").get_to(plan.cells);
  json.at("text").get_to(plan.text);
  if (json.at("checksum") != checksum_of(json)) throw Implausible("it has been edited");
  return plan;
}

}  // namespace

bool RunPlan::has_limits_for(const StudyGrid& grid) const {
  return std::ranges::equal(limits, grid.cells, [](const Limit& limit, const GridCell& cell) {
    return limit.target.size() == cell.estimate_names.size() &&
           limit.n_variance.size() == cell.estimate_names.size();
  });
}

std::optional<RunPlan> read_plan(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return std::nullopt;
  return read_manifest(path, plan_from);
}

RunPlan read_run_json(const std::filesystem::path& path) {
  const RunPlan plan = read_manifest(path, common_plan);
  return plan.format == 1 ? format_1::completed(plan, true) : plan;
}

std::string plan_json(const RunPlan& plan) {
  PlanJson json = common_json(plan);
  json.update({{"id", plan.id},
               {"study", plan.study},
               {"defaults", plan.defaults},
               {"cells", plan.cells},
               {"text", plan.text},
               {"replications", plan.replications},
               {"finished", plan.finished},
               {"timed_fits", plan.timed_fits},
               {"theory", PlanJson::array()}});
  for (const Limit& limit : plan.limits) {
    json["theory"].push_back({{"target", exact_texts(limit.target)},
                              {"n_variance", exact_texts(limit.n_variance)},
                              {"gap", limit.gap}});
  }
  json["checksum"] = checksum_of(json);
  return dumped(json);
}

std::string run_json(const RunPlan& plan) { return dumped(common_json(plan)); }

std::string reproduction_json(const std::vector<int>& tables) {
  return dumped({{"format", run_format}, {"version", ADVEST_VERSION}, {"tables", tables}});
}

std::vector<int> read_reproduction_json(const std::filesystem::path& path) {
  return read_manifest(path, [](const PlanJson& json) {
    std::vector<int> tables;
    for (const PlanJson& number : json.at("tables"))
      tables.push_back(whole_in(number, "a table's number", 1, 99));
    return tables;
  });
}

}  // namespace advest

#include "host/study/plan.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>

namespace advest {
namespace {

using PlanJson = nlohmann::ordered_json;

// Returns what `read` makes of the file. A value that is missing or mistyped is a BadInput.
auto read_manifest(const std::filesystem::path& path, const auto& read) {
  std::ifstream file(path);
  if (!std::filesystem::is_regular_file(path) || !file) {
    throw BadInput("cannot read {}, so this folder is not complete", path.string());
  }
  try {
    const auto manifest = PlanJson::parse(file);
    if (const auto format = manifest.at("format").get<double>(); format != run_format) {
      throw BadInput("{}: the folder has format {}, and this advest reads format {}{}",
                     path.string(), format, run_format,
                     format > run_format ? "; use a newer advest" : "");
    }
    return read(manifest);
  } catch (const nlohmann::json::exception& error) {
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
    std::from_chars(text.data(), text.data() + text.size(), values.emplace_back());
  }
  return values;
}

PlanJson common_json(const RunPlan& plan) {
  PlanJson json{{"format", run_format},
                {"version", plan.version},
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
  return json;
}

RunPlan common_plan(const PlanJson& json) {
  RunPlan plan;
  json.at("version").get_to(plan.version);
  plan.hardware = {json.at("backend"), json.at("device"), json.at("instruction_set"),
                   json.value("threads", 0U), json.value("blas", "")};
  json.at("seconds").get_to(plan.seconds);
  if (json.contains("shard"))
    plan.shard = {json["shard"].at(0), std::max(json["shard"].at(1).get<std::uint32_t>(), 1U)};
  const PlanJson outlines = json.value("models", PlanJson::object());
  for (const auto& [file, model] : outlines.items()) {
    constexpr auto densities = names(Density{});
    const auto density =
        std::ranges::find(densities, model.at("density").get<std::string>()) - densities.begin();
    // The limits keep a damaged file from asking for millions of names.
    const auto size = [&entry = model](const char* key, std::size_t max) {
      return std::min(entry.at(key).get<std::size_t>(), max);
    };
    plan.models[file] = {model.at("name"),
                         model.at("formula"),
                         model.at("parameters"),
                         size("outcomes", 64),
                         size("covariates", 64),
                         size("own_features", feature_count_max),
                         static_cast<Density>(density % 3)};
  }
  return plan;
}

std::string dumped(const PlanJson& json) {
  return json.dump(2, ' ', false, PlanJson::error_handler_t::replace) + '\n';
}

}  // namespace

Identity RunPlan::identity() const {
  Identity all = study;
  all["advest's version"] = version;
  all["the back end"] =
      hardware.backend == "cuda" ? "cuda on " + hardware.device : hardware.backend;
  all["the instruction set"] = hardware.instruction_set;
  all["OpenBLAS's kernel type (OPENBLAS_CORETYPE)"] = hardware.blas;
  all["the shard"] = fmt::format("{}/{}", shard.index, shard.count);
  return all;
}

std::string differences(const Identity& was, const Identity& now) {
  Identity either = was;
  either.insert(now.begin(), now.end());
  std::vector<std::string> changes;
  for (const auto& [key, unused] : either) {
    const auto value = [&](const Identity& identity) {
      return identity.contains(key) ? identity.at(key) : "not set";
    };
    if (value(was) == value(now)) continue;
    changes.push_back(
        key.starts_with("the content of")
            ? key + " has changed, or that of a file that it includes has"
            : fmt::format("{} was {:.80}, and is now {:.80}", key, value(was), value(now)));
  }
  return fmt::format("{}", fmt::join(changes, "; "));
}

std::string run_json(const RunPlan& plan) { return dumped(common_json(plan)); }

std::string plan_json(const RunPlan& plan) {
  PlanJson json = common_json(plan);
  json.update({{"study", plan.study},
               {"replications", plan.replications},
               {"finished", plan.finished},
               {"timed_fits", plan.timed_fits},
               {"theory", PlanJson::array()}});
  for (const Limit& limit : plan.limits) {
    json["theory"].push_back({{"target", exact_texts(limit.target)},
                              {"n_variance", exact_texts(limit.n_variance)},
                              {"gap", limit.gap}});
  }
  return dumped(json);
}

std::optional<RunPlan> read_plan(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return std::nullopt;
  return read_manifest(path, [](const PlanJson& json) {
    RunPlan plan = common_plan(json);
    json.at("study").get_to(plan.study);
    json.at("replications").get_to(plan.replications);
    json.at("finished").get_to(plan.finished);
    json.at("timed_fits").get_to(plan.timed_fits);
    for (const PlanJson& limit : json.at("theory")) {
      plan.limits.push_back({exact_values(limit.at("target")), exact_values(limit.at("n_variance")),
                             limit.at("gap")});
    }
    return plan;
  });
}

std::string reproduction_json(const std::vector<int>& tables) {
  return dumped({{"format", run_format}, {"version", ADVEST_VERSION}, {"tables", tables}});
}

std::vector<int> read_reproduction_json(const std::filesystem::path& path) {
  return read_manifest(
      path, [](const PlanJson& json) { return json.at("tables").get<std::vector<int>>(); });
}

RunPlan read_run_json(const std::filesystem::path& path) {
  return read_manifest(path, common_plan);
}

}  // namespace advest

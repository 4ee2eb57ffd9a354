#include "host/study/grid.hpp"

#include <fmt/ranges.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>

#include "host/base/expression.hpp"
#include "host/model/loader.hpp"

namespace advest {
namespace {

using Settings = std::map<std::string, const Setting*>;  // By key.

std::string read_study_file(const std::string& path) {
  constexpr std::size_t size_max = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text(size_max + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad())
    throw BadInput("cannot read {}: {}", path, std::generic_category().message(errno));
  if (!file.eof()) throw BadInput("{}: a study file may be at most 1 MiB", path);
  return text.substr(0, static_cast<std::size_t>(file.gcount()));
}

void for_each_setting(auto& axes, const auto& use) {
  for (auto& axis : axes.axes) {
    for (auto& choice : axis.choices) {
      for (auto& setting : choice) use(setting, axis);
    }
  }
}

Identity identity_of(const Axes& axes) {
  Identity identity{{"seed", std::to_string(axes.seed)}};
  for (const Axis& axis : axes.axes) {
    std::map<std::string, std::vector<std::string>> values;
    for (std::size_t i = 0; i < axis.choices.size(); ++i) {
      for (const Setting& setting : axis.choices[i])
        values.try_emplace(setting.key, axis.choices.size(), "-").first->second[i] = setting.text;
    }
    for (const auto& [key, texts] : values)
      identity[key] = axis.listed ? fmt::format("[{}]", fmt::join(texts, ", ")) : texts.front();
  }
  for (const DerivedSetting& each : axes.derived) identity[each.setting.key] = each.setting.text;
  return identity;
}

std::vector<std::string> key_columns(const Axes& axes) {
  std::vector<std::string> columns{"method", "divergence", "scheme", "n", "lambda"};
  for_each_setting(axes, [&](const Setting& setting, const Axis& axis) {
    if (axis.listed && std::ranges::count(columns, setting.column) == 0) {
      columns.push_back(setting.column);
    }
  });
  return columns;
}

std::size_t count_combinations(const Axes& axes) {
  std::size_t count = 1;
  for (const Axis& axis : axes.axes) {
    count *= axis.choices.size();
    if (count <= cell_count_max) continue;
    const auto named = std::ranges::find_if_not(axis.choices, &Choice::empty);
    (named == axis.choices.end() ? axes.keys.at("truth.parameters") : named->front())
        .refuse(fmt::format("with this list the grid has over {} cells", cell_count_max));
  }
  return count;
}

Settings combination(const Axes& axes, std::size_t index) {
  Settings settings;
  for (auto axis = axes.axes.rbegin(); axis != axes.axes.rend(); ++axis) {
    for (const Setting& setting : axis->choices[index % axis->choices.size()]) {
      if (!settings.emplace(setting.key, &setting).second) setting.refuse("is given twice");
    }
    index /= axis->choices.size();
  }
  return settings;
}

// Without this, a study that meant to hold theta fixed would estimate it without a word.
void refuse_unheld_parameters(const StudyGrid& grid) {
  const auto holds = [](const GridCell& cell) {
    return cell.request.estimand == Estimand::discriminator;
  };
  if (std::ranges::any_of(grid.cells, holds)) return;
  for_each_setting(grid, [](const Setting& setting, const Axis&) {
    if (!setting.key.starts_with("estimator.parameters.")) return;
    setting.refuse(
        "this holds the model fixed, so it needs estimate = \"discriminator\"; "
        "a fit's first value is `start`, and the data's own belongs in [truth]");
  });
}

// A derived quantity has the same columns in the results as a parameter has.
void refuse_taken_name(const StudyGrid& grid, const Setting& derived) {
  std::set<std::string> taken{"replication", "status", "passes", "fit_p_value"};
  taken.insert(grid.key_columns.begin(), grid.key_columns.end());
  constexpr std::array endings{"", "_se", "_lower", "_upper"};
  for (const GridCell& cell : grid.cells) {
    for (const std::string& name : cell.estimate_names) {
      for (const char* const ending : endings) taken.insert(name + ending);
    }
  }
  for (const char* const ending : endings) {
    if (taken.contains(derived.column + ending))
      derived.refuse("rename it, since the results have the column " + derived.column + ending);
  }
}

// With a list of models, each takes the expressions that it has the parameters for.
void add_derived_names(StudyGrid& grid) {
  for (std::size_t i = 0; i < grid.derived.size(); ++i) {
    const auto& [setting, is_in_memory] = grid.derived[i];
    refuse_taken_name(grid, setting);
    std::string fault;
    bool is_used = false;
    for (GridCell& cell : grid.cells) {
      try {
        if (!is_in_memory)
          static_cast<void>(ParameterExpression(setting.text, cell.fitted_names()));
        cell.derived.push_back(i);
        cell.estimate_names.push_back(setting.column);
        cell.is_built_in = cell.is_built_in && !is_in_memory;
        is_used = true;
      } catch (const BadInput& error) {
        fault = error.what();
      }
    }
    if (!is_used) setting.refuse(fault);
  }
}

TextList parameter_names(const ModelOutline& model, bool with_normaliser) {
  TextList all = model.parameters;
  if (!with_normaliser && model.density == Density::unnormalised && !all.empty()) all.pop_back();
  return all;
}

TextList coefficient_names(std::size_t count) {
  TextList all;
  for (std::size_t i = 0; i < count; ++i) all.push_back(fmt::format("psi{}", i));
  return all;
}

TextList fitted_names(const UserRequest& request, const ModelOutline& model) {
  if (request.estimand == Estimand::generator)
    return parameter_names(model, form_of(request.estimator.method) == Form::density);
  const FeaturePlan plan{features_of(request.estimator, model.own_features),
                         static_cast<std::uint32_t>(model.outcomes),
                         static_cast<std::uint32_t>(model.covariates)};
  return coefficient_names(plan.kind == Features::own ? 1 + model.own_features : plan.count());
}

// For a key that is a table by parameter: the key of the model whose parameters those are, and how
// their columns in the results begin.
std::pair<std::string, std::string> owner_of(const Option& table) {
  if (table.section() == "truth") return {"truth.model", "truth_"};
  if (table.name == "noise_parameters") return {"estimator.noise", "noise_"};
  return {"estimator.model",
          table.name == "parameters" ? "model_" : fmt::format("{}_", table.name)};
}

class GridReader {
 public:
  GridReader(const Study& study, const RunOptions& overrides, const OutlineSource& source,
             const Defaults& defaults, TextList in_memory)
      : source_(source), in_memory_(std::move(in_memory)) {
    const std::string text = study.text ? *study.text : read_study_file(study.file);
    const auto read_with = [&](Features features) {
      grid_ = {read_axes(text, study.file, overrides, features, defaults, in_memory_), study.file};
    };
    read_with(Features::soft_steps);
    count_ = count_combinations(grid_);
    if (all_have_own_features() && grid_.defaults.contains("estimator.features"))
      read_with(Features::own);
  }

  StudyGrid read() {
    for (const Option& option : options_) {
      if (option.field.type == FieldType::named_values) respell_parameters(option);
    }
    grid_.key_columns = key_columns(grid_);
    grid_.identity = identity_of(grid_);
    std::set<TextList> seen;  // Cells that differ only in keys that they ignore are one cell.
    for (std::size_t index = 0; index < count_; ++index) {
      GridCell cell = cell_at(index);
      if (seen.insert(cell.keys).second) grid_.cells.push_back(std::move(cell));
    }
    for (std::size_t i = 0; i < grid_.key_columns.size(); ++i) {
      const auto differs = [&](const GridCell& cell) {
        return cell.keys[i] != grid_.cells[0].keys[i];
      };
      if (std::ranges::any_of(grid_.cells, differs)) grid_.varying_keys.push_back(i);
    }
    refuse_unheld_parameters(grid_);
    add_derived_names(grid_);
    return std::move(grid_);
  }

 private:
  [[nodiscard]] bool is_built_in(const Setting& model, const std::string& features = "") const {
    if (model.key == "estimator.noise") return true;
    return model_files(model.text, features).empty() &&
           std::ranges::count(in_memory_, model.text) == 0;
  }

  [[nodiscard]] ModelOutline outline(const Setting& model, const std::string& features = "") const {
    if (is_built_in(model, features)) return outline_of(*find_model(model.text));
    const std::optional<ModelOutline> found = source_(grid_.folder, model.text, features);
    if (!found) model.refuse("the run's folder has no record of this model");
    return *found;
  }

  // This asks for each estimator's model with its features before anything asks for it without
  // them, so that no header is compiled in a form that nothing fits.
  [[nodiscard]] bool all_have_own_features() const {
    bool own = true;
    for_each_setting(grid_, [&](const Setting& model, const Axis&) {
      if (model.key != "estimator.model") return;
      for_each_setting(grid_, [&](const Setting& features, const Axis&) {
        if (features.key != "estimator.features") return;
        own = outline(model, features.text).own_features > 0 && own;
      });
    });
    return own;
  }

  // The names that a table by parameter may hold, for any of the models that the study lists.
  [[nodiscard]] TextList known_names(const Option& table) const {
    TextList known;
    const auto add = [&](const TextList& more) {
      for (const std::string& each : more) {
        if (std::ranges::count(known, each) == 0) known.push_back(each);
      }
    };
    const bool target = table.name == "target";
    for_each_setting(grid_, [&](const Setting& setting, const Axis&) {
      if (setting.key == owner_of(table).first)
        add(parameter_names(outline(setting), target || table.name == "start"));
      if (target && setting.key == "estimator.estimate" &&
          setting.text == name(Estimand::discriminator))
        add(coefficient_names(feature_count_max));
    });
    return known;
  }

  // Puts the names in a table by parameter into the models' own spelling.
  void respell_parameters(const Option& table) {
    const std::string prefix = key_of(table) + '.';
    const TextList known = known_names(table);
    for_each_setting(grid_, [&](Setting& setting, const Axis&) {
      if (!setting.key.starts_with(prefix)) return;
      const std::string typed = setting.key.substr(prefix.size());
      const auto index = find_spelling(typed, known);
      if (!index)
        setting.refuse(fmt::format("unknown parameter; it {:.400}", not_one_of(typed, known)));
      setting.key = prefix + known[*index];
      setting.column = owner_of(table).second + known[*index];
    });
  }

  [[nodiscard]] const Setting* find_setting(std::string_view key, const auto& suits) const {
    const Setting* found = nullptr;
    for_each_setting(grid_, [&](const Setting& setting, const Axis&) {
      if (setting.key == key && suits(setting.text)) found = &setting;
    });
    return found;
  }

  // Beside other methods, adapted leaves polynomials and networks to them, and takes its default
  // features. If the study lists those too, they are one cell.
  void choose_features_for_adapted(Settings& settings) {
    const Setting*& features = settings.at("estimator.features");
    const auto is_another = [](const std::string& text) {
      return text != name(Method::adapted) && text != name(Method::smm);
    };
    if (is_another(settings.at("estimator.method")->text) ||
        !asks_for_the_paper({.estimator = {.features = features->text}}) ||
        find_setting("estimator.method", is_another) == nullptr)
      return;
    const std::size_t own_count = outline(*settings.at("estimator.model")).own_features;
    const Setting* const listed = find_setting("estimator.features", [&](const std::string& text) {
      return text == name(features_of({}, own_count));
    });
    no_features_ = {features->option, features->key, features->column, features->origin};
    features = listed != nullptr ? listed : &no_features_;
  }

  GridCell cell_at(std::size_t index) {
    Settings settings = combination(grid_, index);
    choose_features_for_adapted(settings);
    const ModelOutline truth = outline(*settings.at("truth.model"));
    const ModelOutline model =
        outline(*settings.at("estimator.model"), settings.at("estimator.features")->text);
    request_ = {};
    std::vector<const Setting*> stored;
    for (const auto& [key, setting] : settings) {
      const Field& field = options_[setting->option].field;
      if (field.type == FieldType::named_values) continue;
      field.store(setting->value);
      stored.push_back(setting);
    }
    if (truth.covariates == 0) request_.simulation = {};

    // A table by parameter may serve several models, so each takes only the names that it has.
    const TextList fitted = fitted_names(request_, model);
    for (const Option& table : options_) {
      if (table.field.type != FieldType::named_values) continue;
      const bool by_estimate = table.name == "target" || table.name == "start";
      const ModelOutline owner = outline(*settings.at(owner_of(table).first));
      NamedValues values;
      for (const std::string& each : by_estimate ? fitted : parameter_names(owner, false)) {
        const auto found = settings.find(key_of(table) + '.' + each);
        if (found == settings.end()) continue;
        values.emplace_back(each, std::get<double>(found->second->value));
        stored.push_back(found->second);
      }
      table.field.store(values);
    }

    const bool built_in = is_built_in(*settings.at("truth.model")) &&
                          is_built_in(*settings.at("estimator.model"), request_.estimator.features);
    GridCell cell{{}, request_, fitted, 0, truth.name, model.name, model.formula, index, built_in};
    if (request_.nll_points > 0) {
      cell.estimate_names.emplace_back("nll");
      if (truth.density == Density::normalised) cell.estimate_names.emplace_back("excess_nll");
      cell.score_count = cell.estimate_names.size() - fitted.size();
    }
    std::erase_if(stored,
                  [&](const Setting* each) { return !options_[each->option].applies(request_); });
    for (const std::string& column : grid_.key_columns) {
      const auto found = std::ranges::find(stored, column, &Setting::column);
      cell.keys.push_back(found == stored.end() ? "" : (*found)->text);
    }
    if (!is_adaptive(request_.estimator.method)) cell.keys = grid_.with_fixed_lambda(cell.keys);
    return cell;
  }

  const OutlineSource& source_;
  TextList in_memory_;
  StudyGrid grid_;
  std::size_t count_ = 0;
  Setting no_features_{};
  UserRequest request_;  // Each cell is built here, where the options point.
  std::vector<Option> options_ = options_of(request_, in::study);
};

}  // namespace

ModelOutline outline_of(const ModelInfo& model) {
  return {std::string(model.name),
          std::string(model.formula),
          names_of(model.density_parameters),
          model.outcomes,
          model.covariates,
          model.own_features,
          model.density};
}

std::string model_files(const std::string& model, const std::string& features) {
  if (names_header(features)) return model + " with " + features;
  return names_model_file(model) ? model : "";
}

bool compatible(const Keys& a, const Keys& b) {
  return std::ranges::equal(
      a, b, [](const auto& x, const auto& y) { return x.empty() || y.empty() || x == y; });
}

Keys merged(Keys a, const Keys& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i].empty()) a[i] = b[i];
  }
  return a;
}

std::string StudyGrid::describe(const GridCell& cell) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < cell.keys.size(); ++i) {
    if (!cell.keys[i].empty()) parts.push_back(key_columns[i] + " " + cell.keys[i]);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

Keys StudyGrid::with_fixed_lambda(Keys cell_keys) const {
  std::string& lambda = cell_keys.at(key_index("lambda"));
  if (lambda == "auto") lambda = std::to_string(default_lambda);
  return cell_keys;
}

TextList StudyGrid::values(std::string_view column) const {
  TextList found;
  for (const GridCell& cell : cells) {
    const std::string value = key(cell, column);
    if (!value.empty() && std::ranges::count(found, value) == 0) found.push_back(value);
  }
  return found;
}

std::vector<std::pair<std::string, std::string>> StudyGrid::constant_keys() const {
  std::vector<std::pair<std::string, std::string>> constants;
  for (std::size_t i = 0; i < key_columns.size(); ++i) {
    if (std::ranges::count(varying_keys, i) == 0 && !cells[0].keys[i].empty())
      constants.emplace_back(key_columns[i], cells[0].keys[i]);
  }
  return constants;
}

void StudyGrid::refuse(const GridCell& cell, const BadOption& error) const {
  const Settings settings = combination(*this, cell.combination);
  for (const std::string section : {"", "estimator.", "truth."}) {
    const std::string table = section + error.option;
    const std::string full = error.parameter.empty() ? table : table + '.' + error.parameter;
    if (settings.contains(full)) settings.at(full)->refuse(error.reason);
    if (keys.contains(table)) keys.at(table).refuse(error.reason);
  }
  throw BadInput("{}: {}", name, error.what());
}

StudyGrid read_grid(const Study& study, const RunOptions& overrides, const OutlineSource& source,
                    const Defaults& defaults) {
  TextList in_memory;
  for (const auto& [name, model] : study.models) in_memory.push_back(name);
  return GridReader(study, overrides, source, defaults, in_memory).read();
}

StudyGrid read_recorded_grid(const Study& study, const Outlines& outlines, const Defaults& defaults,
                             const RunOptions& overrides) {
  const auto source = [&](const auto&, const std::string& model, const std::string& features) {
    const std::string files = model_files(model, features);
    const auto found = std::ranges::find_if(outlines, [&](const auto& entry) {
      return entry.first == (files.empty() ? model : files) ||
             (features.empty() && entry.first.starts_with(model + " with "));
    });
    return found == outlines.end() ? std::nullopt : std::optional(found->second);
  };
  TextList in_memory;
  for (const auto& [key, outline] : outlines) {
    if (!names_model_file(key)) in_memory.push_back(key);
  }
  return GridReader(study, overrides, source, defaults, in_memory).read();
}

}  // namespace advest

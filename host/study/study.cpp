#include "host/study/study.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>

#include "host/base/spelling.hpp"
#include "host/study/axes.hpp"
#include "host/study/cell.hpp"

namespace advest {
namespace {

constexpr std::size_t file_size_max = 1 << 20;

void for_each_setting(auto& axes, const auto& use) {
  for (auto& axis : axes.axes) {
    for (auto& choice : axis.choices) {
      for (auto& setting : choice) use(setting, axis);
    }
  }
}

// A key whose value is a table by parameter.
struct ParameterTable {
  std::string key;
  std::string_view model_key;
  std::string_view column_prefix;
};

// The names that the table may hold, for any of the models listed.
std::vector<std::string> known_names(const Axes& axes, const ParameterTable& table,
                                     Materials& materials) {
  std::vector<std::string> known;
  const bool target = table.key == "estimator.target";
  for_each_setting(axes, [&](const Setting& setting, const Axis&) {
    if (setting.key != table.model_key) return;
    const ModelInfo& model = materials.model(setting);
    for (const Parameter& parameter :
         target || table.key == "estimator.start" ? model.density_parameters : model.parameters) {
      if (std::ranges::count(known, parameter.name) == 0) known.emplace_back(parameter.name);
    }
  });
  for_each_setting(axes, [&](const Setting& setting, const Axis&) {
    if (!target || setting.key != "estimator.estimate" ||
        setting.text != name(Estimand::discriminator))
      return;
    for (std::size_t i = 0; i < feature_count_max; ++i) known.push_back(fmt::format("psi{}", i));
  });
  return known;
}

// Loads each estimator's model for each of its features, before anything asks for it without them.
// Returns whether all have features of their own.
bool load_estimators(const Axes& axes, Materials& materials) {
  bool own = true;
  for_each_setting(axes, [&](const Setting& model, const Axis&) {
    for_each_setting(axes, [&](const Setting& features, const Axis&) {
      if (model.key != "estimator.model" || features.key != "estimator.features") return;
      own = materials.model(model, &features).own_features > 0 && own;
    });
  });
  return own;
}

std::map<std::string, std::string> identity_of(const Axes& axes) {
  std::map<std::string, std::string> identity{{"seed", std::to_string(axes.seed)}};
  for (const Axis& axis : axes.axes) {
    std::map<std::string, std::vector<std::string>> values;
    for (std::size_t i = 0; i < axis.choices.size(); ++i) {
      for (const Setting& setting : axis.choices[i])
        values.try_emplace(setting.key, axis.choices.size(), "-").first->second[i] = setting.text;
    }
    for (const auto& [key, texts] : values)
      identity[key] = axis.listed ? fmt::format("[{}]", fmt::join(texts, ", ")) : texts.front();
  }
  return identity;
}

// Puts the table's names into our spelling.
void resolve_parameters(Axes& axes, const ParameterTable& table, Materials& materials) {
  const std::string prefix = table.key + '.';
  const std::vector<std::string> spellings = known_names(axes, table, materials);
  const std::vector<std::string_view> known(spellings.begin(), spellings.end());
  for_each_setting(axes, [&](Setting& setting, const Axis&) {
    if (!setting.key.starts_with(prefix)) return;
    const std::string typed = setting.key.substr(prefix.size());
    const auto index = find_spelling(typed, known);
    if (!index) {
      const auto nearest = nearest_spelling(typed, known);
      setting.refuse(fmt::format(
          "unknown parameter; the model has {:.200}{}", fmt::to_string(fmt::join(known, ", ")),
          nearest ? fmt::format("; did you mean {}?", known[*nearest]) : ""));
    }
    setting.key = prefix + std::string(known[*index]);
    setting.column = fmt::format("{}{}", table.column_prefix, known[*index]);
  });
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
    (named == axis.choices.end() ? axes.tables.at("truth.parameters") : named->front())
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

// Or a study that meant to hold theta fixed would estimate it without a word.
void refuse_unheld_parameters(const Axes& axes, const Study& study) {
  const auto holds = [](const Cell& cell) {
    return cell.options.estimand == Estimand::discriminator;
  };
  if (std::ranges::any_of(study.cells, holds)) return;
  for_each_setting(axes, [](const Setting& setting, const Axis&) {
    if (!setting.key.starts_with("estimator.parameters.")) return;
    setting.refuse(
        "this holds the model fixed, so it needs estimate = \"discriminator\"; "
        "a fit's first value is `start`, and the data's own belongs in [truth]");
  });
}

}  // namespace

Study parse_study(std::string_view text, const std::string& file_name, const Overrides& overrides) {
  Axes axes = read_axes(text, file_name, overrides, Features::soft_steps);
  const std::size_t count = count_combinations(axes);
  const auto materials = std::make_shared<Materials>(axes.folder, overrides);
  if (load_estimators(axes, *materials) && !axes.features_given)
    axes = read_axes(text, file_name, overrides, Features::own);
  for (const ParameterTable& table : std::initializer_list<ParameterTable>{
           {"truth.parameters", "truth.model", "truth_"},
           {"estimator.parameters", "estimator.model", "model_"},
           {"estimator.start", "estimator.model", "start_"},
           {"estimator.pilot", "estimator.model", "pilot_"},
           {"estimator.target", "estimator.model", "target_"},
           {"estimator.noise_parameters", "estimator.noise", "noise_"}}) {
    resolve_parameters(axes, table, *materials);
  }
  Study study{.seed = axes.seed,
              .replications = axes.replications,
              .key_columns = key_columns(axes),
              .cells = {},
              .text = axes.text,
              .identity = identity_of(axes),
              .outlines = {},
              .materials = materials};

  std::set<std::vector<std::string>> seen;  // An axis that a cell ignores collapses.
  Surveys surveys;
  for (std::size_t index = 0; index < count; ++index) {
    Settings settings = combination(axes, index);
    Cell cell = make_cell(settings, axes, *materials, surveys);
    for (const std::string& column : study.key_columns) {
      const auto found = std::ranges::find_if(
          settings, [&](const auto& entry) { return entry.second->column == column; });
      cell.keys.push_back(found == settings.end() ? "" : found->second->text);
    }
    if (seen.insert(cell.keys).second) study.cells.push_back(std::move(cell));
  }
  refuse_unheld_parameters(axes, study);
  materials->describe_in(study);
  return study;
}

Study read_study(const std::filesystem::path& path, const Overrides& overrides) {
  std::ifstream file(path, std::ios::binary);
  std::string text(file_size_max + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    throw BadInput("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  }
  if (!file.eof()) throw BadInput("{}: a study file may be at most 1 MiB", path.string());
  text.resize(static_cast<std::size_t>(file.gcount()));
  return parse_study(text, path.string(), overrides);
}

std::string describe(const Study& study, const Cell& cell) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < cell.keys.size(); ++i) {
    if (!cell.keys[i].empty()) parts.push_back(study.key_columns[i] + " " + cell.keys[i]);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace advest

#include "host/study/axes.hpp"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <sstream>
#include <type_traits>

#include "host/base/spelling.hpp"
#include "host/model/loader.hpp"
#include "host/study/keys.hpp"
#include "host/study/requirements.hpp"

namespace advest {
namespace {

constexpr std::array<std::string_view, 2> sections{"truth", "estimator"};

std::string full_name(std::string_view section, std::string_view name) {
  return section.empty() ? std::string(name) : fmt::format("{}.{}", section, name);
}

std::string shown(const toml::node& node) {
  if (node.is_table()) return "a table";
  if (node.is_array()) return node.as_array()->empty() ? "an empty list" : "a list";
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::none);
  return text.str().substr(0, 60);
}

toml::table parse(std::string_view text, const std::string& file_name) {
  try {
    return toml::parse(text, file_name);
  } catch (const toml::parse_error& error) {
    std::istringstream lines{std::string(text)};
    std::string line;
    for (std::uint32_t i = 0; i < error.source().begin.line; ++i) std::getline(lines, line);
    std::erase_if(line, [](char letter) { return letter >= 0 && letter < ' '; });
    throw BadInput("{}:{}: this is not TOML in UTF-8. {}\n  {:.100}", file_name,
                   error.source().begin.line, error.description(), line);
  }
}

class Reader {
 public:
  Reader(std::string_view text, const std::string& file_name)
      : file_name_(file_name), file_(parse(text, file_name)) {
    collect("", file_);
  }

  Axes read(const Overrides& overrides, Features default_features) {
    for (const Key& key : study_keys()) fill_in(key);
    const bool features_given = given_.contains("estimator.features");
    if (!features_given)
      filled_["estimator"].as_table()->insert_or_assign("features", name(default_features));
    if (overrides.seed) filled_.insert_or_assign("seed", *overrides.seed);
    if (overrides.replications) filled_.insert_or_assign("replications", *overrides.replications);

    Axes result;
    result.features_given = features_given;
    result.folder = std::filesystem::path(file_name_).parent_path();
    for (const Key& key : study_keys()) {
      const toml::node* const node = find(key);
      if (key.name == "seed" || key.name == "replications") {
        whole_number(key, *node);  // A mistake in the file counts even when it is overridden.
      } else if (key.type == KeyType::text && (node == nullptr || key.section.empty())) {
        if (node != nullptr) result.folder /= setting(key, *node).text;
        result.tables.emplace(full_name(key.section, key.name), blank(key, node));
      } else if (key.type != KeyType::parameters) {
        result.axes.push_back(
            axis(*node, [&](const toml::node& value) { return Choice{setting(key, value)}; }));
      } else {
        if (node != nullptr) add_parameter_axes(key, *node, result.axes);
        result.tables.emplace(full_name(key.section, key.name), blank(key, node));
      }
    }
    // The filled-in study is kept elsewhere, and must still find its files.
    if (names_files_)
      filled_.insert_or_assign(
          "directory", std::filesystem::absolute(result.folder / ".").lexically_normal().string());
    result.seed = filled_["seed"].value_or(std::uint64_t{0});
    result.replications = filled_["replications"].value_or(0U);
    std::ostringstream text;
    text << toml::toml_formatter(filled_, toml::format_flags::none) << '\n';
    result.text = text.str();
    return result;
  }

 private:
  [[nodiscard]] std::string origin(const toml::node* node) const {
    const bool in_file = node != nullptr && node->source().begin.line > 0;
    return in_file ? fmt::format("{}:{}", file_name_, node->source().begin.line) : file_name_;
  }

  // A setting with no value yet.
  [[nodiscard]] Setting blank(const Key& key, const toml::node* node) const {
    const auto section = given_.find(std::string(key.section));
    if (node == nullptr && section != given_.end()) node = section->second;
    return {.key = full_name(key.section, key.name),
            .column =
                key.section == "truth" ? fmt::format("truth_{}", key.name) : std::string(key.name),
            .text = {},
            .number = 0,
            .origin = origin(node)};
  }

  void collect(std::string_view section, const toml::table& table) {
    std::vector<std::string_view> known;
    if (section.empty()) known.assign(sections.begin(), sections.end());
    for (const Key& key : study_keys()) {
      if (key.section == section) known.push_back(key.name);
    }
    for (const auto& [typed, node] : table) {
      const auto index = find_spelling(typed.str(), known);
      if (!index) refuse_unknown(section, typed.str(), node, known);
      const std::string key = full_name(section, known[*index]);
      if (!given_.emplace(key, &node).second) {
        throw BadInput("{}: {}: also given at {}", origin(&node), key, origin(given_[key]));
      }
      if (section.empty() && *index < sections.size()) {
        if (!node.is_table()) {
          throw BadInput("{}: {}: must be a section, headed [{}]", origin(&node), key, key);
        }
        collect(known[*index], *node.as_table());
      }
    }
  }

  [[noreturn]] void refuse_unknown(std::string_view section, std::string_view typed,
                                   const toml::node& node,
                                   std::span<const std::string_view> known) const {
    std::string advice = fmt::format("the keys here are {}", fmt::join(known, ", "));
    if (const auto nearest = nearest_spelling(typed, known)) {
      advice = fmt::format("did you mean {}?", known[*nearest]);
    }
    for (const Key& key : study_keys() | std::views::reverse) {
      if (!find_spelling(typed, {&key.name, 1})) continue;
      advice = key.section.empty() ? "it belongs at the top of the file, above the first section"
                                   : fmt::format("it belongs in [{}]", key.section);
    }
    throw BadInput("{}: {:.60}: unknown key; {}", origin(&node), full_name(section, typed), advice);
  }

  // Copies the key's value, or its default, to the filled-in study.
  void fill_in(const Key& key) {
    toml::table& table = key.section.empty()
                             ? filled_
                             : *filled_.emplace<toml::table>(key.section).first->second.as_table();
    if (const auto given = given_.find(full_name(key.section, key.name)); given != given_.end()) {
      given->second->visit([&](const auto& value) { table.insert(key.name, value); });
      return;
    }
    if (key.type == KeyType::widths) {
      toml::array widths;
      for (std::uint32_t l = 0; l < Layers{}.count(); ++l) widths.push_back(Layers{}.width(l));
      table.emplace<toml::table>(key.name, toml::table{{"widths", widths}})
          .first->second.as_table()
          ->is_inline(true);
      return;
    }
    std::visit(
        [&]<class Value>(const Value& fallback) {
          if constexpr (!std::is_same_v<Value, std::monostate>) {
            table.insert(key.name, fallback);
          } else if (key.type != KeyType::parameters && key.type != KeyType::text) {
            blank(key, nullptr).refuse("this key is required");
          }
        },
        key.fallback);
  }

  // The file's own node if there is one, since a copy forgets its line.
  [[nodiscard]] const toml::node* find(const Key& key) const {
    const std::string name = full_name(key.section, key.name);
    return given_.contains(name) ? given_.at(name) : filled_.at_path(name).node();
  }

  std::int64_t whole_number(const Key& key, const toml::node& node) const {
    const auto value = node.is_number() ? node.value<std::int64_t>() : std::nullopt;
    if (!value || *value < key.min || *value > key.max) {
      blank(key, &node)
          .refuse(fmt::format("must be a whole number from {} to {}, not {}", key.min, key.max,
                              shown(node)));
    }
    return *value;
  }

  static Setting with_number(Setting setting, const toml::node& node) {
    if (!node.is_number()) setting.refuse(fmt::format("must be a number, not {}", shown(node)));
    setting.number = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                                       : node.as_floating_point()->get();
    if (!std::isfinite(setting.number)) setting.refuse("must be finite");
    setting.text = fmt::format("{}", setting.number);
    return setting;
  }

  static Setting with_name(Setting setting, const toml::node& node,
                           std::span<const std::string_view> choices) {
    const auto typed = node.value_exact<std::string_view>();
    const auto index = typed ? find_spelling(*typed, choices) : std::nullopt;
    if (!index) setting.refuse(not_one_of(shown(node), typed.value_or(""), choices));
    setting.number = static_cast<double>(*index);
    setting.text = choices[*index];
    return setting;
  }

  // A file's name, or other text of the user's own.
  Setting with_text(Setting setting, const toml::node& node) {
    setting.text = node.value_or("");
    if (setting.text.empty() ||
        std::ranges::any_of(setting.text, [](unsigned char letter) { return letter < ' '; })) {
      setting.refuse(fmt::format("must be text in quotes, on one line, not {}", shown(node)));
    }
    // As a key in the results, it must not look like a formula to a spreadsheet.
    if (setting.key != "truth.columns" && setting.text.find_first_of("=+-@ ") == 0)
      setting.text.insert(0, "./");
    names_files_ = true;
    return setting;
  }

  static Setting with_widths(Setting setting, const toml::node& node) {
    const toml::table* const table = node.as_table();
    constexpr std::array<std::string_view, 1> only{"widths"};
    if (table == nullptr || table->size() != 1 ||
        !find_spelling(table->cbegin()->first.str(), only) || !table->cbegin()->second.is_array()) {
      setting.refuse(
          "must be a table such as { widths = [16, 16] }, since a bare list would make an axis");
    }
    std::vector<std::int64_t> widths;
    for (const toml::node& width : *table->cbegin()->second.as_array()) {
      widths.push_back(width.is_number() ? width.value_or(std::int64_t{0}) : 0);
    }
    if (const Fault fault = read_layers(widths, setting.layers)) setting.refuse(*fault);
    setting.text = layers_text(setting.layers);
    return setting;
  }

  [[nodiscard]] Setting setting(const Key& key, const toml::node& node) {
    if (key.type == KeyType::widths) return with_widths(blank(key, &node), node);
    if (key.type == KeyType::text ||
        (key.type == KeyType::name_or_header && names_header(node.value_or("")))) {
      return with_text(blank(key, &node), node);
    }
    if (key.type == KeyType::name || key.type == KeyType::name_or_header ||
        find_spelling(node.value_or(""), key.choices))
      return with_name(blank(key, &node), node, key.choices);
    if (key.type == KeyType::whole) whole_number(key, node);
    const Setting result = with_number(blank(key, &node), node);
    if (key.type == KeyType::positive && result.number <= 0)
      result.refuse(fmt::format("must be above 0, not {}", result.text));
    return result;
  }

  // Which parameters exist depends on the model, so their names are checked with the cells.
  [[nodiscard]] Setting parameter(const Key& key, std::string_view name,
                                  const toml::node& node) const {
    Setting result = blank(key, &node);
    result.key += fmt::format(".{:.60}", name);
    return with_number(result, node);
  }

  template <class Read>
  [[nodiscard]] Axis axis(const toml::node& node, Read read) const {
    if (!node.is_array()) return {.choices = {read(node)}, .listed = false};
    Axis result{.choices = {}, .listed = true};
    if (node.as_array()->empty()) read(node);  // Refuses it, in the key's own words.
    std::set<std::vector<std::string>> seen;
    for (const toml::node& element : *node.as_array()) {
      const Choice& choice = result.choices.emplace_back(read(element));
      std::vector<std::string> values;
      for (const Setting& each : choice) values.push_back(each.key + each.text);
      if (!seen.insert(values).second && !choice.empty()) {
        choice.front().refuse(fmt::format("{} is listed twice", choice.front().text));
      }
    }
    return result;
  }

  // A table whose values may be lists, or a list of tables.
  void add_parameter_axes(const Key& key, const toml::node& node, std::vector<Axis>& axes) const {
    if (const toml::table* const table = node.as_table()) {
      for (const auto& [name, values] : *table) {
        axes.push_back(axis(values, [&](const toml::node& value) {
          return Choice{parameter(key, name.str(), value)};
        }));
      }
      return;
    }
    axes.push_back(axis(node, [&](const toml::node& element) {
      if (find_spelling(element.value_or(""), key.choices)) return Choice{};
      if (!element.is_table()) {
        blank(key, &element)
            .refuse(
                fmt::format("must be {}a table such as {{ sd = 1 }}, not {}",
                            key.choices.empty() ? "" : fmt::format("\"{}\" or ", key.choices[0]),
                            shown(element)));
      }
      Choice choice;
      for (const auto& [name, value] : *element.as_table()) {
        choice.push_back(parameter(key, name.str(), value));
      }
      return choice;
    }));
  }

  std::string file_name_;
  toml::table file_;
  std::map<std::string, const toml::node*> given_;  // By full name, in our spelling.
  toml::table filled_;
  bool names_files_ = false;
};

}  // namespace

Axes read_axes(std::string_view text, const std::string& file_name, const Overrides& overrides,
               Features default_features) {
  return Reader(text, file_name).read(overrides, default_features);
}

}  // namespace advest

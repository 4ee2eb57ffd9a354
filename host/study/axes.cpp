#include "host/study/axes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <ranges>
#include <set>
#include <sstream>
#include <type_traits>

#include "host/base/spelling.hpp"
#include "host/study/toml.hpp"

namespace advest {
namespace {

constexpr std::array<std::string_view, 3> sections{"truth", "estimator", "derived"};

std::string full_name(std::string_view section, std::string_view name) {
  return section.empty() ? std::string(name) : fmt::format("{}.{}", section, name);
}

std::string toml_text(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::none);
  return text.str();
}

std::string shown(const toml::node& node) {
  if (node.is_table()) return "a table";
  if (node.is_array()) return node.as_array()->empty() ? "an empty list" : "a list";
  return toml_text(node).substr(0, 60);
}

// Anything else becomes its text in TOML, quotes and all, which no option takes for a number.
OptionValue number_of(const toml::node& node) {
  if (node.is_integer()) return node.as_integer()->get();
  if (node.is_floating_point()) return node.as_floating_point()->get();
  return shown(node);
}

// Each dot in a key nests a table, which toml++ walks by recursion and without a limit.
void refuse_deep_keys(std::string_view text, const std::string& file_name) {
  constexpr std::size_t dot_count_max = 5000;
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find('.', at + 1)) != std::string_view::npos;) {
    const std::size_t before = text.find_last_not_of("0123456789", at - 1);
    const bool is_decimal_point = before < at - 1 && text[before] != '.';
    if (!is_decimal_point && ++count > dot_count_max)
      throw BadInput("{}: a study may have at most {} dots outside numbers", file_name,
                     dot_count_max);
  }
}

toml::table parse(std::string_view text, const std::string& file_name) {
  refuse_deep_keys(text, file_name);
  try {
    return toml::parse(text, file_name);
  } catch (const toml::parse_error& error) {
    std::istringstream lines{std::string(text)};
    std::string line;
    for (std::uint32_t i = 0; i < error.source().begin.line; ++i) std::getline(lines, line);
    std::erase_if(line, [](unsigned char letter) { return letter < ' '; });
    throw BadInput("{}:{}: this is not TOML in UTF-8. {}\n  {:.100}", file_name,
                   error.source().begin.line, error.description(), line);
  }
}

// Whether the key is one name or path of the user's own.
bool is_text(const Option& option) {
  const FieldType type = option.field.type;
  return type == FieldType::text || type == FieldType::data || type == FieldType::list;
}

// Calls `use` with each element of a list, or with a lone value.
template <class Node>
void for_each_value(Node& node, const auto& use) {
  if (!node.is_array()) return use(node);
  for (Node& element : *node.as_array()) use(element);
}

class AxesReader {
 public:
  AxesReader(std::string_view text, const std::string& file_name, const TextList& in_memory)
      : file_name_(file_name), file_(parse(text, file_name)) {
    for (Option& option : options_) {
      TextList& choices = option.field.choices;
      if (option.field.type == FieldType::model_or_file)
        choices.insert(choices.begin(), in_memory.begin(), in_memory.end());
    }
    collect("", file_);
  }

  Axes read(const RunOptions& overrides, Features default_features, const Defaults& recorded) {
    Axes result;
    automatic_ = automatic_method();
    const auto complete = [&](const Option& option) {
      fill_in(option, default_features);
      if (!given_.contains(key_of(option))) settle_default(option, recorded, result);
    };
    // The default of lambda depends on the methods, so they come first.
    const Option& method = *std::ranges::find(options_, "method", &Option::name);
    complete(method);
    for_each_value(*find(method), [&](const toml::node& value) {
      const std::string text = setting(method, value).text;
      has_adapted_ = has_adapted_ || text == name(Method::adapted) || text == name(Method::smm);
    });
    for (const Option& option : options_) {
      if (&option != &method) complete(option);
    }
    if (overrides.seed)
      filled_.insert_or_assign("seed", static_cast<std::int64_t>(*overrides.seed));
    if (overrides.replications) filled_.insert_or_assign("replications", *overrides.replications);

    result.directory_given = given_.contains("directory");
    result.folder = std::filesystem::path(file_name_).parent_path();
    for (const Option& option : options_) {
      const toml::node* const node = find(option);
      result.keys.emplace(key_of(option), blank(option, node));
      if (node == nullptr) continue;
      if (option.name == "seed" || option.name == "replications") {
        setting(option, *node);  // A mistake in the file counts even when it is overridden.
      } else if (option.name == "directory") {
        result.folder /= setting(option, *node).text;
      } else if (option.field.type == FieldType::named_values) {
        add_parameter_axes(option, *node, result.axes);
      } else {
        result.axes.push_back(
            axis(*node, [&](const toml::node& value) { return Choice{setting(option, value)}; }));
      }
    }
    result.derived = read_derived();
    filled_.erase("directory");
    result.names_files = names_files_;
    result.has_adapted = has_adapted_;
    result.seed = filled_["seed"].value_or(std::uint64_t{0});
    result.replications = filled_["replications"].value_or(0U);
    result.text = toml_text(filled_) + '\n';
    return result;
  }

 private:
  [[nodiscard]] std::string origin(const toml::node* node) const {
    const bool in_file = node != nullptr && node->source().begin.line > 0;
    return in_file ? fmt::format("{}:{}", file_name_, node->source().begin.line) : file_name_;
  }

  // A setting with no value yet. If the key is absent, it points to the key's section.
  [[nodiscard]] Setting blank(const Option& option, const toml::node* node) const {
    const auto section = given_.find(std::string(option.section()));
    if (node == nullptr && section != given_.end()) node = section->second;
    return {.option = static_cast<std::size_t>(&option - options_.data()),
            .key = key_of(option),
            .column = fmt::format("{}{}", option.section() == "truth" ? "truth_" : "", option.name),
            .origin = origin(node)};
  }

  void collect(std::string_view section, const toml::table& table) {
    TextList known;
    if (section.empty()) known.assign(sections.begin(), sections.end());
    for (const Option& option : options_) {
      if (option.section() == section) known.emplace_back(option.name);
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
        if (key != "derived") collect(known[*index], *node.as_table());
      }
    }
  }

  [[noreturn]] void refuse_unknown(std::string_view section, std::string_view typed,
                                   const toml::node& node, const TextList& known) const {
    std::string advice = suggestion(typed, known);
    if (advice.empty()) advice = fmt::format("; the keys here are {}", fmt::join(known, ", "));
    for (const Option& option : options_ | std::views::reverse) {
      if (!same_spelling(typed, option.name)) continue;
      advice = option.section().empty()
                   ? "; it belongs at the top of the file, above the first section"
                   : fmt::format("; it belongs in [{}]", option.section());
    }
    throw BadInput("{}: {:.60}: unknown key{}", origin(&node), full_name(section, typed), advice);
  }

  std::vector<DerivedSetting> read_derived() {
    if (!given_.contains("derived")) return {};
    const toml::table& table = *given_.at("derived")->as_table();
    filled_.insert("derived", table);
    std::vector<DerivedSetting> all;
    for (const auto& [typed, node] : table) {
      const std::string name(typed.str());
      Setting place{0, fmt::format("derived.{:.60}", name), name, origin(&node)};
      const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
      if (name.empty() || !std::ranges::all_of(name, is_plain))
        place.refuse("a name may have only letters, digits and _");
      const auto version = node.at_path("function").value<std::string>();
      if (!version && !node.is_string())
        place.refuse("must be an expression in quotes, such as \"mean / sd\", not " + shown(node));
      place.text = version ? *version : node.value_or("");
      all.push_back({place, version.has_value()});
    }
    return all;
  }

  // What `auto` means is decided for the whole study, or a grid of features would compare methods.
  Method automatic_method() {
    UserRequest request;
    const std::vector<Option> probes = options_of(request, in::study);
    bool asks = false;
    for (std::size_t i = 0; i < options_.size(); ++i) {
      const auto given = given_.find(key_of(options_[i]));
      if (given == given_.end() || probes[i].field.type == FieldType::named_values) continue;
      for_each_value(*given->second, [&](const toml::node& value) {
        probes[i].field.store(setting(options_[i], value).value);
        asks = asks || asks_for_the_paper(request);
      });
    }
    return asks ? Method::age : Method::adapted;
  }

  static bool is_automatic(const Option& option, const toml::node& value) {
    return option.name == "method" && same_spelling(value.value_or(""), name(Method::automatic));
  }

  toml::table& filled_section(const Option& option) {
    if (option.section().empty()) return filled_;
    return *filled_.emplace<toml::table>(option.section()).first->second.as_table();
  }

  // Copies the key's value, or its default, to the filled-in study.
  void fill_in(const Option& option, Features default_features) {
    toml::table& table = filled_section(option);
    if (const auto given = given_.find(key_of(option)); given != given_.end()) {
      given->second->visit([&](const auto& value) { table.insert(option.name, value); });
      for_each_value(table.at(option.name), [&](toml::node& value) {
        if (is_automatic(option, value)) *value.as_string() = std::string(name(automatic_));
      });
      return;
    }
    const auto insert = [&]<class T>(const T& fallback) {
      if constexpr (std::is_same_v<T, Layers>) {
        toml::array widths;
        for (std::uint32_t l = 0; l < fallback.count(); ++l) widths.push_back(fallback.width(l));
        table.emplace<toml::table>(option.name, toml::table{{"widths", widths}})
            .first->second.as_table()
            ->is_inline(true);
      } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        table.insert(option.name, fallback);
      } else if (option.name == "features") {
        table.insert(option.name, name(default_features));
      } else if (option.field.type != FieldType::named_values && !is_text(option)) {
        blank(option, nullptr).refuse("this key is required");
      }
    };
    std::visit(insert, default_of(option));
  }

  [[nodiscard]] OptionValue default_of(const Option& option) const {
    if (option.name == "method") return std::string(name(automatic_));
    if (option.name == "lambda" && !has_adapted_) return default_lambda;
    return option.field.fallback();
  }

  // Puts any recorded default in place of today's, and notes which one the key got.
  void settle_default(const Option& option, const Defaults& recorded, Axes& axes) {
    const std::string key = key_of(option);
    const toml::node* const today = find(option);
    if (today == nullptr) return;
    axes.defaults[key] = toml_text(*today);
    const auto former = recorded.find(key);
    if (former == recorded.end() || former->second == axes.defaults[key]) return;
    axes.defaults[key] = axes.former_defaults[key] = former->second;
    const toml::table line = parse("value = " + former->second, "the run's default of " + key);
    line.at("value").visit(
        [&](const auto& value) { filled_section(option).insert_or_assign(option.name, value); });
  }

  // The file's own node if there is one, since a copy forgets its line.
  [[nodiscard]] const toml::node* find(const Option& option) const {
    const std::string key = key_of(option);
    return given_.contains(key) ? given_.at(key) : filled_.at_path(key).node();
  }

  // A file's name, or other text of the user's own.
  std::string text_of(const Setting& place, const toml::node& node) {
    std::string text = node.value_or("");
    if (text.empty() ||
        std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; }))
      place.refuse(fmt::format("must be text in quotes, on one line, not {}", shown(node)));
    // As a key in the results, it must not look like a formula to a spreadsheet.
    if (place.key != "truth.columns" && text.find_first_of("=+-@ ") == 0) text.insert(0, "./");
    names_files_ = true;
    return text;
  }

  static TextList widths_of(const Setting& place, const toml::node& node) {
    const toml::table* const table = node.as_table();
    if (table == nullptr || table->size() != 1 ||
        !same_spelling(table->cbegin()->first.str(), "widths") ||
        !table->cbegin()->second.is_array()) {
      place.refuse(
          "must be a table such as { widths = [16, 16] }, since a bare list would make an axis");
    }
    TextList widths;
    for (const toml::node& width : *table->cbegin()->second.as_array())
      widths.push_back(value_text(number_of(width)));
    return widths;
  }

  OptionValue value_of(const Option& option, const Setting& place, const toml::node& node) {
    const Field& field = option.field;
    std::string text = node.value_or("");
    if (is_automatic(option, node)) return std::string(name(automatic_));
    if (field.type == FieldType::widths) return widths_of(place, node);
    if (is_text(option) || field.names_file(text)) return text_of(place, node);
    if (node.is_string() && (!field.choices.empty() || field.means_unset(text))) return text;
    return number_of(node);
  }

  Setting setting(const Option& option, const toml::node& node) {
    Setting result = blank(option, &node);
    const OptionValue given = value_of(option, result, node);
    try {
      result.value = option.field.checked(option.name, given);
    } catch (const BadOption& error) {
      result.refuse(error.reason);
    }
    const OptionValue& kept = is_set(result.value) ? result.value : option.field.unset;
    result.text = value_text(is_text(option) ? given : kept);
    return result;
  }

  // Which parameters exist depends on the model, so their names are checked with the grid.
  [[nodiscard]] Setting parameter(const Option& option, std::string_view name,
                                  const toml::node& node) const {
    Setting result = blank(option, &node);
    result.key += fmt::format(".{:.60}", name);
    const double number = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                                            : node.value_or(not_a_number);
    if (!std::isfinite(number)) result.refuse("must be a finite number, not " + shown(node));
    result.value = number;
    result.text = value_text(number);
    return result;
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
  void add_parameter_axes(const Option& option, const toml::node& node,
                          std::vector<Axis>& axes) const {
    if (const toml::table* const table = node.as_table()) {
      for (const auto& [name, values] : *table) {
        axes.push_back(axis(values, [&](const toml::node& value) {
          return Choice{parameter(option, name.str(), value)};
        }));
      }
      return;
    }
    axes.push_back(axis(node, [&](const toml::node& element) {
      if (option.field.means_unset(element.value_or(""))) return Choice{};
      if (!element.is_table()) {
        const std::string word = value_text(option.field.unset);
        blank(option, &element)
            .refuse(fmt::format("must be {}a table such as {{ sd = 1 }}, not {}",
                                word.empty() ? "" : fmt::format("{:?} or ", word), shown(element)));
      }
      Choice choice;
      for (const auto& [name, value] : *element.as_table()) {
        choice.push_back(parameter(option, name.str(), value));
      }
      return choice;
    }));
  }

  UserRequest defaults_;
  std::vector<Option> options_ = options_of(defaults_, in::study);
  std::string file_name_;
  toml::table file_;
  std::map<std::string, const toml::node*> given_;  // By full name, in our spelling.
  toml::table filled_;
  bool names_files_ = false;
  Method automatic_ = Method::automatic;
  bool has_adapted_ = false;
};

}  // namespace

std::string key_of(const Option& option) { return full_name(option.section(), option.name); }

Axes read_axes(std::string_view text, const std::string& file_name, const RunOptions& overrides,
               Features default_features, const Defaults& recorded, const TextList& in_memory) {
  return AxesReader(text, file_name, in_memory).read(overrides, default_features, recorded);
}

}  // namespace advest

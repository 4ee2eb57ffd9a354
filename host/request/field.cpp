#include "host/request/field.hpp"

#include <fmt/ranges.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <ranges>

#include "host/base/bad_input.hpp"
#include "host/base/csv.hpp"
#include "host/model/loader.hpp"

namespace advest {
namespace {

// A list's items. Text is split at its commas.
TextList items_of(const OptionValue& given) {
  if (const auto* const words = std::get_if<TextList>(&given)) return *words;
  const std::string text = value_text(given);
  TextList items;
  for (const auto item : std::views::split(text, ',')) {
    if (!item.empty()) items.emplace_back(item.begin(), item.end());
  }
  return items;
}

// A kB is 1000 bytes and a KiB is 1024, in any letter case, and with or without the B.
std::int64_t checked_bytes(std::string_view option, const std::string& text) {
  double size = not_a_number;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), size).ptr;
  std::string unit;
  for (const unsigned char letter : std::string_view(end)) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  if (unit.ends_with('b')) unit.pop_back();
  if (const std::size_t prefix = std::string_view("kmgtpe").find(unit[0]); prefix != unit.npos) {
    size *= std::pow(unit.ends_with('i') ? 1024 : 1000, prefix + 1);
    unit.erase(0, unit.ends_with('i') ? 2 : 1);
  }
  if (size >= 0 && unit.empty()) return std::llround(std::fmin(size, 0x1p62));
  throw BadOption(option, "must be a size such as 512MiB or 2GiB, not " + text);
}

NamedValues checked_named_values(std::string_view option, const TextList& items) {
  NamedValues values;
  for (std::string item : items) {
    std::erase(item, ' ');
    const std::size_t sign = item.find('=');
    const Reading number = read_number(sign == std::string::npos ? "" : item.substr(sign + 1));
    if (!number.is_number())
      throw BadOption(option,
                      fmt::format("{:?} must be a name and a number, such as sd=0.5", item));
    values.emplace_back(item.substr(0, sign), number.value);
  }
  return values;
}

Layers checked_widths(std::string_view option, const TextList& items) {
  Layers layers{{}};
  for (std::size_t l = 0; l < items.size() && l < Layers::count_max; ++l)
    layers.widths[l] = parsed<std::uint32_t>(items[l]).value_or(0);
  if (!items.empty() && layers.count() == items.size() &&
      std::ranges::max(layers.widths) <= Layers::width_max) {
    return layers;
  }
  throw BadOption(option,
                  fmt::format("must have from 1 to {} widths, each a whole number from 1 to {}",
                              Layers::count_max, Layers::width_max));
}

Shard checked_shard(std::string_view option, const std::string& text) {
  const std::size_t slash = text.find('/');
  const auto index = parsed<std::uint32_t>(text.substr(0, slash));
  const auto count = parsed<std::uint32_t>(text.substr(slash + 1));
  if (index && count && *index < *count) return {*index, *count};
  throw BadOption(option, "must be I/N, with I from 0 to N - 1, not " + text);
}

}  // namespace

std::string value_text(const OptionValue& value) {
  const auto text = []<class T>(const T& held) -> std::string {
    if constexpr (std::is_same_v<T, Layers>) {
      return fmt::to_string(fmt::join(std::span(held.widths).first(held.count()), "x"));
    } else if constexpr (std::is_same_v<T, Shard>) {
      return fmt::format("{}/{}", held.index, held.count);
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      return fmt::to_string(held);
    } else {
      return std::is_same_v<T, TextList> ? "a list" : "a table";
    }
  };
  return is_set(value) ? std::visit(text, value) : "";
}

bool Field::names_file(std::string_view text) const {
  if (type == FieldType::model_or_file) return names_model_file(text);
  return type == FieldType::choice_or_header && names_header(text);
}

bool Field::means_unset(std::string_view text) const {
  const auto* const word = std::get_if<std::string>(&unset);
  return word != nullptr && same_spelling(text, *word) && std::ranges::count(choices, *word) == 0;
}

OptionValue Field::checked(std::string_view option, const OptionValue& given) const {
  std::string text = value_text(given);
  if (means_unset(text)) return {};
  switch (type) {
    case FieldType::flag:
      if (text == "true" || text == "false") return text == "true";
      throw BadOption(option, "must be true or false, not " + text);
    case FieldType::whole:
      if (const auto n = parsed<std::int64_t>(text).value_or(min - 1); n >= min && n <= max)
        return n;
      throw BadOption(option,
                      fmt::format("must be a whole number from {} to {}, not {}", min, max, text));
    case FieldType::positive:
      if (const double x = parsed<double>(text).value_or(0); x > 0 && x < infinity) return x;
      throw BadOption(option, "must be a finite number above 0, not " + text);
    case FieldType::bytes:
      return checked_bytes(option, text);
    case FieldType::choice_or_header:
    case FieldType::model_or_file:
      if (names_file(text)) return text;
      [[fallthrough]];
    case FieldType::choice:
      if (const auto index = find_spelling(text, choices)) return choices[*index];
      throw BadOption(option, not_one_of(text, choices));
    case FieldType::list:
      return items_of(given);
    case FieldType::named_values:
      if (std::holds_alternative<NamedValues>(given)) return given;
      return checked_named_values(option, items_of(given));
    case FieldType::widths:
      return std::holds_alternative<Layers>(given) ? given
                                                   : checked_widths(option, items_of(given));
    case FieldType::shard:
      return checked_shard(option, text);
    default:
      return std::holds_alternative<const Table*>(given) ? given : text;
  }
}

}  // namespace advest

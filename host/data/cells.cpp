#include "host/data/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

#include "host/base/csv.hpp"

namespace advest {
namespace {

bool is_ascii_digit(char letter) { return letter >= '0' && letter <= '9'; }

char in_lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool is_ascii_letter(char letter) {
  return in_lower_case(letter) >= 'a' && in_lower_case(letter) <= 'z';
}

bool is_any_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return same_but_for_case(cell, word); });
}

// These three remove what they match from the front of `text`.

std::size_t take_digits(std::string_view& text) {
  const auto count = std::ranges::find_if_not(text, is_ascii_digit) - text.begin();
  text.remove_prefix(count);
  return count;
}

bool take_any_of(std::string_view& text, std::initializer_list<std::string_view> marks) {
  // The first byte settles most marks, with no call.
  const auto* const found = std::ranges::find_if(marks, [&](std::string_view mark) {
    return text.starts_with(mark.front()) && text.starts_with(mark);
  });
  if (found != marks.end()) text.remove_prefix(found->size());
  return found != marks.end();
}

// A thousands separator and its three digits. `mark` is a point or a comma.
bool take_thousands(std::string_view& text, std::string_view mark) {
  std::string_view rest = text;
  if (!take_any_of(rest, {mark, " ", "'", "\u2019", "\u00a0", "\u202f", "\u2009"})) return false;
  if (take_digits(rest) != 3) return false;
  text = rest;
  return true;
}

std::string heading_key(std::string_view heading) {
  std::string key;
  for (std::size_t i = 0; i < heading.size(); ++i) {
    const char letter = heading[i];
    const bool is_minus = letter == '-' && i + 1 < heading.size() && is_ascii_digit(heading[i + 1]);
    if (is_minus || (letter != '-' && letter != '_' && letter != ' ')) key += in_lower_case(letter);
  }
  return key;
}

}  // namespace

bool same_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, in_lower_case, in_lower_case);
}

// A dash is left out, since accounts write it for zero.
bool is_missing(std::string_view cell, std::span<const std::string> further) {
  return is_any_of(cell, {"", "NA", "N/A", "#N/A", "<NA>", "NaN", "-NaN", "null", "None", "."}) ||
         std::ranges::find(further, cell) != further.end();
}

std::optional<double> read_logical(std::string_view cell) {
  if (same_but_for_case(cell, "true")) return 1;
  if (same_but_for_case(cell, "false")) return 0;
  return std::nullopt;
}

std::optional<double> read_grouped(std::string_view cell, char decimal_mark) {
  std::string_view rest = cell;
  take_any_of(rest, {"-", "+", "\u2212"});
  if (rest.starts_with('0')) return std::nullopt;
  if (const std::size_t count = take_digits(rest); count < 1 || count > 3) return std::nullopt;
  std::string plain(cell.substr(0, cell.size() - rest.size()));
  while (take_thousands(rest, decimal_mark == '.' ? "," : "."))
    plain += cell.substr(cell.size() - rest.size() - 3, 3);
  if (!rest.empty() && rest.front() != decimal_mark) return std::nullopt;
  const Reading reading = read_number(plain += rest);
  return reading.is_number() ? std::optional(reading.value) : std::nullopt;
}

bool resembles_number(std::string_view cell) {
  const std::string_view prefix(cell.begin(), std::ranges::find_if(cell, is_ascii_digit));
  std::string_view rest = cell.substr(prefix.size());
  if (rest.empty()) {
    take_any_of(cell, {"-", "+", "\u2212"});
    return is_any_of(cell, {"inf", "infinity", "\u221e", "true", "false"});
  }
  // Letters in front may be a currency, as in EUR 5 or US$5.
  const auto letters = std::ranges::count_if(prefix, is_ascii_letter);
  if (letters > 3 || (letters > 0 && prefix.find_first_of(" $") == std::string::npos)) return false;
  take_digits(rest);
  while (take_thousands(rest, ",")) continue;
  while (rest.starts_with('.') || rest.starts_with(',')) {
    const bool is_point = rest.front() == '.';
    rest.remove_prefix(1);
    if (take_digits(rest) < 3 && is_point && rest.starts_with('.')) return false;  // 31.12.2020
  }
  if (take_any_of(rest, {"e-", "e+", "e", "E-", "E+", "E", "D-", "D+"})) take_digits(rest);
  constexpr std::size_t unit_size_max = 12;
  return rest.size() <= unit_size_max && std::ranges::none_of(rest, is_ascii_digit);
}

bool same_heading(std::string_view a, std::string_view b) {
  return heading_key(a) == heading_key(b);
}

bool names_identifier(std::string_view heading) {
  const std::string_view last_word = heading.substr(heading.find_last_of(" _.") + 1);
  return is_any_of(last_word, {"id"}) ||
         is_any_of(heading, {"index", "row", "obs", "no", "no.", "#", "year", "date"});
}

std::string shown_cell(std::string_view cell) { return fmt::format("{:?}", cell.substr(0, 40)); }

}  // namespace advest

#include "host/base/spelling.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace advest {
namespace {

std::string bare(std::string_view name) {
  std::string result;
  for (const char letter : name) {
    if (letter != '-' && letter != '_' && letter != ' ') {
      result += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  return result;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::size_t> find_spelling(std::string_view typed, const TextList& known) {
  auto found = std::ranges::find(known, typed);  // A model may have both a and A.
  if (found == known.end()) found = std::ranges::find(known, bare(typed), bare);
  if (found == known.end()) return std::nullopt;
  return found - known.begin();
}

bool same_spelling(std::string_view a, std::string_view b) { return bare(a) == bare(b); }

std::string not_one_of(std::string_view typed, const TextList& known) {
  return fmt::format("must be one of {}, not {:?}{}", known, typed.substr(0, 60),
                     suggestion(typed, known));
}

std::string suggestion(std::string_view typed, const TextList& known) {
  const std::string word = bare(typed);
  std::string nearest;
  std::size_t least = word.empty() ? 0 : word.size() / 2 + 1;
  for (const std::string& each : known) {
    const std::string name = bare(each);
    const bool abbreviates = word.size() >= 3 && name.starts_with(word);
    const std::size_t distance = abbreviates && name != word ? 1 : edit_distance(word, name);
    if (distance < least) nearest = fmt::format("; did you mean {:?}?", each);
    least = std::min(least, distance);
  }
  return nearest;
}

}  // namespace advest

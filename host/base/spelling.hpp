// Matches what people type against the names that we know.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace advest {

using TextList = std::vector<std::string>;

// Of parameters, of models, or of anything else that has a name.
TextList names_of(const auto& items) {
  TextList found;
  for (const auto& item : items) found.emplace_back(item.name);
  return found;
}

// Ignores letter case, hyphens, underscores and spaces, so "f-GAN" is "fgan".
std::optional<std::size_t> find_spelling(std::string_view typed, const TextList& known);

bool same_spelling(std::string_view a, std::string_view b);

// Such as: must be one of ["mean", "sd"], not "maen"; did you mean "mean"?
std::string not_one_of(std::string_view typed, const TextList& known);

// Such as: ; did you mean "mean"? It is empty if no name is close by edit distance.
std::string suggestion(std::string_view typed, const TextList& known);

}  // namespace advest

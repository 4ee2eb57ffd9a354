// Matches what people type against the names that we know.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace advest {

// Ignores letter case, hyphens, underscores and spaces, so "f-GAN" is "fgan".
std::optional<std::size_t> find_spelling(std::string_view typed,
                                         std::span<const std::string_view> known);

bool same_spelling(std::string_view a, std::string_view b);

// Such as: must be one of ["a", "b"], not "c". `shown` is how what was typed is to appear.
std::string not_one_of(std::string_view shown, std::string_view typed,
                       std::span<const std::string_view> known);

// The closest by edit distance, unless none is close.
std::optional<std::size_t> nearest_spelling(std::string_view typed,
                                            std::span<const std::string_view> known);

}  // namespace advest

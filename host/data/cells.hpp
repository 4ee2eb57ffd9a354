// What the text of one cell or heading may mean.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace advest {

bool same_but_for_case(std::string_view a, std::string_view b);

// Empty, NA and the like, or one of the user's `further` spellings.
bool is_missing(std::string_view cell, std::span<const std::string> further = {});

// TRUE is 1 and FALSE is 0, in any letter case.
std::optional<double> read_logical(std::string_view cell);

// A number with thousands separators, such as 1,234.5 or 1 234,5, given its decimal mark.
std::optional<double> read_grouped(std::string_view cell, char decimal_mark);

// Whether a person would call it a number, as they would $5, (1.2), 3 kg, Inf or TRUE. A date or a
// code such as a12 is not one.
bool resembles_number(std::string_view cell);

// Ignores letter case, spaces, underscores and hyphens, but not a minus sign.
bool same_heading(std::string_view a, std::string_view b);

// Whether it is a heading such as id or year, whose column tells rows apart.
bool names_identifier(std::string_view heading);

// The start of a cell, in quotes, for a message.
std::string shown_cell(std::string_view cell);

}  // namespace advest

// The names that users know an enumeration's values by.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace advest {

// Each enumeration has an overload of `names`, which lists them in order.
template <std::size_t count>
using Names = std::array<std::string_view, count>;

template <class Enumeration>
constexpr std::string_view name(Enumeration value) {
  return names(value)[static_cast<std::size_t>(value)];
}

}  // namespace advest

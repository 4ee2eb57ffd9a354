// A mistake in what the user gave us. The command line exits with status 2.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace advest {

class BadInput : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit BadInput(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace advest

// Mistakes in what the user gave us. The command exits with status 2, and Python raises ValueError.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "host/base/current_context.hpp"

namespace advest {

class BadInput : public std::invalid_argument {
 public:
  template <class... Arguments>
  explicit BadInput(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::invalid_argument(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

// A mistake in one option. Its parts are kept, so that a study can point to the line of the key.
struct BadOption : BadInput {
  // `culprit` is the parameter whose value is wrong, in an option such as `start`.
  BadOption(std::string_view name, std::string why, std::string_view culprit = "")
      : BadInput("{}: {}{}{}", spelled(name), culprit, culprit.empty() ? "" : " ", why),
        option(name),
        parameter(culprit),
        reason(std::move(why)) {}

  std::string option;
  std::string parameter;
  std::string reason;
};

}  // namespace advest

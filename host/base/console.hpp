// Where a command's text goes, and how it is told to stop. Python gives each call its own.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace advest {

struct Console {
  std::function<void(std::string_view)> results;
  std::function<void(std::string_view)> messages;  // It must not throw.
  bool shows_progress = false;
  std::atomic<bool> stop = false;
};

// This thread's. It is standard output and standard error until `use_console` is called.
Console& console();
void use_console(Console* chosen);

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

inline void check_interrupt() {
  if (console().stop) throw Interrupted();
}

template <class... Arguments>
void tell(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  console().messages(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace advest

#include "host/base/console.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace advest {
namespace {

thread_local Console* chosen_console = nullptr;

bool write_to(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

void write_results(std::string_view text) {
  if (write_to(stdout, text)) return;
  throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

}  // namespace

Console& console() {
  // A terminal that has gone must not end a run, so messages may be lost.
  static Console standard{write_results, [](std::string_view text) { write_to(stderr, text); },
                          isatty(STDERR_FILENO) != 0};
  return chosen_console == nullptr ? standard : *chosen_console;
}

void use_console(Console* chosen) { chosen_console = chosen; }

}  // namespace advest

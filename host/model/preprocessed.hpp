// Reads a preprocessor's output, with its line markers.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace advest {

// All that the compiler goes on to read, less markers and blank lines. So it names no file.
std::string unmarked(std::string_view output);

// Every file that it entered, as the compiler names it.
std::set<std::string> entered_files(std::string_view output);

// The part that came from neither a system header nor one of advest's.
struct OwnCode {
  std::vector<std::string> files;  // As the compiler names them, in the order that it met them.
  std::string code;                // With no spaces, and no directives.

  // advest's headers are those whose names begin with `advest_folder`.
  static OwnCode of(std::string_view output, std::string_view advest_folder);

  // The T of the last static_assert(kind<T>). It is empty if there is none.
  [[nodiscard]] std::string asserted_type(std::string_view kind) const;
};

}  // namespace advest

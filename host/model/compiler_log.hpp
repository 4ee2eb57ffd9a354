// Turns a compiler's complaint into a message that leads with the user's line.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace advest {

// A user's header, and the link to its folder that the compiler reached it by.
struct LinkedHeader {
  std::string link;
  std::filesystem::path path;
};

// The first error, led by the user's line that is nearest to it, and then the start of the log.
[[noreturn]] void refuse_headers(std::string log, std::span<const LinkedHeader> headers);

}  // namespace advest

// `advest serve`, through which R and other languages call the library. See docs/serve.md.
#pragma once

#include <filesystem>

namespace advest {

// Answers requests from standard input until it ends. Arrays pass through files in `folder`.
void serve(const std::filesystem::path& folder);

}  // namespace advest

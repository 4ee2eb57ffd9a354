// How the library reports a call that it could not carry out.
#pragma once

#include <cstdint>

namespace advest {

enum class ErrorCode : std::uint8_t {
  none,
  invalid_argument,
  workspace_too_small,
  no_device,    // No usable GPU, or a build without CUDA.
  device,       // A CUDA call failed.
  interrupted,  // By the caller. The results are of no use.
};

// True if there was an error. A fit that fails is no error: it has a Status.
struct [[nodiscard]] Error {
  ErrorCode code = ErrorCode::none;
  const char* message = "";  // Lives as long as the program, as does `option`.
  // The option at fault, such as "lambda". It is empty for a mistake that only a program can make.
  const char* option = "";

  explicit operator bool() const { return code != ErrorCode::none; }
};

}  // namespace advest

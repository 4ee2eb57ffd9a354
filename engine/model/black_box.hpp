// A simulator that is dear to call, such as a function in Python. It is handed a whole sample at a
// time, at every value of theta that a round needs, and gives no derivatives.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../math/random.hpp"

namespace advest {

struct BlackBoxCall {
  const double* theta;
  double* outcomes;     // One column after another.
  bool failed = false;  // The simulator sets this, and a solver then shortens its step.
};

// What those calls share. Each array holds one column after another, with a value for every point.
// In a series, point t * paths + i is period t of path i, and the periods begin with the burn-in.
struct CallInputs {
  std::size_t points;
  std::uint32_t paths;  // 0 unless the model is a series.
  const double* latents;
  const double* covariates;
  std::uint64_t seed;  // For a model that declares no latents, and so draws its own numbers.
};

// For one part of a sample.
ADVEST_HD inline std::uint64_t seed_from(const Stream& stream, std::uint32_t part) {
  const auto words = random_words(stream, 0, part, 0U, ScalarMultiply{});
  return std::uint64_t{words[0]} << 32 | words[1];
}

// Threads call it at once. To end a fit, it sets the flag that stops the back end.
struct BlackBox {
  void* context = nullptr;
  void (*simulate)(void* context, const CallInputs&, BlackBoxCall* calls,
                   std::uint32_t count) = nullptr;
};

}  // namespace advest

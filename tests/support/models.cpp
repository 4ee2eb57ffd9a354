#include "tests/support/models.hpp"

#include <advest/compile.hpp>

#include "examples/models/location_20.hpp"

namespace advest::testing {

const ModelInfo& pair_model() { return compile_model<Pair>(); }
const ModelInfo& tangle_model() { return compile_model<Tangle>(); }
const ModelInfo& ladder_model() { return compile_model<Ladder>(); }
const ModelInfo& duration_model() { return compile_model<Duration>(); }
const ModelInfo& location_20_model() { return compile_model<Location20>(); }
const ModelInfo& curved_model(std::size_t outcomes) {
  return std::array{compile_model<Curved<1>>, compile_model<Curved<2>>, compile_model<Curved<3>>}
      .at(outcomes - 1)();
}

}  // namespace advest::testing

// Any bytes are a study or a BadInput, and a study's filled-in text reads back as the same study.
#include <cstdint>
#include <cstdlib>

#include "host/study/grid.hpp"

namespace advest {
namespace {

// Every header has this outline, so that nothing is compiled.
std::optional<ModelOutline> any_header(const std::filesystem::path&, const std::string&,
                                       const std::string&) {
  return ModelOutline{"mine", "a + b x + s z", {"a", "b", "s"}, 1, 1, 3, Density::normalised};
}

void read_study(const std::string& text) {
  StudyGrid grid;
  try {
    grid = read_grid({"study.toml", text}, {}, any_header);
  } catch (const BadInput&) {
    return;
  }
  const StudyGrid again = read_grid({"study.toml", grid.text}, {}, any_header);
  if (again.identity != grid.identity || again.replications != grid.replications ||
      !std::ranges::equal(again.cells, grid.cells, {}, &GridCell::keys, &GridCell::keys))
    std::abort();
}

}  // namespace
}  // namespace advest

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  advest::read_study({bytes, bytes + size});
  return 0;
}

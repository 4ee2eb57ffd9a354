#include "engine/math/arena.hpp"

#include <vector>

#include "tests/support/checks.hpp"

namespace advest {
namespace {

struct Buffers {
  std::span<char> letters;
  std::span<double> numbers;

  static Buffers carve(Arena& arena, std::size_t size) {
    return {arena.take<char>(size), arena.take<double>(size)};
  }
};

TEST_CASE("the quoted size holds aligned, separate buffers at any address") {
  for (const std::size_t size : {1U, 255U, 256U, 1000U}) {
    const std::size_t needed = bytes_needed<Buffers>(size);
    std::vector<std::byte> storage(needed + Arena::alignment);
    for (std::size_t offset = 0; offset < Arena::alignment; ++offset) {
      const auto memory = std::span(storage).subspan(offset, needed);
      Arena arena(memory);
      const Buffers buffers = Buffers::carve(arena, size);
      const auto address = [](const void* pointer) {
        return reinterpret_cast<std::uintptr_t>(pointer);
      };
      CHECK(address(buffers.letters.data()) >= address(memory.data()));
      CHECK(address(buffers.numbers.data()) >= address(buffers.letters.data()) + size);
      CHECK(address(buffers.numbers.data()) % Arena::alignment == 0);
      CHECK(address(buffers.numbers.data() + size) <= address(memory.data()) + needed);
    }
  }
}

}  // namespace
}  // namespace advest

// Carves typed buffers out of one block of host or device memory, which it never touches.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <span>

namespace advest {

class Arena {
 public:
  static constexpr std::size_t alignment = 256;  // Suits SIMD packs and device transactions.

  explicit Arena(std::span<std::byte> memory)
      : memory_(memory), next_(-reinterpret_cast<std::uintptr_t>(memory.data()) % alignment) {}

  // Hands out empty buffers and adds up their sizes, allowing for the worst alignment.
  static Arena counting() {
    Arena arena({});
    arena.counting_ = true;
    arena.next_ = alignment - 1;
    return arena;
  }

  template <class T>
  std::span<T> take(std::size_t count) {
    if (count == 0) return {};
    assert((counting_ || has_room(count * sizeof(T))) && "a counting arena sizes the memory first");
    const std::size_t begin = next_;
    used_ = begin + count * sizeof(T);
    next_ += (count * sizeof(T) + alignment - 1) / alignment * alignment;
    if (counting_) return {};
    return {reinterpret_cast<T*>(memory_.data() + begin), count};
  }

  [[nodiscard]] bool has_room(std::size_t bytes) const { return next_ + bytes <= memory_.size(); }
  [[nodiscard]] std::size_t bytes_used() const { return used_; }

 private:
  std::span<std::byte> memory_;
  std::size_t next_;
  std::size_t used_ = 0;
  bool counting_ = false;
};

// What `Buffers::carve(arena, sizes...)` takes, so a quoted size cannot drift from the real one.
template <class Buffers, class... Sizes>
[[nodiscard]] std::size_t bytes_needed(const Sizes&... sizes) {
  Arena tally = Arena::counting();
  Buffers::carve(tally, sizes...);
  return tally.bytes_used();
}

}  // namespace advest

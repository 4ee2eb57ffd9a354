// Carves typed buffers out of one block of host or device memory.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>

#include "portability.hpp"

namespace advest {

class Arena {
 public:
  static constexpr std::size_t alignment = 256;  // Suits SIMD packs and device transactions.

  // Each buffer begins at a multiple of `unit` bytes, which is a power of two.
  ADVEST_HD explicit Arena(std::span<std::byte> memory, std::size_t unit = alignment)
      : memory_(memory),
        mask_(unit - 1),
        next_(-reinterpret_cast<std::uintptr_t>(memory.data()) & mask_) {}

  // Hands out empty buffers and adds up their sizes, allowing for the worst alignment.
  static Arena counting(std::size_t unit = alignment) {
    Arena arena({}, unit);
    arena.counting_ = true;
    arena.next_ = unit - 1;
    return arena;
  }

  // The memory is not touched, so the host may carve a device's.
  template <class T>
  ADVEST_HD std::span<T> take(std::size_t count) {
    if (count == 0) return {};
    assert((counting_ || has_room(count * sizeof(T))) && "a counting arena sizes the memory first");
    const std::size_t begin = next_;
    used_ = begin + count * sizeof(T);
    next_ += (count * sizeof(T) + mask_) & ~mask_;
    if (counting_) return {};
    return {reinterpret_cast<T*>(memory_.data() + begin), count};
  }

  // Value-initialised. Null when counting.
  template <class T>
  ADVEST_OUTLINE T* make(std::size_t count) {
    const std::span<T> values = take<T>(count);
    ADVEST_ROLLED
    for (T& value : values) new (&value) T();
    return values.data();
  }

  [[nodiscard]] ADVEST_HD bool has_room(std::size_t bytes) const {
    return next_ + bytes <= memory_.size();
  }
  [[nodiscard]] std::size_t bytes_used() const { return used_; }

 private:
  std::span<std::byte> memory_;
  std::size_t mask_;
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

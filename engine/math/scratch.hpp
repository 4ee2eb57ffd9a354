// Sizes that are known either at compile time or at run time, and memory for the second kind.
#pragma once

#include <cstddef>
#include <new>

#include "portability.hpp"

namespace advest {

// Hands out one fit's memory in order. Without any, it only counts.
class Scratch {
 public:
  Scratch() = default;
  ADVEST_HD Scratch(std::byte* memory, std::size_t size) : memory_(memory), size_(size) {}

  // Value-initialised. Null when counting.
  template <class T>
  ADVEST_HD T* take(std::size_t count) {
    static_assert(alignof(T) <= alignof(double));
    const std::size_t begin = used_;
    used_ += (count * sizeof(T) + sizeof(double) - 1) / sizeof(double) * sizeof(double);
    if (memory_ == nullptr) return nullptr;
    if (used_ > size_) halt();
    T* const values = reinterpret_cast<T*>(memory_ + begin);
    for (std::size_t i = 0; i < count; ++i) new (values + i) T();
    return values;
  }

  [[nodiscard]] ADVEST_HD std::size_t used() const { return used_; }
  // Takes back all that was handed out since used() had this value.
  ADVEST_HD void rewind(std::size_t used) { used_ = used; }

 private:
  std::byte* memory_ = nullptr;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
};

inline constexpr std::size_t dynamic = ~std::size_t{0};

template <std::size_t count>
struct Size {
  constexpr operator std::size_t() const { return count; }
};

// Matrices of this size take their entries from `scratch`.
template <>
struct Size<dynamic> {
  std::size_t count;
  Scratch* scratch;

  constexpr operator std::size_t() const { return count; }
};

// A fixed size stays as it is.
template <std::size_t a>
ADVEST_HD Size<a> resized(Size<a> size, [[maybe_unused]] std::size_t count) {
  if constexpr (a == dynamic) size.count = count;
  return size;
}

template <std::size_t a, std::size_t b>
ADVEST_HD auto joined([[maybe_unused]] Size<a> first, [[maybe_unused]] Size<b> second) {
  if constexpr (a == dynamic) {
    return Size<dynamic>{first.count + second, first.scratch};
  } else {
    return Size<a + b>{};
  }
}

}  // namespace advest

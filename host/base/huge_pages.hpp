// With small pages, faulting memory in takes up to a third of a fit's time. These are only hints.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <span>

namespace advest {

inline void ask_for_huge_pages(std::span<std::byte> memory) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  void* begin = memory.data();
  std::size_t size = memory.size();
  if (std::align(huge_page, huge_page, begin, size) == nullptr) return;
  static_cast<void>(madvise(begin, size, MADV_HUGEPAGE));
}

// For a process of our own, whose heap may then keep `size` freed bytes. glibc maps the first such
// block apart, but takes the second from its heap, and keeps that for the allocations that follow.
inline void begin_heap_in_huge_pages(std::size_t size) {
  for (int block = 0; block < 2; ++block)
    ask_for_huge_pages({std::make_unique_for_overwrite<std::byte[]>(size).get(), size});
}

}  // namespace advest

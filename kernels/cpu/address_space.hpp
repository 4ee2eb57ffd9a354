// What is left under `ulimit -v` and `ulimit -d`, which count memory whether or not it is touched.
#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <optional>
#include <utility>

namespace advest::cpu {

// In bytes. It is empty if neither is limited.
inline std::optional<std::size_t> spare_address_space() {
  std::optional<std::size_t> spare;
  // Each limit, with the place in statm of the pages that count against it.
  for (const auto& [resource, place] : {std::pair{RLIMIT_AS, 0}, {RLIMIT_DATA, 5}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    std::ifstream usage("/proc/self/statm");
    std::size_t pages = 0;
    for (int i = 0; i <= place; ++i) usage >> pages;
    const std::size_t allowed = limit.rlim_cur;
    const std::size_t used = std::min(pages * static_cast<std::size_t>(getpagesize()), allowed);
    spare = std::min(spare.value_or(allowed), allowed - used);
  }
  return spare;
}

}  // namespace advest::cpu

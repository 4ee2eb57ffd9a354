// Tells from the environment whether a parallel launcher started this process among others.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace advest {

struct Launch {
  std::string_view launcher;
  std::string_view rank_variable;
  std::size_t rank;
  std::optional<std::size_t> size;  // Over 1, if the launcher states it.
  bool suits_open_mpi;
};

// Empty if there is no launcher, or if it started this process alone.
std::optional<Launch> find_launch();

}  // namespace advest

// The order of a program's steps, and the scratch rows that they take turns in.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/model/graph_steps.hpp"

namespace advest::traced {

struct Schedule {
  std::vector<std::uint32_t> order;  // Of the steps.
  std::vector<std::uint32_t> rows;   // By step. One that makes a root has none.
  std::uint32_t row_count = 0;
};

// Finishing one root at a time keeps a long formula's every value alive, and carrying all the
// derivatives along keeps one for each parameter. This takes whichever needs fewer rows.
Schedule schedule_steps(const Graph& graph, std::span<const GraphStep> steps,
                        std::span<const NodeId> roots);

}  // namespace advest::traced

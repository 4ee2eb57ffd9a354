// Writes the instructions that fill some of a block's rows from a graph's nodes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/model/bytecode.hpp"
#include "host/model/graph.hpp"

namespace advest::traced {

struct GraphOutput {
  NodeId node;
  Operand place;
};

// What a Program points to.
struct StoredProgram {
  std::uint32_t parameter_count = 0;
  std::vector<double> constants{};
  std::vector<Instruction> hoisted{};
  std::vector<Instruction> instructions{};
  std::vector<Term> terms{};
  std::uint32_t row_count = 0;

  [[nodiscard]] Program view() const {
    return {parameter_count, constants, hoisted, instructions, terms, row_count};
  }
};

// Throws GraphTooLarge if it would be beyond a Program's limits.
StoredProgram write_program(Graph& graph, std::span<const GraphOutput> outputs,
                            std::span<const NodeId> outcomes, std::uint32_t parameter_count);

}  // namespace advest::traced

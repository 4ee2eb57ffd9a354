// A graph's programs: for its outcomes, and for their first and second derivatives.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "host/model/graph_program.hpp"

namespace advest::traced {

class CompiledGraph {
 public:
  // The most nodes that each order of derivatives may add. These also bound the time to load.
  static constexpr std::size_t slope_node_count_max = 1'000'000;
  static constexpr std::size_t curvature_node_count_max = 250'000;

  // Derivatives up to `order` are compiled, as far as the limits allow. Throws GraphTooLarge only
  // if the outcomes themselves are beyond them.
  CompiledGraph(Graph graph, const std::vector<NodeId>& outcomes, std::uint32_t parameter_count,
                int order);
  CompiledGraph(const CompiledGraph&) = delete;
  CompiledGraph& operator=(const CompiledGraph&) = delete;

  [[nodiscard]] const Bytecode& bytecode() const { return bytecode_; }
  // False if every second derivative is zero by construction.
  [[nodiscard]] bool curved() const { return curved_; }

 private:
  std::array<StoredProgram, Bytecode::kind_count> programs_;
  Bytecode bytecode_;
  bool curved_ = true;
};

}  // namespace advest::traced

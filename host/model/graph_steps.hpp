// Turns the nodes that vary from point to point into steps, each of which fills one row.
#pragma once

#include <span>
#include <vector>

#include "host/model/graph.hpp"

namespace advest::traced {

// A scalar, times up to two nodes that vary.
struct StepTerm {
  NodeId coefficient = Graph::one;
  std::uint32_t factor_count = 0;
  std::array<NodeId, 2> factors{};
};

// As an Instruction, but with nodes for operands.
struct GraphStep {
  NodeId node;
  Operation operation;
  std::array<NodeId, 3> operands{};
  std::vector<StepTerm> terms{};
  // At both ends of a root-finder's loop, the rows from outside that it reads. So they are ready
  // before its first pass, and are kept until its last.
  std::vector<NodeId> held{};

  // Its operands and factors that vary, and then the rows that it holds.
  [[nodiscard]] std::vector<NodeId> rows(const Graph& graph) const;
};

// The steps that the roots need, by increasing node, with additions and products fused into sums of
// products. A sum keeps its order, and the outcomes get the same bits whatever else is a root.
std::vector<GraphStep> fuse_steps(Graph& graph, std::span<const NodeId> roots,
                                  std::span<const NodeId> outcomes);

// A step that only repeats a node's value.
GraphStep copy_step(Graph& graph, NodeId id);

}  // namespace advest::traced

// A graph's derivatives, as further nodes of it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/model/graph.hpp"

namespace advest::traced {

// Each root's derivative in one parameter, by a forward sweep. It is Graph::zero if it is zero by
// construction. Nothing of a branch that is not taken comes through, not even a NaN.
std::vector<NodeId> differentiate(Graph& graph, std::span<const NodeId> roots,
                                  std::uint32_t parameter);

// The product of two nodes, with their scalar factors gathered so that those can be hoisted.
// It is zero if either is.
NodeId gathered_product(Graph& graph, NodeId a, NodeId b);

}  // namespace advest::traced

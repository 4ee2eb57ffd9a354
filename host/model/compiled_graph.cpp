#include "host/model/compiled_graph.hpp"

#include <algorithm>

#include "engine/model/simulator.hpp"
#include "host/model/graph_derivatives.hpp"

namespace advest::traced {
namespace {

// Nodes by outcome, and then by parameter or by place in a triangle, as a Block's rows are.
using NodeRows = std::vector<NodeId>;

NodeRows find_slopes(Graph& graph, const NodeRows& outcomes, std::uint32_t p) {
  NodeRows slopes(outcomes.size() * p);
  for (std::uint32_t j = 0; j < p; ++j) {
    const NodeRows found = differentiate(graph, outcomes, j);
    for (std::size_t c = 0; c < outcomes.size(); ++c) slopes[c * p + j] = found[c];
  }
  return slopes;
}

// Forward over forward. A reverse sweep would let a NaN out of a branch that is not taken.
NodeRows find_curvature(Graph& graph, const NodeRows& slopes, std::uint32_t p) {
  const std::size_t d = slopes.size() / p;
  NodeRows curvature(d * triangle(p));
  for (std::uint32_t l = 0; l < p; ++l) {
    NodeRows wanted;
    for (std::size_t c = 0; c < d; ++c)
      wanted.insert(wanted.end(), &slopes[c * p], &slopes[c * p] + l + 1);
    const NodeRows found = differentiate(graph, wanted, l);
    for (std::size_t c = 0; c < d; ++c)
      std::copy_n(&found[c * (l + 1)], l + 1, &curvature[c * triangle(p) + triangle(l)]);
  }
  return curvature;
}

NodeRows weigh_curvature(Graph& graph, const NodeRows& outcomes, const NodeRows& curvature) {
  NodeRows sums(curvature.size() / outcomes.size(), Graph::zero);
  for (std::uint32_t c = 0; c < outcomes.size(); ++c) {
    graph.work_for(outcomes[c]);
    const NodeId weight = graph.input(NodeKind::outcome_weight, c);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const NodeId term = gathered_product(graph, weight, curvature[c * sums.size() + i]);
      sums[i] = graph.apply(Operation::add, sums[i], term);
    }
  }
  return sums;
}

}  // namespace

CompiledGraph::CompiledGraph(Graph graph, const std::vector<NodeId>& outcomes,
                             std::uint32_t parameter_count, int order) {
  // Each program also fills the rows of those before it.
  std::vector<GraphOutput> outputs;
  const auto add_program = [&](Bytecode::Kind kind, Bank bank, const NodeRows& nodes) {
    for (std::uint32_t row = 0; row < nodes.size(); ++row)
      outputs.push_back({nodes[row], {bank, row}});
    programs_[kind] = write_program(graph, outputs, outcomes, parameter_count);
    bytecode_.programs[kind] = programs_[kind].view();
  };
  add_program(Bytecode::values, Bank::outcomes, outcomes);
  if (order == 0) return;
  try {
    graph.allow(slope_node_count_max);
    const NodeRows slopes = find_slopes(graph, outcomes, parameter_count);
    add_program(Bytecode::slopes, Bank::slopes, slopes);
    bytecode_.order_max = 1;

    graph.allow(curvature_node_count_max);
    const NodeRows curvature = find_curvature(graph, slopes, parameter_count);
    curved_ = std::ranges::any_of(curvature, [](NodeId id) { return id != Graph::zero; });
    add_program(Bytecode::curvature, Bank::curvature, curvature);
    outputs.clear();
    add_program(Bytecode::weighted_curvature, Bank::curvature,
                weigh_curvature(graph, outcomes, curvature));
    bytecode_.order_max = 2;
  } catch (const GraphTooLarge&) {
    return;  // Only a method that needs these derivatives refuses the model.
  }
}

}  // namespace advest::traced

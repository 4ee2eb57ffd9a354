#include "host/model/graph_steps.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace advest::traced {
namespace {

// Adding this changes nothing, not even the sign of a zero.
NodeId empty_sum(Graph& graph) { return graph.constant(-0.0); }

class Fuser {
 public:
  Fuser(Graph& graph, std::span<const NodeId> roots, std::span<const NodeId> outcomes)
      : graph_(graph), uses_(graph.count_uses(roots)), value_uses_(graph.count_uses(outcomes)) {}

  GraphStep step_of(NodeId id) {
    const Node node = graph_[id];
    if (node.is(Operation::add)) return sum_of(id);
    if (!node.is(Operation::multiply)) return {id, node.operation, node.operands};
    return {id, Operation::add, {empty_sum(graph_)}, {term_of(id, id)}};
  }

 private:
  // Every row of a sum must be ready at once, so a long one is cut into parts.
  static constexpr std::size_t term_count_max = 16;

  [[nodiscard]] bool is_row(NodeId id, Operation operation) const {
    return graph_.varies(id) && graph_[id].is(operation);
  }

  // ((a + b) + c) + d, read from d back to a.
  GraphStep sum_of(NodeId id) {
    GraphStep step{id, Operation::add, {empty_sum(graph_)}};
    const auto rank = [&](NodeId each) {
      return !is_row(each, Operation::add) ? 0 : uses_[each] > 1 ? 1 : 2;
    };
    for (NodeId sum = id;;) {
      auto [first, last, unused] = graph_[sum].operands;
      if (rank(last) > rank(first)) std::swap(first, last);
      step.terms.push_back(term_of(last, sum));
      if (rank(first) == 2 && step.terms.size() + 1 < term_count_max) {
        sum = first;
        continue;
      }
      if (graph_.varies(first)) {
        step.terms.push_back(term_of(first, sum));
      } else {
        step.operands[0] = first;
      }
      std::ranges::reverse(step.terms);
      return step;
    }
  }

  // `owner` is the sum that has it as an operand, or the node itself if it is a step's only term.
  StepTerm term_of(NodeId id, NodeId owner) {
    if (!graph_.varies(id)) return {id};
    if (!is_row(id, Operation::multiply) || graph_[id].operands[0] != Graph::minus_one)
      return unsigned_term_of(id, owner);
    const NodeId negated = graph_[id].operands[1];
    StepTerm term = may_skip_rounding(id, owner) ? unsigned_term_of(negated, owner)
                                                 : StepTerm{Graph::one, 1, {negated}};
    term.coefficient = graph_.apply(Operation::negative, term.coefficient);
    return term;
  }

  StepTerm unsigned_term_of(NodeId id, NodeId owner) {
    const auto is_private_pair = [&](NodeId each) {
      return is_row(each, Operation::multiply) && graph_.varies(graph_[each].operands[0]) &&
             (each == owner || uses_[each] == 1);
    };
    const auto [a, b, unused] = graph_[id].operands;
    if (is_private_pair(id)) return {Graph::one, 2, {a, b}};
    if (!is_row(id, Operation::multiply) || graph_.varies(a) || !may_skip_rounding(id, owner))
      return {Graph::one, 1, {id}};
    if (is_private_pair(b) && (id == owner || uses_[id] == 1))
      return {a, 2, {graph_[b].operands[0], graph_[b].operands[1]}};
    return {a, 1, {b}};
  }

  // A fused multiply-add does not round its product. If the outcomes also use that product
  // elsewhere, then maximum(t, c) - t would not be exactly 0.
  [[nodiscard]] bool may_skip_rounding(NodeId product, NodeId owner) const {
    return product == owner || value_uses_[owner] == 0 || value_uses_[product] == 1;
  }

  Graph& graph_;
  std::vector<std::uint32_t> uses_;
  std::vector<std::uint32_t> value_uses_;
};

void hold_rows_for_loops(const Graph& graph, std::span<GraphStep> steps) {
  std::unordered_map<NodeId, std::vector<NodeId>> held;  // By trial point.
  for (const GraphStep& step : steps) {
    const NodeId trial =
        step.operation == Operation::root ? step.operands[0] : graph[step.node].argument;
    if (trial == Graph::zero || trial == step.node) continue;
    for (const NodeId row : step.rows(graph)) {
      if (graph[row].argument == Graph::zero) held[trial].push_back(row);
    }
  }
  for (GraphStep& step : steps) {
    if (step.operation == Operation::trial) step.held = held[step.node];
    if (step.operation == Operation::root) step.held = held[step.operands[0]];
  }
}

}  // namespace

std::vector<NodeId> GraphStep::rows(const Graph& graph) const {
  std::vector<NodeId> found;
  for (const NodeId operand : operands) {
    if (graph.varies(operand)) found.push_back(operand);
  }
  for (const StepTerm& term : terms)
    found.insert(found.end(), term.factors.begin(), term.factors.begin() + term.factor_count);
  found.insert(found.end(), held.begin(), held.end());
  return found;
}

std::vector<GraphStep> fuse_steps(Graph& graph, std::span<const NodeId> roots,
                                  std::span<const NodeId> outcomes) {
  Fuser fuser(graph, roots, outcomes);
  std::vector<bool> needed(graph.size());
  for (const NodeId root : roots) needed[root] = true;
  std::vector<GraphStep> steps;
  for (auto id = static_cast<NodeId>(needed.size()); id-- > 0;) {
    if (!needed[id] || !graph.varies(id) || graph[id].kind != NodeKind::operation) continue;
    steps.push_back(fuser.step_of(id));
    for (const NodeId row : steps.back().rows(graph)) needed[row] = true;
  }
  std::ranges::reverse(steps);
  hold_rows_for_loops(graph, steps);
  return steps;
}

GraphStep copy_step(Graph& graph, NodeId id) {
  if (!graph.varies(id)) return {id, Operation::add, {id}};
  return {id, Operation::add, {empty_sum(graph)}, {{Graph::one, 1, {id}}}};
}

}  // namespace advest::traced

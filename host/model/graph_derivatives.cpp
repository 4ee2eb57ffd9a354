#include "host/model/graph_derivatives.hpp"

#include <algorithm>
#include <numbers>
#include <unordered_map>
#include <utility>

#include "engine/model/quantile_term.hpp"

namespace advest::traced {
namespace {

// The chain rule, for one node at a time.
class ChainRule {
 public:
  explicit ChainRule(Graph& graph) : graph_(graph) {}

  // Of the node y, given those of its operands.
  NodeId tangent(NodeId y, const std::array<NodeId, 3>& tangents) {
    const Node node = graph_[y];
    const auto [a, b, c] = node.operands;
    const auto [da, db, dc] = tangents;
    switch (node.operation) {
      case Operation::add:
        return plus(da, db);
      case Operation::multiply: {
        const NodeId first = times(da, b);
        return a == b ? times(graph_.constant(2), first) : plus(first, times(a, db));
      }
      case Operation::divide: {  // (da - y db) / b
        const NodeId change = plus(da, times(Graph::minus_one, times(y, db)));
        return times(change, reciprocal(b));
      }
      case Operation::power_from_log: {  // y (b dc + c db), where c = ln |a|.
        const NodeId through_base = times(b, dc);
        return times(y, plus(through_base, times(c, db)));
      }
      case Operation::maximum:
        return where(graph_.apply(Operation::less, b, a), da, db);
      case Operation::minimum:
        return where(graph_.apply(Operation::less, a, b), da, db);
      case Operation::where:
        return where(a, db, dc);
      case Operation::stdtrit:
      case Operation::gammaincinv:
        return through_quantile(node, y, da, db);
      case Operation::stdtrit_p:
      case Operation::stdtrit_a:
      case Operation::gammaincinv_p:
      case Operation::gammaincinv_a:
        return through_quantile(node, c, da, db);
      case Operation::trial:
        return Graph::zero;
      case Operation::root: {  // -df / f', with both taken at the root.
        if (db == Graph::zero) return Graph::zero;
        const NodeId run = reciprocal(graph_.substitute(slope_in_argument(b), y));
        return scaled(-1, times(graph_.substitute(db, y), run));
      }
      default:
        return times(slope(node.operation, a, y), da);
    }
  }

 private:
  NodeId through_quantile(const Node& node, NodeId quantile, NodeId d_shape, NodeId d_p) {
    const auto term = [&](bool in_shape) {
      return graph_.apply(QuantileTerm(node.operation).derivative(in_shape), node.operands[0],
                          node.operands[1], quantile);
    };
    const NodeId through_shape = times(term(true), d_shape);
    return plus(through_shape, times(term(false), d_p));
  }

  NodeId slope_in_argument(NodeId f) {
    std::unordered_map<NodeId, NodeId> slopes;  // Any other node's is Graph::zero.
    for (const NodeId id : graph_.body_of(f)) {
      const auto [a, b, c] = graph_[id].operands;
      slopes[id] =
          id == graph_[id].argument ? Graph::one : tangent(id, {slopes[a], slopes[b], slopes[c]});
    }
    return slopes[f];
  }

  // dy/da, for y = operation(a).
  NodeId slope(Operation operation, NodeId a, NodeId y) {
    using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
    switch (operation) {
      case Operation::abs:
        return where(graph_.apply(Operation::less, a, Graph::zero), Graph::minus_one, Graph::one);
      // At 0 these two are taken as flat, which they are in sqrt(maximum(a, 0)).
      case Operation::sqrt:
        return scaled(0.5, where(a, reciprocal(y), Graph::zero));
      case Operation::log_magnitude:
        return where(a, reciprocal(a), Graph::zero);
      case Operation::exp:
        return y;
      case Operation::expm1:
        return graph_.apply(Operation::exp, a);
      case Operation::log:
        return reciprocal(a);
      case Operation::log1p:
        return reciprocal(plus(Graph::one, a));
      case Operation::sin:
        return graph_.apply(Operation::cos, a);
      case Operation::cos:
        return scaled(-1, graph_.apply(Operation::sin, a));
      case Operation::tanh:
        return plus(Graph::one, scaled(-1, times(y, y)));
      case Operation::arctan:
        return reciprocal(plus(Graph::one, times(a, a)));
      case Operation::erf:
        return scaled(2 * inv_sqrtpi, exp_of_square(-1, a));
      case Operation::erfc:
        return scaled(-2 * inv_sqrtpi, exp_of_square(-1, a));
      case Operation::ndtr:
        return scaled(inv_sqrtpi / sqrt2, exp_of_square(-0.5, a));
      case Operation::ndtri:
        return scaled(sqrt2 / inv_sqrtpi, exp_of_square(0.5, y));
      case Operation::expit:
        return times(y, plus(Graph::one, scaled(-1, y)));
      default:  // Steps and comparisons.
        return Graph::zero;
    }
  }

  NodeId plus(NodeId a, NodeId b) { return graph_.apply(Operation::add, a, b); }
  NodeId times(NodeId a, NodeId b) { return gathered_product(graph_, a, b); }
  NodeId scaled(double factor, NodeId a) { return times(graph_.constant(factor), a); }
  NodeId reciprocal(NodeId a) { return graph_.apply(Operation::divide, Graph::one, a); }
  NodeId where(NodeId a, NodeId b, NodeId c) { return graph_.apply(Operation::where, a, b, c); }
  NodeId exp_of_square(double factor, NodeId a) {
    return graph_.apply(Operation::exp, scaled(factor, times(a, a)));
  }

  Graph& graph_;
};

// A node as a scalar times the rest.
std::pair<NodeId, NodeId> split_scalar(const Graph& graph, NodeId id) {
  const Node node = graph[id];
  if (!node.varies) return {id, Graph::one};
  if (node.is(Operation::multiply) && !graph.varies(node.operands[0]))
    return {node.operands[0], node.operands[1]};
  return {Graph::one, id};
}

}  // namespace

NodeId gathered_product(Graph& graph, NodeId a, NodeId b) {
  if (a == Graph::zero || b == Graph::zero) return Graph::zero;
  const auto [scalar_a, rest_a] = split_scalar(graph, a);
  const auto [scalar_b, rest_b] = split_scalar(graph, b);
  const NodeId scalar = graph.apply(Operation::multiply, scalar_a, scalar_b);
  if (scalar == Graph::zero) return Graph::zero;
  return graph.apply(Operation::multiply, scalar, graph.apply(Operation::multiply, rest_a, rest_b));
}

std::vector<NodeId> differentiate(Graph& graph, std::span<const NodeId> roots,
                                  std::uint32_t parameter) {
  const std::vector<std::uint32_t> uses = graph.count_uses(roots);
  std::vector<NodeId> tangents(uses.size(), Graph::zero);
  ChainRule rule(graph);
  for (NodeId id = 0; id < uses.size(); ++id) {
    if (uses[id] == 0) continue;
    const Node node = graph[id];
    if (node.kind == NodeKind::theta && node.index == parameter) tangents[id] = Graph::one;
    const auto [a, b, c] = node.operands;
    const std::array given{tangents[a], tangents[b], tangents[c]};
    if (given == std::array{Graph::zero, Graph::zero, Graph::zero}) continue;
    graph.work_for(id);
    tangents[id] = rule.tangent(id, given);
  }
  std::vector<NodeId> found(roots.size());
  std::ranges::transform(roots, found.begin(), [&](NodeId root) { return tangents[root]; });
  return found;
}

}  // namespace advest::traced

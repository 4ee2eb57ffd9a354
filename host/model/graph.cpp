#include "host/model/graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <string_view>
#include <utility>

namespace advest::traced {
namespace {

bool has_exact_reciprocal(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5 && std::abs(exponent) < 100;
}

}  // namespace

Graph::Graph() {
  for (const double value : {0.0, 1.0, -1.0}) constant(value);
}

std::size_t Graph::KeyHash::operator()(const Key& key) const {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(key.data()), sizeof key});
}

NodeId Graph::find_or_add(const Key& key, Node node) {
  if (const auto found = ids_.find(key); found != ids_.end()) return found->second;
  if (nodes_.size() >= size_max_) throw GraphTooLarge("has too many nodes");
  const NodeId id = size();
  node.origin = origin_ == zero ? id : origin_;
  if (node.kind == NodeKind::unknown || node.is(Operation::trial)) node.argument = id;
  nodes_.push_back(node);
  ids_.emplace(key, id);
  return id;
}

NodeId Graph::constant(double value) {
  return find_or_add(
      {static_cast<std::uint64_t>(NodeKind::constant), std::bit_cast<std::uint64_t>(value)},
      {.kind = NodeKind::constant, .value = value});
}

NodeId Graph::input(NodeKind kind, std::uint32_t index) {
  return find_or_add({static_cast<std::uint64_t>(kind), index},
                     {.kind = kind, .index = index, .varies = kind != NodeKind::theta});
}

NodeId Graph::apply(Operation operation, NodeId a, NodeId b, NodeId c) {
  switch (operation) {
    case Operation::negative:
      return product(minus_one, a);
    case Operation::subtract:
      return apply(Operation::add, a, product(minus_one, b));
    case Operation::multiply:
      return product(a, b);
    case Operation::power:
      return power(a, b);
    case Operation::add:
      if (a == zero || b == zero) return a == zero ? b : a;
      break;
    case Operation::divide:
      if (nodes_[b].kind == NodeKind::constant && has_exact_reciprocal(nodes_[b].value))
        return product(constant(1 / nodes_[b].value), a);
      break;
    case Operation::where:
      if (b == c) return b;
      if (nodes_[a].kind == NodeKind::constant) return nodes_[a].value == 0 ? c : b;
      break;
    default:
      break;
  }
  return operation_node(operation, a, b, c);
}

// The trial point's third operand only makes it this function's own, so no two loops share a step.
NodeId Graph::solve(NodeId f, NodeId low, NodeId high) {
  const NodeId trial = operation_node(Operation::trial, low, high, constant(f));
  return operation_node(Operation::root, trial, substitute(f, trial));
}

NodeId Graph::substitute(NodeId f, NodeId value) {
  std::unordered_map<NodeId, NodeId> copies;
  const auto copy_of = [&](NodeId id) { return nodes_[id].argument == zero ? id : copies.at(id); };
  for (const NodeId id : body_of(f)) {
    const Node node = nodes_[id];
    const auto [a, b, c] = node.operands;
    copies.emplace(id, id == node.argument
                           ? value
                           : apply(node.operation, copy_of(a), copy_of(b), copy_of(c)));
  }
  return copy_of(f);
}

std::vector<NodeId> Graph::body_of(NodeId f) const {
  std::set<NodeId> found;
  for (std::vector<NodeId> waiting{f}; !waiting.empty();) {
    const NodeId id = waiting.back();
    waiting.pop_back();
    if (nodes_[id].argument == zero || !found.insert(id).second) continue;
    waiting.insert(waiting.end(), nodes_[id].used().begin(), nodes_[id].used().end());
  }
  return {found.begin(), found.end()};
}

NodeId Graph::product(NodeId a, NodeId b) {
  if (a == one || b == one) return a == one ? b : a;
  if (b == minus_one) std::swap(a, b);
  if (a == minus_one && nodes_[b].is(Operation::multiply) && nodes_[b].operands[0] == minus_one)
    return nodes_[b].operands[1];
  return operation_node(Operation::multiply, a, b);
}

NodeId Graph::power(NodeId base, NodeId exponent) {
  const double value =
      nodes_[exponent].kind == NodeKind::constant ? nodes_[exponent].value : not_a_number;
  if (value == 0.5) return apply(Operation::sqrt, base);
  if (!(std::abs(value) <= 16) || std::floor(value) != value)
    return apply(Operation::power_from_log, base, exponent, apply(Operation::log_magnitude, base));

  NodeId result = one;
  for (auto bits = static_cast<unsigned>(std::abs(value)); bits != 0; bits >>= 1U) {
    if ((bits & 1U) != 0) result = product(result, base);
    if (bits > 1) base = product(base, base);
  }
  return value < 0 ? apply(Operation::divide, one, result) : result;
}

NodeId Graph::operation_node(Operation operation, NodeId a, NodeId b, NodeId c) {
  const bool commutes = operation == Operation::add || operation == Operation::multiply;
  if (commutes && std::pair(varies(b), b) < std::pair(varies(a), a)) std::swap(a, b);

  Node node{.kind = NodeKind::operation, .operation = operation, .operands = {a, b, c}};
  node.varies = varies(a) || varies(b) || varies(c) || operation == Operation::trial ||
                is_quantile(operation);
  if (operation != Operation::root)
    node.argument = std::max({nodes_[a].argument, nodes_[b].argument, nodes_[c].argument});
  const auto is_constant = [&](NodeId id) { return nodes_[id].kind == NodeKind::constant; };
  if (!node.varies && std::ranges::all_of(node.operands, is_constant))
    return constant(evaluate(operation, nodes_[a].value, nodes_[b].value, nodes_[c].value));
  const auto tag = static_cast<std::uint64_t>(node.kind) | static_cast<std::uint64_t>(operation)
                                                               << 8U;
  return find_or_add({tag | std::uint64_t{a} << 32U, b | std::uint64_t{c} << 32U}, node);
}

std::vector<std::uint32_t> Graph::count_uses(std::span<const NodeId> roots) const {
  std::vector<std::uint32_t> uses(nodes_.size());
  for (const NodeId root : roots) ++uses[root];
  for (NodeId id = size(); id-- > 0;) {
    if (uses[id] == 0) continue;
    for (const NodeId operand : nodes_[id].used()) ++uses[operand];
  }
  return uses;
}

}  // namespace advest::traced

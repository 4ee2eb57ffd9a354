// A graph of operations on numbers, which holds each distinct expression once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "engine/model/operations.hpp"

namespace advest::traced {

// A node's operands have lower ids than it has.
using NodeId = std::uint32_t;

// What a node is. An `outcome_weight` multiplies one outcome's curvature, and the `unknown` is the
// argument of a function whose root is wanted.
enum class NodeKind : std::uint8_t {
  theta,
  latent,
  covariate,
  outcome_weight,
  unknown,
  constant,
  operation
};

struct Node {
  NodeKind kind;
  Operation operation{};
  std::array<NodeId, 3> operands{};  // Those that the operation does not take are 0.
  std::uint32_t index = 0;           // Of a parameter or an input.
  double value = 0;                  // Of a constant.

  bool varies = false;  // From point to point.
  NodeId origin = 0;    // The node that it helps to differentiate, or else itself.
  NodeId argument = 0;  // The unknown or trial point that it is a function of, if any.

  [[nodiscard]] bool is(Operation wanted) const {
    return kind == NodeKind::operation && operation == wanted;
  }
  [[nodiscard]] std::span<const NodeId> used() const {
    return {operands.data(), kind == NodeKind::operation ? operand_count(operation) : 0};
  }
};

// A graph or its program is beyond one of the limits. The text completes "the graph ...".
struct GraphTooLarge : std::length_error {
  using std::length_error::length_error;
};

// It folds constants, and simplifies only in ways that keep a value, NaN included. In a sum or a
// product, an operand that does not vary comes first.
class Graph {
 public:
  static constexpr NodeId zero = 0;
  static constexpr NodeId one = 1;
  static constexpr NodeId minus_one = 2;

  Graph();

  NodeId constant(double value);
  NodeId input(NodeKind kind, std::uint32_t index);
  NodeId apply(Operation operation, NodeId a, NodeId b = zero, NodeId c = zero);

  // The value of the unknown, between low and high, at which f is 0.
  NodeId solve(NodeId f, NodeId low, NodeId high);
  // A copy of f, with `value` for its argument.
  NodeId substitute(NodeId f, NodeId value);
  // The nodes behind f that depend on its argument, in order: the argument first, and f last.
  [[nodiscard]] std::vector<NodeId> body_of(NodeId f) const;

  // By value, since adding a node moves the others.
  [[nodiscard]] Node operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] bool varies(NodeId id) const { return nodes_[id].varies; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }

  // How often each node is a root, or an operand of a node that the roots need.
  [[nodiscard]] std::vector<std::uint32_t> count_uses(std::span<const NodeId> roots) const;

  // From here on, new nodes share this one's origin.
  void work_for(NodeId id) { origin_ = nodes_[id].origin; }
  // Any more new nodes than this throw GraphTooLarge.
  void allow(std::size_t count) { size_max_ = nodes_.size() + count; }

 private:
  using Key = std::array<std::uint64_t, 2>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const;
  };

  NodeId find_or_add(const Key& key, Node node);
  NodeId operation_node(Operation operation, NodeId a, NodeId b, NodeId c = zero);
  NodeId product(NodeId a, NodeId b);
  NodeId power(NodeId base, NodeId exponent);

  std::vector<Node> nodes_;
  std::unordered_map<Key, NodeId, KeyHash> ids_;
  NodeId origin_ = zero;
  std::size_t size_max_ = UINT32_MAX;
};

}  // namespace advest::traced

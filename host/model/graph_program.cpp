#include "host/model/graph_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "host/model/graph_schedule.hpp"
#include "host/model/graph_steps.hpp"

namespace advest::traced {
namespace {

class ProgramWriter {
 public:
  ProgramWriter(const Graph& graph, std::uint32_t parameter_count)
      : graph_(graph), places_(graph.size()), program_{parameter_count} {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const Node node = graph[id];
      if (node.kind == NodeKind::theta) places_[id] = {Bank::scalars, node.index};
      if (node.kind == NodeKind::latent) places_[id] = {Bank::latents, node.index};
      if (node.kind == NodeKind::covariate) places_[id] = {Bank::covariates, node.index};
      if (node.kind == NodeKind::outcome_weight) places_[id] = {Bank::outcome_weights, node.index};
    }
  }

  // Gives a place to each scalar that the steps need.
  void hoist(std::span<const GraphStep> steps) {
    std::vector<NodeId> scalars;
    for (const GraphStep& step : steps) {
      for (const NodeId operand : step.operands) {
        if (!graph_.varies(operand)) scalars.push_back(operand);
      }
      for (const StepTerm& term : step.terms) scalars.push_back(term.coefficient);
    }
    const std::vector<std::uint32_t> uses = graph_.count_uses(scalars);
    std::uint32_t next = program_.parameter_count;
    for (const NodeKind kind : {NodeKind::constant, NodeKind::operation}) {
      for (NodeId id = 0; id < uses.size(); ++id) {
        if (uses[id] == 0 || graph_[id].kind != kind) continue;
        const Node node = graph_[id];
        places_[id] = {Bank::scalars, next++};
        if (kind == NodeKind::constant) {
          program_.constants.push_back(node.value);
        } else {
          program_.hoisted.push_back({node.operation, 0, places_[id], places_of(node.operands)});
        }
      }
    }
    if (next > Program::scalar_count_max) {
      throw GraphTooLarge(fmt::format(
          "has {} constants and values that depend on the parameters alone, and may have {}", next,
          Program::scalar_count_max));
    }
  }

  // Later steps read the step's node from `target`.
  void write(const GraphStep& step, Operand target) {
    write_copy(step, target);
    places_[step.node] = target;
  }

  void write_copy(const GraphStep& step, Operand target) {
    program_.instructions.push_back({step.operation, static_cast<std::uint32_t>(step.terms.size()),
                                     target, places_of(step.operands)});
    for (const auto& [coefficient, count, factors] : step.terms) {
      program_.terms.push_back(
          {places_[coefficient].index, count, {places_[factors[0]], places_[factors[1]]}});
    }
  }

  StoredProgram finish(std::uint32_t row_count) {
    program_.row_count = row_count;
    return std::move(program_);
  }

 private:
  [[nodiscard]] std::array<Operand, 3> places_of(const std::array<NodeId, 3>& nodes) const {
    return {places_[nodes[0]], places_[nodes[1]], places_[nodes[2]]};
  }

  const Graph& graph_;
  std::vector<Operand> places_;
  StoredProgram program_;
};

}  // namespace

StoredProgram write_program(Graph& graph, std::span<const GraphOutput> outputs,
                            std::span<const NodeId> outcomes, std::uint32_t parameter_count) {
  std::vector<NodeId> roots(outputs.size());
  std::ranges::transform(outputs, roots.begin(), &GraphOutput::node);
  std::vector<GraphStep> steps = fuse_steps(graph, roots, outcomes);
  Schedule schedule = schedule_steps(graph, steps, roots);
  if (std::ranges::count(steps, Operation::root, &GraphStep::operation) > 0)
    schedule.row_count += Program::bracket_row_count;
  if (schedule.row_count > Program::row_count_max) {
    throw GraphTooLarge(fmt::format("needs {} values at once for each point, and may need {}",
                                    schedule.row_count, Program::row_count_max));
  }

  // A step writes straight to the first output that wants it. Any other output is a copy.
  const std::size_t fused_count = steps.size();
  std::vector<Operand> targets;
  targets.reserve(fused_count + outputs.size());
  for (const std::uint32_t row : schedule.rows) targets.push_back({Bank::scratch, row});
  for (const auto& [node, place] : outputs) {
    const auto fused = std::span(steps).first(fused_count);
    const auto found = std::ranges::lower_bound(fused, node, {}, &GraphStep::node);
    const auto step = static_cast<std::size_t>(found - fused.begin());
    if (found != fused.end() && found->node == node && targets[step].bank == Bank::scratch) {
      targets[step] = place;
    } else {
      steps.push_back(copy_step(graph, node));
      targets.push_back(place);
    }
  }

  ProgramWriter writer(graph, parameter_count);
  writer.hoist(steps);
  for (const std::uint32_t step : schedule.order) writer.write(steps[step], targets[step]);
  for (std::size_t step = fused_count; step < steps.size(); ++step)
    writer.write_copy(steps[step], targets[step]);
  return writer.finish(schedule.row_count);
}

}  // namespace advest::traced

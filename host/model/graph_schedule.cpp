#include "host/model/graph_schedule.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace advest::traced {
namespace {

using StepList = std::vector<std::uint32_t>;

// Each of `wanted` in turn, after the steps that it reads. A chain may be too long for recursion.
StepList depth_first(const std::vector<StepList>& reads, const StepList& wanted) {
  StepList order;
  std::vector<bool> seen(reads.size());
  std::vector<std::pair<std::uint32_t, std::size_t>> path;  // A step, and its next read.
  const auto visit = [&](std::uint32_t step) {
    if (!seen[step]) path.emplace_back(step, 0);
    seen[step] = true;
  };
  for (const std::uint32_t start : wanted) {
    for (visit(start); !path.empty();) {
      auto& [step, next] = path.back();
      if (next < reads[step].size()) {
        visit(reads[step][next++]);
      } else {
        order.push_back(step);
        path.pop_back();
      }
    }
  }
  return order;
}

// A step may write over a row that it is the last to read, since it works point by point.
Schedule with_rows(StepList order, const std::vector<StepList>& reads,
                   const std::vector<bool>& is_root) {
  StepList readers_left(reads.size());
  for (const StepList& each : reads) {
    for (const std::uint32_t read : each) ++readers_left[read];
  }
  Schedule schedule{std::move(order), StepList(reads.size())};
  std::vector<std::uint32_t> dead_rows;
  for (const std::uint32_t step : schedule.order) {
    for (const std::uint32_t read : reads[step]) {
      if (--readers_left[read] == 0 && !is_root[read]) dead_rows.push_back(schedule.rows[read]);
    }
    if (is_root[step]) continue;
    if (dead_rows.empty()) dead_rows.push_back(schedule.row_count++);
    schedule.rows[step] = dead_rows.back();
    dead_rows.pop_back();
  }
  return schedule;
}

}  // namespace

Schedule schedule_steps(const Graph& graph, std::span<const GraphStep> steps,
                        std::span<const NodeId> roots) {
  constexpr std::uint32_t none = UINT32_MAX;
  StepList step_of(graph.size(), none);
  for (std::uint32_t step = 0; step < steps.size(); ++step) step_of[steps[step].node] = step;
  const auto steps_for = [&](std::span<const NodeId> nodes) {
    StepList found;
    for (const NodeId node : nodes) {
      if (step_of[node] != none) found.push_back(step_of[node]);
    }
    return found;
  };

  std::vector<StepList> reads;
  reads.reserve(steps.size());
  for (const GraphStep& step : steps) reads.push_back(steps_for(step.rows(graph)));
  const StepList root_steps = steps_for(roots);
  std::vector<bool> is_root(steps.size());
  for (const std::uint32_t step : root_steps) is_root[step] = true;

  StepList by_origin(steps.size());
  std::iota(by_origin.begin(), by_origin.end(), 0U);
  // A loop's steps are reached only from its root, which keeps them together.
  std::erase_if(by_origin, [&](std::uint32_t step) {
    return graph[steps[step].node].argument != Graph::zero;
  });
  std::ranges::sort(by_origin, {}, [&](std::uint32_t step) {
    return std::pair(graph[steps[step].node].origin, step);
  });
  return std::min(with_rows(depth_first(reads, root_steps), reads, is_root),
                  with_rows(depth_first(reads, by_origin), reads, is_root),
                  [](const Schedule& a, const Schedule& b) { return a.row_count < b.row_count; });
}

}  // namespace advest::traced

#include "catalog.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "../engine/features/placement.hpp"
#include "builtin_models.hpp"
#include "describe.hpp"

namespace advest {
namespace {

template <class List>
void add_kernels(const ModelInfo* models) {
  using enum cpu::InstructionSet;
  constexpr auto widest = ADVEST_WIDEST_INSTRUCTION_SET;
  cpu::add_builtin_kernels<List, baseline>(models);
  if constexpr (widest >= avx2) cpu::add_builtin_kernels<List, avx2>(models);
  if constexpr (widest >= avx512) cpu::add_builtin_kernels<List, avx512>(models);
}

template <class... Each>
auto describe_all(std::tuple<Each...>) {
  const std::array all{describe<typename Each::Type>()...};
  add_kernels<QuickModels>(all.data());
  if constexpr (std::tuple_size_v<BuiltSlowModels> > 0)
    add_kernels<BuiltSlowModels>(all.data() + std::tuple_size_v<QuickModels>);
  cuda::add_builtin_kernels(all);
  cuda::add_builtin_adapted_kernel(all);
  return all;
}

}  // namespace

std::span<const ModelInfo> models() {
  static const auto all = describe_all(Models{});
  return all;
}

const ModelInfo* find_model(std::string_view name) {
  const auto found = std::ranges::find(models(), name, &ModelInfo::name);
  return found == models().end() ? nullptr : &*found;
}

ProblemInfo find_problem(std::string_view model, std::string_view features) {
  constexpr auto known = names(Features{});
  const auto* const found = std::ranges::find(known, features);
  if (found == known.end()) return {};
  return {find_model(model), static_cast<Features>(found - known.begin())};
}

Steps choose_steps(const ModelInfo& model, std::span<const double> x, std::size_t n) {
  ProblemInfo problem{&model};
  Steps& steps = problem.steps;
  const std::size_t rows = x.size() / model.columns();
  for (std::size_t c = 0; c < model.outcomes; ++c) {
    const auto column = x.subspan(c * rows, rows);
    if (!std::ranges::all_of(column, [](double value) { return std::isfinite(value); })) continue;
    std::vector<double> sorted(column.begin(), column.end());
    std::ranges::sort(sorted);
    const std::size_t ties = Heap::of(sorted.data(), rows).count;
    if (ties > 2 && 10 * ties > rows) steps.tied |= std::uint64_t{1} << c;
  }

  // Most models use a weight for each covariate, and leave the rest at 0.
  const auto usual =
      static_cast<std::uint32_t>(std::min(model.covariates, model.parameters.size()));
  const auto count_in_use = [&](Steps each) -> std::size_t {
    each.weights = usual;
    const auto outcomes = static_cast<std::uint32_t>(model.outcomes);
    return FeaturePlan{Features::soft_steps, outcomes, usual, each}.count();
  };
  const auto of_size = [&](std::uint32_t count, std::uint32_t crossed) {
    return Steps{.count = count,
                 .crossed = crossed,
                 .tied = steps.tied,
                 .neighbours = crossed == 3 && model.outcomes > 1};
  };

  // A feature that rests on few values makes the standard errors too small. But a lone crossed step
  // cannot see how a spread changes from row to row, so it is the last resort.
  const std::size_t least = 1 + model.parameters.size();
  const std::size_t wanted = model.covariates > 0 && model.outcomes == 1 ? 50 : 25;
  steps = of_size(7, 3);
  for (const Steps fewer : {of_size(5, 3), of_size(3, 3), of_size(3, 2), of_size(3, 1)}) {
    const std::size_t count = count_in_use(steps);
    const bool enough_values = (fewer.crossed > 1 ? wanted : 8) * count <= n * model.outcomes;
    if (enough_values && 5 * count <= n && count <= feature_count_max) break;
    if (count_in_use(fewer) <= least) break;
    steps = fewer;
  }
  while (count_in_use(steps) < least && steps.count < step_count_max) ++steps.count;
  // A fit needs three rows for each feature, in use or not.
  while (model.covariates > 0 && steps.weights > usual &&
         std::size_t{3} * problem.plan().count() > n)
    --steps.weights;
  return steps;
}

}  // namespace advest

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
  cuda::add_builtin_kernels<List, float>(models);
  cuda::add_builtin_kernels<List, double>(models);
}

template <class... Each>
auto describe_all(std::tuple<Each...>) {
  const std::array all{describe<typename Each::Type>()...};
  add_kernels<QuickModels>(all.data());
#ifndef ADVEST_WITHOUT_FLOW
  add_kernels<SlowModels>(all.data() + std::tuple_size_v<QuickModels>);
#endif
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

  // A feature that rests on few rows makes the standard errors too small, most of all if it singles
  // out the rows with an extreme covariate.
  const std::size_t least = 1 + model.covariates + model.parameters.size();
  for (const Steps fewer :
       {Steps{5, 2, steps.tied}, Steps{3, 2, steps.tied}, Steps{3, 1, steps.tied}}) {
    const std::size_t rows_per_feature = model.covariates > 0 && fewer.crossed > 1 ? 50 : 25;
    const std::size_t count = problem.plan().count();
    if (rows_per_feature * count <= n && count <= feature_count_max) break;
    if (ProblemInfo{&model, Features::soft_steps, fewer}.plan().count() <= least) break;
    steps = fewer;
  }
  while (problem.plan().count() < least && steps.count < step_count_max) ++steps.count;
  return steps;
}

}  // namespace advest

// What a fit's features are called in its results.
#include <fmt/format.h>

#include "host/fit/result.hpp"

namespace advest {

std::vector<std::string> feature_names(const ProblemInfo& problem, Method method,
                                       std::span<const std::string> columns) {
  std::vector<std::string> result{"1"};
  if (!uses_features(method) || problem.features == Features::own) {
    for (std::size_t i = 1; i < problem.feature_count(method); ++i) {
      result.push_back(uses_features(method)
                           ? fmt::format("feature {}", i)
                           : fmt::format("score of {}", problem.model->parameters[i - 1].name));
    }
    return result;
  }
  const FeaturePlan plan = problem.plan();
  const auto basis = [&](std::uint32_t number) {
    if (plan.is_weight(number)) {
      const std::uint32_t i = number - plan.weight_basis(0, 0);
      return fmt::format("weight{}({})", i % plan.weights() + 1, columns[i / plan.weights()]);
    }
    const std::string& column = columns[plan.column_of(number)];
    const std::uint32_t place = plan.place_of(number);
    switch (plan.curve(number)) {
      case Curve::absolute:
        return fmt::format("|{}|", column);
      case Curve::step:
        return place < plan.fine_places()
                   ? fmt::format("step{}({})", place + 1, column)
                   : fmt::format("coarse{}({})", place - plan.fine_places() + 1, column);
      case Curve::clip:
        return fmt::format("clip({})", column);
      case Curve::squash:
        return fmt::format("input({})", column);
      case Curve::bump:
        return fmt::format("bump({})", column);
      default:
        return column;
    }
  };
  plan.for_each_term([&](Term term) {
    if (term.first == 0) return;
    result.push_back(basis(term.first));
    if (term.second != 0)
      result.back() += term.second == term.first ? "^2" : " * " + basis(term.second);
  });
  return result;
}

}  // namespace advest

// The test of fit that a single fit reports, and the notes on it.
#include <fmt/ranges.h>

#include <cmath>

#include "host/base/wording.hpp"
#include "host/check/verdict.hpp"
#include "host/fit/intervals.hpp"
#include "host/fit/result.hpp"

namespace advest {
namespace {

struct FeatureTest {
  Misfit misfit;
  bool by_default;  // If the fit's own features leave no degree of freedom, the default ones serve.
};

FeatureTest test_features(Fitter& fitter, const Estimate& found) {
  const Attempt& attempt = found.attempt;
  const Task& task = found.task;
  if (task.is_adapted()) {
    return {attempt.misfit,
            task.problem.features == Features::own && !attempt.findings.tested_on_own_features};
  }
  // Steps that the model places leave the test to the default method, which suits many features.
  const Task diagnosis = task.with_goal(Goal::diagnosis, attempt.theta);
  const Misfit own = diagnosis.places_by_model() ? attempt.misfit : fitter.run(diagnosis).misfit;
  if (!std::isnan(own.statistic)) return {own, false};
  return {(found.reference ? *found.reference : fitter.run(task.by_default(attempt.theta))).misfit,
          true};
}

bool is_efficient(const Task& task) {
  return task.options.method == Method::mle ||
         (task.options.method == Method::adapted && task.problem.features != Features::own);
}

}  // namespace

void test_fit(FitResult& result, Fitter& fitter, const UserRequest& request, const Estimate& found,
              std::size_t memory) {
  if (!result.clusters.empty()) {
    result.notes.emplace_back("There is no test of fit, since it would need independent rows.");
    return;
  }
  if (found.task.weighted) {
    result.notes.emplace_back("There is no test of fit, since it would need equal weights.");
    return;
  }
  const auto [misfit, by_default] = test_features(fitter, found);
  result.test = misfit;
  const double p_value = p_value_of(misfit);
  if (std::isnan(p_value)) {
    result.notes.emplace_back("There is no test of fit, since the model can match any such data.");
    return;
  }
  const check::Verdict verdict = check::judge(result, p_value,
                                              {.efficient = is_efficient(found.task),
                                               .ordered = request.data.frequencies.empty(),
                                               .memory = memory,
                                               .lambda = request.estimator.lambda});
  result.p_value = verdict.p_value;
  result.residual_p_value = verdict.residual_p_value;
  result.differences = verdict.differences;
  result.rows_seem_dependent = verdict.blames_order;
  result.simulator_calls += verdict.simulator_calls;

  std::string note =
      fmt::format("Test of fit: p = {:.2g}, from chi-squared {:.2f} on {} of freedom{}",
                  verdict.p_value, misfit.statistic, counted(misfit.degrees_of_freedom, "degree"),
                  by_default ? " on the default features" : "");
  if (verdict.contrast_count > 0)
    note += fmt::format(" and {} of the residuals", counted(verdict.contrast_count, "check"));
  note += '.';
  if (verdict.p_value < check::rejection_level)
    note += " The model does not fit, so the estimates depend on the features.";
  result.notes.push_back(note);
  if (verdict.differences.empty()) return;
  result.notes.push_back(
      fmt::format("Where it fails: {}{}.",
                  verdict.stand_out ? "" : "no one difference stands out, but the largest is that ",
                  fmt::join(verdict.differences, "; also, ")));
}

}  // namespace advest

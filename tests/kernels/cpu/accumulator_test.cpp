// The two accumulators share no sum's formula, so each checks the other.
#include <algorithm>

#include "kernels/cpu/kernels.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/models.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

void check_against_products(Batch<double> batch, const std::vector<double>& truth) {
  INFO(batch.problem.feature_count(Method::age), " features, ", batch.problem.model->outcomes,
       " outcomes");
  REQUIRE(cpu::register_features_index(batch.problem.plan()) < cpu::register_features_count);
  const auto x = draw<double>(portable_cpu, *batch.problem.model, truth, 1100);
  batch.n = 1100;
  batch.m = 9001;
  batch.x = x;
  batch.start = truth;
  for (const Options& options :
       {Options{}, Options{Method::fgan, Divergence::hellinger, Scheme::two_sample}}) {
    batch.options = options;
    const Fits products =
        fit({.instruction_set = cpu::best_instruction_set(), .path = Path::wide}, batch);
    for (const Target target : cpu_targets()) {
      const Fits registers = fit(target, batch);
      CHECK_FALSE(same_bits(registers.covariances, products.covariances));  // It is another route.
      for (std::size_t j = 0; j < products.estimates.size(); ++j) {
        CHECK_NEAR(registers.estimates[j], products.estimates[j], 1e-8);
        CHECK_NEAR(registers.standard_errors[j], products.standard_errors[j], 1e-8);
      }
    }
  }
}

TEST_CASE("sums in registers give the products' roots and errors") {
  check_against_products({.problem = find_problem("gev")}, {3, 1, 0.3});
  check_against_products({.problem = find_problem("g-and-k")}, {3, 1, 0.3, 0.2});
  check_against_products({.problem = find_problem("g-and-k"), .held = 0b0101}, {3, 1, 0.3, 0.2});
  for (const ProblemInfo& problem :
       std::initializer_list<ProblemInfo>{{&curved_model(1), Features::soft_steps, {5, 2}},
                                          {&curved_model(1), Features::soft_steps, {3, 1}},
                                          {&curved_model(2), Features::quadratic},
                                          {&curved_model(2), Features::linear},
                                          {&curved_model(3), Features::linear}}) {
    check_against_products({.problem = problem}, {0.5, 1.2});
  }
}

TEST_CASE_TEMPLATE("the sorting network sorts any length", Real, float, double) {
  for (const Target target : cpu_targets()) {
    const auto kernels = cpu::Kernels<Real>::of(*find_model("normal"), target.instruction_set);
    for (const unsigned size : {1U, 2U, 7U, 16U, 17U, 255U, 1000U, cpu::sorted_run_max}) {
      std::vector<double> values = normal_sample(size, size);
      for (double& value : values) value = std::round(64 * value);  // With ties.
      values[size / 2] = infinity;
      std::vector<double> expected = values;
      std::ranges::sort(expected);
      kernels.common.sort(values);
      CHECK(values == expected);
    }
  }
}

}  // namespace
}  // namespace advest::testing

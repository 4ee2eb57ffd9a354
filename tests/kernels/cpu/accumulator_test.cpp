// The accumulators share no sum's formula, so each checks another.
#include <algorithm>

#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/quartics.hpp"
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

// Its last group of rows is not full.
std::vector<double> durations() {
  constexpr std::uint32_t n = 531;
  return draw<double>(portable_cpu, duration_model(), {0.5, 0.4, -0.3, 4}, n, 1,
                      normal_sample(std::size_t{3} * n, 1));
}

TEST_CASE("sums by rows give the products' roots and errors") {
  const auto x = durations();
  const auto n = static_cast<std::uint32_t>(x.size() / 3);
  const std::array start{0.5, 0.4, -0.3, 4.0};
  const Batch<double> plain{
      .problem = {&duration_model()}, .n = n, .m = 19 * n, .x = x, .start = start, .pilots = start};
  Batch<double> other = plain;
  other.options = {Method::fgan, Divergence::hellinger, Scheme::two_sample};
  other.problem.steps = {3, 2};
  other.m = 3 * n;
  other.held = 0b0010;
  for (Batch<double> batch : {plain, other}) {
    batch.options.floors_errors = false;
    for (const Target target : cpu_targets()) {
      INFO(target.label(), ", ", label(batch.options));
      const Fits products = fit({false, target.instruction_set, Path::wide}, batch);
      const Fits rows = fit(target, batch);
      CHECK_FALSE(same_bits(rows.covariances, products.covariances));
      CHECK(rows.reports[0].passes == products.reports[0].passes);
      for (std::size_t j = 0; j < products.estimates.size(); ++j) {
        CHECK_NEAR(rows.estimates[j], products.estimates[j], 1e-9);
        CHECK_RELATIVE(rows.standard_errors[j], products.standard_errors[j], 1e-8);
      }
    }
  }
}

TEST_CASE("a fit that stops early is within a ten-thousandth of an error of its root") {
  const auto x = durations();
  const auto n = static_cast<std::uint32_t>(x.size() / 3);
  Batch<double> batch{.problem = {&duration_model()},
                      .options = {.floors_errors = false},
                      .n = n,
                      .m = 32 * n,
                      .x = x};
  const Target target = cpu_targets().back();
  const Fits early = fit(target, batch);

  // Given latents are solved to the last digits. These are the ones that it drew.
  const auto kernels = cpu::Kernels<double>::of(duration_model(), target.instruction_set);
  std::vector<double> z(std::size_t{2} * batch.m);
  std::array<double, std::size_t{2} * tile_size> drawn{};
  for (std::uint32_t index = 0; index < Piece::total({n, 32}); ++index) {
    const Piece piece = Piece::of({n, 32}, index);
    kernels.common.draw_latents({{batch.seed, 0, Role::fake}, piece.copy, piece.row},
                                Duration::latents, piece.count, {drawn.data(), tile_size});
    for (std::size_t c = 0; c < 2; ++c)
      std::copy_n(&drawn[c * tile_size], piece.count,
                  &z[c * batch.m + std::size_t{piece.copy} * n + piece.row]);
  }
  batch.z = z;
  const Fits root = fit(target, batch);
  CHECK(early.reports[0].passes < root.reports[0].passes);
  for (std::size_t j = 0; j < 4; ++j) {
    CHECK_NEAR(early.estimates[j], root.estimates[j], 1e-4 * root.standard_errors[j]);
    CHECK_RELATIVE(early.standard_errors[j], root.standard_errors[j], 2e-3);
  }
}

TEST_CASE("secants leave a smooth model's estimates alone, and its errors nearly so") {
  const auto x = durations();
  const auto n = static_cast<std::uint32_t>(x.size() / 3);
  Batch<double> batch{.problem = {&duration_model()},
                      .options = {.floors_errors = false},
                      .n = n,
                      .m = 10 * n,
                      .x = x};
  const Fits plain = fit(cpu_targets().back(), batch);
  batch.options.secant_errors = true;
  const Fits steady = fit(cpu_targets().back(), batch);
  CHECK(steady.estimates == plain.estimates);
  CHECK(steady.reports[0].passes > plain.reports[0].passes + 2 * 4);
  for (std::size_t j = 0; j < 4; ++j)
    CHECK_RELATIVE(steady.standard_errors[j], plain.standard_errors[j], 0.05);
}

TEST_CASE("a staircase of quadratic features' products gives their whole Gram matrix") {
  const FeaturePlan plan{Features::quadratic, 5, 2};
  const std::uint32_t k = plan.count();
  const std::array<double, 8> primes{1, 2, 3, 5, 7, 11, 13, 17};  // For each basis.
  std::vector<double> features;
  plan.for_each_term(
      [&](Term term) { features.push_back(primes[term.first] * primes[term.second]); });
  const RowProduct gram{0, k, 0, k};
  const cpu::Quartics quartics(Shape::of(Form::features, plan, 1, k, 1, false), gram);
  std::vector<double> products(gram.end());
  for (std::uint32_t j = 0; j < k; ++j) {
    for (std::uint32_t i = 0; i < quartics.heights()[j]; ++i)
      products[gram.at(i, j)] = features[i] * features[j];
  }
  quartics.complete(products.data());
  for (std::uint32_t j = 0; j < k; ++j) {
    for (std::uint32_t i = 0; i <= j; ++i)
      CHECK(products[gram.at(i, j)] == features[i] * features[j]);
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

// Fits on nodes against the same fits on all the points.
#include "tests/support/normal_models.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

TEST_CASE_TEMPLATE("a fit on nodes is within a hundredth of an error of the exact one", Real, float,
                   double) {
  struct Case {
    const char* model;
    const char* features;
    std::vector<double> truth;
    Options options{};
  };
  const std::vector<Case> cases{
      {"normal", "quadratic", {1, 2}, {.scheme = Scheme::two_sample}},
      {"normal-scale", "abs-quadratic", {1}, {.solver = Algorithm::descent}},
      {"laplace", "soft-steps", {1, 2}, {Method::fgan, Divergence::hellinger}},
      {"logistic", "soft-steps", {-5, 0.1}, {Method::nce}},
      {"gev", "soft-steps", {0, 1, 0.2}},
      {"g-and-k", "soft-steps", {3, 1, 2, 0.5}}};
  for (const Case& each : cases) {
    const auto x = draw<Real>(portable_cpu, each.model, each.truth, 1003, 2);
    Batch<Real> batch{.problem = find_problem(each.model, each.features),
                      .options = each.options,
                      .count = 2,
                      .n = 1003,
                      .m = 150'001,
                      .x = x};
    batch.options.noise = {.location = -5, .scale = 0.3};
    const Fits exact = fit({.instruction_set = cpu::best_instruction_set()}, batch);
    for (Target target : cpu_targets()) {
      INFO(std::string(each.model), " on ", target.label());
      target.path = Path::automatic;
      const Fits fits = fit(target, batch);
      for (std::size_t i = 0; i < fits.estimates.size(); ++i) {
        CHECK(fits.estimates[i] != exact.estimates[i]);  // The guard let the nodes stand.
        CHECK_NEAR(fits.estimates[i], exact.estimates[i], 0.01 * exact.standard_errors[i]);
        CHECK_RELATIVE(fits.standard_errors[i], exact.standard_errors[i], 0.01);
      }
    }
  }
}

TEST_CASE_TEMPLATE("by quadrature, quadratic features give the sample's moments for any seed", Real,
                   float, double) {
  const auto x = normal_sample(1000, 1, 3, 2);
  const Mle mle = of_gaussian(x);
  const auto narrowed = converted<Real>(x);
  Batch<Real> batch{.problem = find_problem("normal", "quadratic"),
                    .options = {.draws = Draws::quadrature},
                    .n = 1000,
                    .m = 2000,
                    .x = narrowed};
  // Without nodes it has 2,000 fixed points, whose most extreme ones are a little off.
  for (const auto& [path, tolerance] : {std::pair{Path::automatic, 0.002}, {Path::exact, 0.1}}) {
    batch.seed = 1;
    const Fits fits = fit({.path = path}, batch);
    for (const std::size_t j : {0, 1})
      CHECK_NEAR(fits.estimates[j], mle.estimates[j], tolerance * mle.errors[j]);
    CHECK_RELATIVE(fits.standard_errors[0], mle.errors[0], 0.01);
    batch.seed = 2;
    CHECK(same_bits(fit({.path = path}, batch).estimates, fits.estimates));
  }
}

TEST_CASE("a network on nodes ends beside the exact one, or else starts again on all the points") {
  const auto x = converted<float>(normal_sample(500, 1, 1, 2));
  const std::array start{0.0, 1.5};
  Batch<float> batch{.problem = find_problem("normal", "mlp"),
                     .options = {.solver = Algorithm::adam},
                     .n = 500,
                     .m = 1500,
                     .x = x,
                     .start = start};
  const cpu::InstructionSet best = cpu::best_instruction_set();
  const Fits exact = fit({false, best, Path::exact}, batch);
  const Fits nodes = fit({false, best, Path::automatic}, batch);
  REQUIRE(nodes.reports[0].status == Status::converged);
  CHECK(nodes.reports[0].passes == exact.reports[0].passes + 3);  // Those of the guard.
  // The mean's standard error is 2 / sqrt(500), and Adam's last step is 0.03 of those.
  for (std::size_t j = 0; j < 2; ++j)
    CHECK_NEAR(nodes.estimates[j], exact.estimates[j], 0.03 * 2 / std::sqrt(500));

  batch.options.steps = 2;
  CHECK(same_bits(fit({false, best, Path::automatic}, batch).estimates,
                  fit({false, best, Path::exact}, batch).estimates));
}

TEST_CASE("a fit that fails on nodes, or has the caller's latents, ends as the exact one does") {
  const auto x = normal_sample(500, 1, 1);
  const auto z = normal_sample(2000, 2);
  const std::array start{0.3};
  const Batch<double> plain{
      .problem = find_problem("normal-scale", "quadratic"), .n = 500, .m = 2000, .x = x};
  Batch<double> given = plain;
  given.z = z;
  Batch<double> cut_short = plain;
  cut_short.options = {.solver = Algorithm::descent, .steps = 2};
  cut_short.start = start;
  for (const Batch<double>& batch : {given, cut_short}) {
    const Fits exact = fit(portable_cpu, batch);
    CHECK(exact.reports[0].status == (batch.z.empty() ? Status::unfinished : Status::converged));
    CHECK(same_bits(fit({.path = Path::automatic}, batch).estimates, exact.estimates));
  }
}

}  // namespace
}  // namespace advest::testing

// The Pair model of tests/support/models.hpp: several outcomes and latents, and a covariate.
#include "tests/support/checks.hpp"
#include "tests/support/models.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

std::vector<double> pair_sample(Target target, std::uint32_t n) {
  return draw<double>(target, pair_model(), {0.5, 1.5}, n, 1,
                      normal_sample(std::size_t{3} * n, 1, 1));
}

Numbers pair_outcomes(const Numbers& theta, const Numbers& in) {
  return {theta[0] * in[2] + theta[1] * in[0], std::exp(theta[0]) + in[1] / std::sqrt(theta[1])};
}

TEST_CASE("with covariates, a fit is a root and the row is the independent unit") {
  constexpr std::uint32_t n = 150;
  constexpr std::uint32_t m = 3 * n;
  const auto x = pair_sample(portable_cpu, n);
  const auto z = normal_sample(std::size_t{2} * m, 2, 0, 1.5);
  const auto z2 = normal_sample(std::size_t{2} * m, 3, 0, 1.5);
  const PlainProblem plain{.generate = pair_outcomes, .features = [](const Numbers& v) {
                             return Numbers{1, v[1], v[0] * v[0], v[0] * v[2],
                                            std::tanh(v[0] * v[1] / 4)};
                           }};
  for (const Scheme scheme : {Scheme::one_sample, Scheme::two_sample}) {
    INFO(name(scheme));
    Batch<double> batch{.problem = {&pair_model(), Features::own},
                        .options = {.scheme = scheme},
                        .n = n,
                        .m = m,
                        .x = x,
                        .z = z};
    if (scheme == Scheme::two_sample) batch.z2 = z2;
    check_against_definition(plain, batch);
  }
}

TEST_CASE("the rows' influences add up to the sandwich") {
  constexpr std::uint32_t n = 300;
  const auto x = pair_sample(portable_cpu, n);
  const Batch<double> batch{
      .problem = {&pair_model(), Features::own}, .n = n, .m = 3 * n, .x = x, .path = Path::wide};
  Fits fits(batch);
  std::vector<double> influences(std::size_t{2} * n);
  Results results = fits.results();
  results.influences = influences;
  cpu::Backend backend;
  std::vector<std::byte> workspace(backend.workspace_size(batch).minimum);
  REQUIRE_FALSE(backend.fit(batch, results, workspace));
  for (std::size_t entry = 0; entry < 4; ++entry) {
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i)
      sum += influences[entry / 2 * n + i] * influences[entry % 2 * n + i];
    CHECK_RELATIVE(sum, fits.covariances[entry], 1e-6);
  }
}

TEST_CASE("with covariates, drawn latents recover the truth on every back end") {
  constexpr std::uint32_t n = 600;
  Batch<double> batch{.problem = {&pair_model(), Features::own}, .n = n, .m = 4 * n};
  const auto first_x = pair_sample(portable_cpu, n);
  batch.x = first_x;
  const Fits first = fit(portable_cpu, batch);
  CHECK_NEAR(first.estimates[0], 0.5, 4 * first.standard_errors[0]);
  CHECK_NEAR(first.estimates[1], 1.5, 4 * first.standard_errors[1]);
  for (const Target target : targets()) {
    INFO(target.label());
    const auto x = pair_sample(target, n);
    batch.x = x;
    const Fits fits = fit(target, batch);
    for (std::size_t j = 0; j < 2; ++j) {
      CHECK_NEAR(fits.estimates[j], first.estimates[j], 1e-9);
      CHECK_RELATIVE(fits.standard_errors[j], first.standard_errors[j], 1e-6);
    }
  }
}

}  // namespace
}  // namespace advest::testing

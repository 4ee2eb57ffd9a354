// What only the wide path does, against the estimator's definition and closed forms.
#include "tests/support/checks.hpp"
#include "tests/support/models.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

Numbers quadratic_features(const Numbers& v) {
  Numbers features{1};
  features.insert(features.end(), v.begin(), v.end());
  for (const long double each : v) features.push_back(each * each);
  for (std::size_t j = 1; j < v.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) features.push_back(v[i] * v[j]);
  }
  return features;
}

TEST_CASE("derivatives taken a few parameters at a time give the root and the sandwich") {
  constexpr std::uint32_t n = 100;
  const auto x =
      draw<double>(portable_cpu, tangle_model(), {1, 2, 0, -1, 0.5, -0.4, 0.3, 0.8, 1.2}, n);
  const auto z = normal_sample(std::size_t{4} * 150, 2);
  const PlainProblem plain{
      .generate =
          [](const Numbers& t, const Numbers& in) {
            const long double spread = t[8] * std::exp(0.02L * (t[0] + t[3] + t[5]) * t[7]);
            return Numbers{t[0] + spread * in[0], t[1] + t[4] * in[0] + in[1],
                           t[2] + t[5] * in[1] + in[2],
                           t[3] + t[6] * in[2] + t[7] * in[0] + spread * in[3]};
          },
      .features = quadratic_features};
  check_against_definition(
      plain, {.problem = {&tangle_model(), Features::quadratic}, .n = n, .m = 150, .x = x, .z = z},
      cpu_targets());
}

TEST_CASE("parameters that share a derivative give the root, by Newton's method and by descent") {
  constexpr std::uint32_t n = 403;
  constexpr std::uint32_t m = 517;
  const std::vector<double> start(18, 0.0);
  const auto x = draw<double>(portable_cpu, ladder_model(), std::vector(18, 0.1), n);
  const auto z = normal_sample(std::size_t{9} * m, 2);
  const PlainProblem plain{
      .generate =
          [](const Numbers& t, const Numbers& in) {
            Numbers y;
            for (std::size_t c = 0; c < 9; ++c)
              y.push_back(t[2 * c] +
                          (1 + t[2 * c + 1] + (c > 0 ? 0.3L * t[2 * c - 2] : 0)) * in[c]);
            return y;
          },
      .features = quadratic_features};
  Batch<double> batch{.problem = {&ladder_model(), Features::quadratic},
                      .n = n,
                      .m = m,
                      .x = x,
                      .z = z,
                      .start = start};
  check_against_definition(plain, batch, cpu_targets());

  // Its gradient passes take the slopes a strip at a time.
  const Fits root = fit(portable_cpu, batch);
  batch.options = {.solver = Algorithm::descent, .steps = 100, .rate = 1};
  for (const Target target : cpu_targets()) {
    const Fits descended = fit(target, batch);
    for (std::size_t j = 0; j < 18; ++j)
      CHECK_NEAR(descended.estimates[j], root.estimates[j], 1e-6);
  }
}

TEST_CASE("holding a parameter gives the fit of the model that lacks it") {
  const auto x = normal_sample(200, 1, 0.3, 1.4);
  const std::array start{1e-300, not_a_number};
  const Fits smaller = fit<double>(
      portable_cpu,
      {.problem = find_problem("normal-scale", "quadratic"), .n = 200, .m = 600, .x = x});
  for (const Target target : wide_targets()) {
    const Fits fits = fit<double>(target, {.problem = find_problem("normal", "quadratic"),
                                           .n = 200,
                                           .m = 600,
                                           .x = x,
                                           .start = start,
                                           .held = 0b01});
    REQUIRE(fits.estimates.size() == 1);
    CHECK_NEAR(fits.estimates[0], smaller.estimates[0], 1e-8);
    CHECK_NEAR(fits.standard_errors[0], smaller.standard_errors[0], 1e-8);
  }
}

TEST_CASE_TEMPLATE("a collinear feature is named, and never hidden by a ridge", Real, float,
                   double) {
  constexpr std::uint32_t n = 200;
  std::vector<Real> covariate(std::size_t{3} * n);
  for (std::size_t i = 0; i < covariate.size(); ++i) covariate[i] = i % 3 == 0 ? 2 : 5;
  const auto x = draw<Real>(portable_cpu, pair_model(), {0.5, 1.5}, n, 1, covariate);
  for (const Target target : wide_targets()) {
    // With two values, the covariate's square is a line in it: 1, x1, x2, c, x1^2, x2^2, c^2.
    const Report report =
        fit<Real>(target, {.problem = {&pair_model(), Features::quadratic}, .n = n, .m = n, .x = x})
            .reports[0];
    CHECK(report.status == Status::collinear);
    CHECK(report.culprit == 6);
  }
}

TEST_CASE("a size past the limits is refused with the limit") {
  const Batch<float> batch{
      .problem = {&location_20_model(), Features::soft_steps, {.count = 17}}, .n = 1000, .m = 1000};
  CHECK(std::string(cpu::Backend().fit(batch, {}, {}).message) ==
        "there may be at most 512 features");
}

}  // namespace
}  // namespace advest::testing

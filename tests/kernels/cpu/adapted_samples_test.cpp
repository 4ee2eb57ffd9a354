// The samples of `adapted`: weights, gaps, nodes and slices. Also simulated moments, which share
// them.
#include <algorithm>
#include <cmath>

#include "tests/support/normal_models.hpp"

namespace advest::testing {
namespace {

// Weights of 1 to 4 that rise with the outcome, and the sample in which each row occurs so often.
struct Repeated {
  Values weights;
  Values columns;

  Repeated(const Values& x, std::size_t n) {
    for (std::size_t row = 0; row < n; ++row)
      weights.push_back(std::clamp(std::round(x[row]), 1.0, 4.0));
    for (std::size_t first = 0; first < x.size(); first += n) {
      for (std::size_t row = 0; row < n; ++row)
        columns.insert(columns.end(), static_cast<std::size_t>(weights[row]), x[first + row]);
    }
  }
};

TEST_CASE("whole weights give the estimate of repeated rows, at any scale") {
  for (const PlainModel* model : {&gaussian, &line}) {
    for (const std::uint32_t n : {333U, 9000U}) {
      CAPTURE(n);
      const Values x =
          model == &line ? line.sample({2, 1, 1}, n, normals(n, 2)) : gaussian.sample({2, 1}, n);
      Repeated repeated(x, n);
      const AdaptedFit expected(model->info(), repeated.columns);
      for (double& weight : repeated.weights) weight *= 1e-30;
      const AdaptedFit fit(model->info(), x, {.weights = repeated.weights});
      REQUIRE(fit.status() == "converged");
      CHECK(fit.estimates[0] > AdaptedFit(model->info(), x).estimates[0] + 3 * fit.errors[0]);
      for (std::size_t j = 0; j < fit.errors.size(); ++j)
        CHECK_NEAR(fit.estimates[j], expected.estimates[j], 0.3 * fit.errors[j]);
    }
  }
}

TEST_CASE("weights that say nothing raise a mean's error by the root of their design effect") {
  const Values x = gaussian.sample({5, 2}, 4000);
  Values weights(x.size());
  for (std::size_t row = 0; row < x.size(); ++row) weights[row] = row % 4 == 0 ? 9 : 1;
  const double design_effect = (81.0 + 3) / 4 / 9;
  CHECK_RELATIVE(AdaptedFit(gaussian.info(), x, {.weights = weights}).errors[0],
                 2 * std::sqrt(design_effect / 4000), 0.08);
  weights[7] = -1;
  CHECK(AdaptedFit(gaussian.info(), x, {.weights = weights}).status() == "not-finite");
}

TEST_CASE("outcomes with gaps give the estimate of the values that are there") {
  const PlainModel repeats(
      {real("mean"), positive("sd")},
      [](Theta t, Theta z, Theta, std::size_t c) { return t[0] + t[1] * z[c]; }, 3, 0, 3);
  constexpr std::size_t n = 300;
  Values x = repeats.sample({5, 2}, n);
  for (std::size_t row = 0; row < n; ++row) {
    if (row % 3 == 0) x[row] = not_a_number;
    if (row % 2 == 0) x[2 * n + row] = not_a_number;
  }
  Values seen = x;
  std::erase_if(seen, [](double y) { return std::isnan(y); });
  check_matches(AdaptedFit(repeats.info(), x, {.gaps = 0b101}), of_gaussian(seen));
}

TEST_CASE("an outcome that only the last rows have is still seen to be rounded") {
  const PlainModel pair(
      {real("mean"), positive("sd")},
      [](Theta t, Theta z, Theta, std::size_t c) { return t[0] + t[1] * z[c]; }, 2, 0, 2);
  constexpr std::size_t n = 1000;
  Values x = pair.sample({5, 2}, n);
  for (std::size_t row = 0; row < n; ++row)
    x[n + row] = row < n - 90 ? not_a_number : std::round(x[n + row]);
  CHECK(AdaptedFit(pair.info(), x, {.gaps = 0b10}).findings.rounded == 0b10);
}

TEST_CASE("a simulator's own NaN is no gap") {
  const PlainModel selection(
      {real("mean"), positive("sd")},
      [](Theta t, Theta z, Theta, std::size_t c) {
        return c == 1 && z[0] < 0 ? not_a_number : t[0] + t[1] * z[c];
      },
      2, 0, 2);
  const Values x = selection.sample({5, 2}, 200);
  CHECK(AdaptedFit(selection.info(), x, {.gaps = 0b10}).status() == "not-finite");
}

TEST_CASE("a few nodes agree with a million draws, and quadrature needs no seed") {
  const PlainModel skewed({real("a"), positive("b"), real("c")},
                          [](Theta t, Theta z, Theta, std::size_t) {
                            return t[0] + t[1] * z[0] * std::exp(t[2] * std::tanh(z[0]));
                          });
  const Values x = skewed.sample({1, 2, 0.6}, 2000);
  const AdaptedFit by_draws(skewed.info(), x, {.m = 1 << 20});
  const Options quadrature{.draws = Draws::quadrature};
  const AdaptedFit exact(skewed.info(), x, {.options = quadrature});
  for (const AdaptedFit& fit : {exact, AdaptedFit(skewed.info(), x, {.seed = 5})}) {
    CHECK(fit.findings.by_nodes);
    CHECK(fit.findings.m <= 512);
    for (std::size_t j = 0; j < 3; ++j) {
      CHECK_NEAR(fit.estimates[j], by_draws.estimates[j], 0.1 * by_draws.errors[j]);
      CHECK_RELATIVE(fit.errors[j], by_draws.errors[j], 0.03);
    }
  }
  CHECK(same_bits(exact.estimates,
                  AdaptedFit(skewed.info(), x, {.options = quadrature, .seed = 2}).estimates));
}

TEST_CASE("nodes give way to draws where an outcome jumps as its latent moves") {
  const PlainModel broken({real("mean"), real("edge")}, [](Theta t, Theta z, Theta, std::size_t) {
    return t[0] + z[0] + (z[0] > t[1] ? 0.3 : 0);
  });
  const AdaptedFit fit(broken.info(), broken.sample({1, 0.4}, 3000));
  REQUIRE(fit.status() == "converged");
  CHECK_FALSE(fit.findings.by_nodes);
  CHECK_FALSE(fit.findings.exact);
  CHECK_NEAR(fit.estimates[1], 0.4, 4 * fit.errors[1]);
}

TEST_CASE("one large fit has the same bits on any number of threads") {
  constexpr std::uint32_t n = 13'001;
  const PlainModel curve(
      {real("a"), real("b"), positive("s")},
      [](Theta t, Theta z, Theta x, std::size_t) {
        return t[0] + t[1] * x[0] + t[2] * x[0] * z[0];
      },
      1, 1);
  const PlainModel sum(
      {real("mean"), positive("sd")},
      [](Theta t, Theta z, Theta, std::size_t) { return t[0] + t[1] * z[0] + z[1]; }, 2);
  for (const PlainModel* model : {&curve, &sum}) {
    const Values x =
        model == &curve ? curve.sample({1, 2, 0.5}, n, normals(n, 3, 5)) : sum.sample({1, 2}, n);
    const AdaptedFit alone(model->info(), x);
    const AdaptedFit shared(model->info(), x, {}, cpu::InstructionSet::avx512, 3);
    REQUIRE(alone.status() == "converged");
    CHECK(same_bits(alone.estimates, shared.estimates));
    CHECK(same_bits(alone.errors, shared.errors));
    CHECK(alone.misfit.statistic == shared.misfit.statistic);
    CHECK(alone.report.passes == shared.report.passes);
  }
}

TEST_CASE("simulated moments come to least squares in a large sample, by their own route") {
  const Values x = line.sample({1, 2, 0.5}, 5000, normals(5000, 3));
  const AdaptedFit fit(line.info(), x, {.options = {.method = Method::smm}});
  check_matches(fit, of_line(x));
  CHECK_FALSE(same_bits(fit.estimates, AdaptedFit(line.info(), x).estimates));
}

}  // namespace
}  // namespace advest::testing

// What `adapted` says of parameters that it cannot estimate, and that it says so of no others.
#include <cmath>

#include "tests/support/checks.hpp"
#include "tests/support/plain_model.hpp"

namespace advest::testing {
namespace {

using Theta = const double*;

void check_verdict(const AdaptedFit& fit, std::string_view status, std::uint64_t parameters) {
  CHECK(fit.status() == status);
  CHECK(fit.findings.inestimable == parameters);
}

TEST_CASE("parameters that trade off against each other are not identified, at any scale") {
  const PlainModel sum(
      {real("a"), real("b"), positive("s")},
      [](Theta t, Theta z, Theta, std::size_t) { return t[0] + t[1] + t[2] * z[0]; });
  const PlainModel product(
      {real("a"), positive("b"), positive("s")},
      [](Theta t, Theta z, Theta, std::size_t) { return t[0] * t[1] + t[2] * z[0]; });
  const PlainModel spreads(
      {real("a"), positive("s"), positive("u")},
      [](Theta t, Theta z, Theta, std::size_t) { return t[0] + t[1] * z[0] + t[2] * z[1]; }, 2);
  const PlainModel unused({real("a"), positive("s"), real("b"), positive("u")},
                          [](Theta t, Theta z, Theta, std::size_t) { return t[0] + t[1] * z[0]; });
  for (const double unit : {1.0, 1e-6, 1e6}) {
    for (const std::size_t n : {100, 3000}) {
      CAPTURE(unit);
      CAPTURE(n);
      const Values x = normals(n, n, 3 * unit, 2 * unit);
      check_verdict(AdaptedFit(sum.info(), x), "not-identified", 0b011);
      check_verdict(AdaptedFit(product.info(), x), "not-identified", 0b011);
      check_verdict(AdaptedFit(spreads.info(), x), "not-identified", 0b110);
      check_verdict(AdaptedFit(unused.info(), x), "not-identified", 0b1100);
    }
  }
}

TEST_CASE("a probit's scale is not identified, nor are the slopes of equal covariates") {
  const PlainModel scaled(
      {real("a"), real("b"), positive("s")},
      [](Theta t, Theta z, Theta x, std::size_t) {
        return t[0] + t[1] * x[0] + t[2] * z[0] > 0 ? 1.0 : 0.0;
      },
      1, 1);
  check_verdict(AdaptedFit(scaled.info(), scaled.sample({0.5, 1, 1}, 500, normals(500, 1))),
                "not-identified", 0b111);

  const PlainModel twice(
      {real("a"), real("b"), real("c"), positive("s")},
      [](Theta t, Theta z, Theta x, std::size_t) {
        return t[0] + t[1] * x[0] + t[2] * x[1] + t[3] * z[0];
      },
      1, 2);
  Values x = normals(300, 2);
  for (std::size_t i = 0; i < 300; ++i) x.push_back(3 * x[i]);
  check_verdict(AdaptedFit(twice.info(), twice.sample({1, 1, 1, 1}, 300, x)), "not-identified",
                0b0110);
}

TEST_CASE("a spread is on its bound only if the data have too little") {
  const PlainModel model(
      {real("a"), positive("s"), positive("u")},
      [](Theta t, Theta z, Theta, std::size_t) { return t[0] + t[1] * z[0] + t[2] * z[1]; }, 2);
  for (const double unit : {1.0, 1e-6, 1e6}) {
    CAPTURE(unit);
    const Values x = normals(1000, 3, 100 * unit, 2 * unit);
    const auto with = [&](double u) {
      const Values start{not_a_number, not_a_number, u * unit};
      return AdaptedFit(model.info(), x, {.start = start, .held = 0b100});
    };
    const AdaptedFit too_wide = with(2.3);
    check_verdict(too_wide, "on-bound", 0b010);
    CHECK(too_wide.estimates[1] < 0.01 * unit);
    check_verdict(with(1), "converged", 0);
  }
}

TEST_CASE("separation is named, and a rare event is not taken for it") {
  const PlainModel probit(
      {real("a"), real("b"), real("dummy")},
      [](Theta t, Theta z, Theta x, std::size_t) {
        return t[0] + t[1] * x[0] + t[2] * x[1] + z[0] > 0 ? 1.0 : 0.0;
      },
      1, 2);
  constexpr std::size_t n = 300;
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    CAPTURE(seed);
    Values covariates = normals(n, seed);
    for (std::size_t i = 0; i < n; ++i) covariates.push_back(i < 20 ? 1 : 0);
    Values x = probit.sample({0.2, 0.8, 0}, n, covariates, seed);
    std::fill_n(x.begin(), 20, 1);
    check_verdict(AdaptedFit(probit.info(), x, {.seed = seed}), "separated", 0b100);
    x[0] = 0;
    check_verdict(AdaptedFit(probit.info(), x, {.seed = seed}), "converged", 0);

    for (std::size_t i = 0; i < n; ++i) x[i] = covariates[i] > 0.3 ? 1 : 0;
    const AdaptedFit complete(probit.info(), x, {.seed = seed});
    CHECK(complete.status() == "separated");
    CHECK((complete.findings.inestimable & 0b010) != 0);
  }
}

TEST_CASE("data that the simulator cannot have made fail the fit") {
  const PlainModel gaussian(
      {real("mean"), positive("sd")},
      [](Theta t, Theta z, Theta, std::size_t) { return t[0] + t[1] * z[0]; });
  CHECK(AdaptedFit(gaussian.info(), Values(50, 3)).status() == "constant-data");
  for (const double value : {infinity, not_a_number}) {
    Values x = normals(200, 1);
    x[7] = value;
    CHECK(AdaptedFit(gaussian.info(), x).status() == "not-finite");
  }
}

}  // namespace
}  // namespace advest::testing

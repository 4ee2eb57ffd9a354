// Roots and gradients from an independent implementation; see tests/data/README.md.
#include <filesystem>
#include <map>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

struct Expected {
  double theta;
  double h;
  std::vector<double> psi;
};

// Calls `check(target, batch, expected)` for each row of this kind, on each target.
template <class Real, class Check>
void for_each_row(const std::string& kind, Check check,
                  const std::vector<Target>& where = targets()) {
  const std::map<std::string, ProblemInfo> cases{
      {"gaussian-mean-n150-lambda4", find_problem("normal-mean", "linear")},
      {"gaussian2-n100-lambda3", find_problem("normal-scale", "quadratic")},
      {"gaussian2-n200-lambda5", find_problem("normal-scale", "quadratic")},
      {"laplace-gaussian-n100-lambda2", find_problem("normal-scale", "abs-quadratic")},
      {"laplace-gaussian-n200-lambda5", find_problem("normal-scale", "abs-quadratic")}};
  for (const auto& [title, problem] : cases) {
    const std::filesystem::path folder = "tests/data/cases/" + title;
    const auto x = read_column<Real>(folder / "x.csv", 0);
    const auto z = read_column<Real>(folder / "latents.csv", 0);
    const auto z2 = read_column<Real>(folder / "latents.csv", 1);
    std::map<std::string, Expected> expected;
    for (const Fields& row : read_rows(folder / "expected.csv")) {
      if (row[0] != kind) continue;
      Expected& values = expected[row[1] + "," + row[2] + "," + row[3]];
      values = {std::stod(row[4]), std::stod(row[5]), {}};
      for (std::size_t i = 6; i < row.size(); ++i) values.psi.push_back(std::stod(row[i]));
    }
    REQUIRE(expected.size() == every_estimator().size());

    for (const Options& options : every_estimator()) {
      Batch<Real> batch{.problem = problem,
                        .options = options,
                        .n = static_cast<std::uint32_t>(x.size()),
                        .m = static_cast<std::uint32_t>(z.size()),
                        .x = x,
                        .z = z};
      if (options.scheme == Scheme::two_sample) batch.z2 = z2;
      for (const Target target : where) {
        INFO(folder.string(), " ", label(options), " on ", target.label());
        check(target, batch, expected.at(label(options)));
      }
    }
  }
}

void check_psi(const Fits& fits, const Expected& expected, double tolerance) {
  REQUIRE(fits.discriminators.size() == expected.psi.size());
  for (std::size_t i = 0; i < expected.psi.size(); ++i) {
    CHECK_NEAR(fits.discriminators[i], expected.psi[i], tolerance);
  }
}

TEST_CASE_TEMPLATE("Newton's method finds every reference root", Real, float, double) {
  constexpr double tolerance = sizeof(Real) == 4 ? 1e-4 : 1e-8;
  for_each_row<Real>("root",
                     [&](Target target, const Batch<Real>& batch, const Expected& expected) {
                       const Fits fits = fit(target, batch);
                       CHECK(fits.reports[0].status == Status::converged);
                       CHECK_NEAR(fits.estimates[0], expected.theta, tolerance);
                       check_psi(fits, expected, tolerance);
                     });
}

TEST_CASE("the wide path has the usual path's roots and standard errors") {
  const auto check = [](Target target, const Batch<double>& batch, const Expected& expected) {
    if (target.on_gpu && batch.n > 100) return;  // The emulator is slow.
    const Fits fits = fit(target, batch);
    CHECK_NEAR(fits.estimates[0], expected.theta, 1e-8);
    CHECK_NEAR(fits.standard_errors[0], fit(portable_cpu, batch).standard_errors[0], 1e-8);
    check_psi(fits, expected, 1e-8);
  };
  for_each_row<double>("root", check, wide_targets());
}

TEST_CASE("psi and h match every reference probe") {
  for_each_row<double>("probe", [](Target target, Batch<double> batch, const Expected& expected) {
    batch.options.solver = Algorithm::descent;
    batch.options.steps = 0;
    batch.start = {&expected.theta, 1};
    const Fits fits = fit(target, batch);
    CHECK(fits.estimates[0] == expected.theta);
    CHECK_NEAR(fits.gradients[0], expected.h, 1e-8);
    check_psi(fits, expected, 1e-8);
  });
}

TEST_CASE("a step of descent follows the reference gradient") {
  for_each_row<double>("probe", [](Target target, Batch<double> batch, const Expected& expected) {
    if (target.on_gpu && batch.n > 100) return;  // The emulator is slow.
    batch.options.solver = Algorithm::descent;
    batch.options.steps = 1;
    batch.options.rate = 0.01;
    batch.start = {&expected.theta, 1};
    CHECK_NEAR(fit(target, batch).estimates[0], expected.theta - 0.01 * expected.h, 1e-8);
  });
}

TEST_CASE_TEMPLATE("a long descent ends at every reference root", Real, float, double) {
  for_each_row<Real>("root", [](Target target, Batch<Real> batch, const Expected& expected) {
    if (target.on_gpu || (target.path == Path::wide && batch.n > 100)) return;
    const double start = 0.5;
    batch.options.solver = Algorithm::descent;
    batch.options.steps = 2000;
    batch.options.rate = 0.2;
    batch.start = {&start, 1};
    const Fits fits = fit(target, batch);
    CHECK(fits.reports[0].status == Status::converged);
    CHECK_NEAR(fits.estimates[0], expected.theta, sizeof(Real) == 4 ? 1e-4 : 1e-8);
  });
}

TEST_CASE("local GAN matches every reference root and probe") {
  std::size_t checked = 0;
  for (const Fields& row : read_rows("tests/data/cases/local-gan.csv")) {
    const char* const model = row[0].starts_with("gaussian-mean") ? "normal-mean" : "normal-scale";
    const std::filesystem::path folder = "tests/data/cases/" + row[0];
    const auto x = read_column<double>(folder / "x.csv", 0);
    const auto z = read_column<double>(folder / "latents.csv", 0);
    const double pilot = std::stod(row[3]);
    const double theta = std::stod(row[4]);
    Batch<double> batch{.problem = find_problem(model),
                        .options = {.method = Method::local_gan},
                        .n = static_cast<std::uint32_t>(x.size()),
                        .m = static_cast<std::uint32_t>(z.size()),
                        .x = x,
                        .z = z,
                        .pilots = {&pilot, 1}};
    if (row[1] == "probe") {
      batch.options.solver = Algorithm::descent;
      batch.options.steps = 0;
      batch.start = {&theta, 1};
    }
    for (const Target target : targets()) {
      INFO(row[0], " ", row[1], " on ", target.label());
      const Fits fits = fit(target, batch);
      CHECK_NEAR(fits.estimates[0], theta, 1e-8);
      CHECK_NEAR(fits.gradients[0], std::stod(row[5]), 1e-8);
      CHECK_NEAR(fits.discriminators[1], std::stod(row[6]), 1e-8);
    }
    ++checked;
  }
  CHECK(checked == 10);
}

TEST_CASE("the discriminator alone matches every reference probe") {
  for_each_row<double>("probe", [](Target target, Batch<double> batch, const Expected& expected) {
    if (batch.options.scheme == Scheme::two_sample) return;
    batch.options.estimand = Estimand::discriminator;
    batch.start = {&expected.theta, 1};
    const Fits fits = fit(target, batch);
    CHECK(fits.reports[0].status == Status::converged);
    CHECK(fits.estimates == fits.discriminators);
    check_psi(fits, expected, 1e-8);
  });
}

}  // namespace
}  // namespace advest::testing

// Each way of sharing out a fit, against the CPU. These run on the emulator, or on a real card.
#include <optional>

#include "kernels/cuda/plan.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/models.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

enum class Regime : std::uint8_t { warp, block, grid, wide };

template <class Real>
Regime regime_of(const Batch<Real>& batch) {
  const std::optional<cuda::Plan> plan = cuda::plan_for(batch);
  if (!plan) return Regime::wide;
  if (plan->spans_grid) return Regime::grid;
  return plan->warps == 1 ? Regime::warp : Regime::block;
}

template <class Real>
Fits check_fits(const Batch<Real>& batch, Regime regime) {
  REQUIRE(regime_of(batch) == regime);
  const Fits expected = fit({.path = batch.path}, batch);
  Fits fits = fit({.on_gpu = true, .path = batch.path}, batch);
  for (const Report& report : fits.reports) CHECK(report.status == Status::converged);
  // Warps tally draws apart, which moves the nodes a little.
  const bool rough = sizeof(Real) == 4 || (batch.path == Path::automatic && regime != Regime::warp);
  for (std::size_t i = 0; i < fits.estimates.size(); ++i) {
    CHECK_NEAR(fits.estimates[i], expected.estimates[i], rough ? 1e-4 : 1e-9);
    CHECK_RELATIVE(fits.standard_errors[i], expected.standard_errors[i], rough ? 2e-3 : 1e-6);
  }
  // Or the guard would have turned the nodes down, and the fit begun again.
  for (std::size_t i = 0; i < batch.count && batch.path == Path::automatic; ++i)
    CHECK(fits.reports[i].passes <= expected.reports[i].passes + 1);
  return fits;
}

// On a normal sample, and on all its points unless the batch takes the wide path.
template <class Real>
void check_against_cpu(Batch<Real> batch, Regime regime) {
  const auto x = draw<Real>(gpu, "normal", {0.5, 1}, batch.n, batch.count);
  batch.x = x;
  batch.path = regime == Regime::wide ? Path::wide : Path::exact;
  check_fits(batch, regime);
}

ProblemInfo scale() { return find_problem("normal-scale", "quadratic"); }
constexpr Options two_sample{.scheme = Scheme::two_sample};

TEST_SUITE("sanitised") {
  TEST_CASE_TEMPLATE("a warp for each fit agrees with the CPU", Real, float, double) {
    check_against_cpu<Real>(
        {.problem = scale(), .options = two_sample, .count = 4, .n = 101, .m = 333}, Regime::warp);
  }

  TEST_CASE("descent on a warp agrees with the CPU") {
    const Options options{.divergence = Divergence::kl, .solver = Algorithm::descent, .steps = 12};
    check_against_cpu<double>({.problem = scale(), .options = options, .n = 101, .m = 333},
                              Regime::warp);
  }

  TEST_CASE("a block agrees with the CPU, with its latents in shared memory or drawn again") {
    // Shared memory holds both samples, the first alone, and neither.
    for (const std::uint32_t m : {3001U, 9001U, 40'001U}) {
      check_against_cpu<float>({.problem = scale(), .options = two_sample, .n = 300, .m = m},
                               Regime::block);
    }
  }

  TEST_CASE("a block agrees with the CPU when only one sample is given") {
    const auto given = normal_sample(2100, 5);
    check_against_cpu<double>(
        {.problem = scale(), .options = two_sample, .n = 99, .m = 2100, .z = given}, Regime::block);
    check_against_cpu<double>(
        {.problem = scale(), .options = two_sample, .n = 99, .m = 2100, .z2 = given},
        Regime::block);
  }

  TEST_CASE_TEMPLATE("compressed fits agree with the CPU's, pass for pass", Real, float, double) {
    const auto check = [](ProblemInfo problem, const std::vector<double>& truth, std::uint32_t n,
                          std::uint32_t m, Regime regime) {
      CAPTURE(problem.model->name);
      const auto x = draw<Real>(gpu, *problem.model, truth, n);
      check_fits<Real>({.problem = problem, .n = n, .m = m, .x = x}, regime);
    };
    check(find_problem("g-and-k"), {3, 1, 1, 0.3}, 1000, 10'000, Regime::warp);
    check(find_problem("gev", "soft-steps"), {0, 1, 0.1}, 300, 3000, Regime::warp);
    check(scale(), {2}, 700, 40'001, Regime::block);
  }

  TEST_CASE("a fit that is too large for shared memory is kept in global memory") {
    ProblemInfo problem = find_problem("normal");
    problem.steps.count = 20;
    const Batch<double> batch{.problem = problem, .n = 1000, .m = 1000, .path = Path::exact};
    REQUIRE_FALSE(cuda::plan_for(batch).value_or(cuda::Plan{}).shares_fit);
    check_against_cpu(batch, Regime::warp);
    problem.steps.count = 60;
    CHECK(cuda::takes_wide_path(Batch<double>{.problem = problem, .n = 1000, .m = 1000}));
  }

  TEST_CASE_TEMPLATE(
      "covariates agree with the CPU on both paths, when fits end at different times", Real, float,
      double) {
    constexpr std::uint32_t n = 270;
    REQUIRE(has_gpu());
    auto x = draw<Real>(gpu, pair_model(), {0.5, 1.5}, n, 3,
                        converted<Real>(normal_sample(std::size_t{9} * n, 1, 1)));
    x[3 * n + 7] = std::numeric_limits<Real>::quiet_NaN();
    const std::array pilots{0.5, 1.5, 0.5, 1.5, 0.5, 1.5};
    for (const auto& [features, path] : {std::pair{Features::own, Path::exact},
                                         {Features::own, Path::wide},
                                         {Features::soft_steps, Path::exact},
                                         {Features::soft_steps, Path::wide}}) {
      const Batch<Real> batch{.problem = {&pair_model(), features, {3, 1, 0b10}},
                              .options = two_sample,
                              .count = 3,
                              .n = n,
                              .m = 2 * n,
                              .x = x,
                              .pilots = pilots,
                              .path = path};
      REQUIRE(regime_of(batch) == (path == Path::wide ? Regime::wide : Regime::warp));
      const Fits expected = fit({.instruction_set = cpu::best_instruction_set()}, batch);
      const Fits fits = fit(gpu, batch);
      CHECK(fits.reports[1].status == Status::not_finite);
      // Each back end places soft steps by itself, with features in single precision.
      const double rounding = features == Features::own ? 1e-8 : 1e-6;
      for (const std::size_t i : {0U, 1U, 4U, 5U}) {
        CHECK_NEAR(fits.estimates[i], expected.estimates[i], sizeof(Real) == 4 ? 1e-3 : rounding);
        CHECK_RELATIVE(fits.standard_errors[i], expected.standard_errors[i],
                       sizeof(Real) == 4 ? 1e-2 : 100 * rounding);
      }
    }
  }

  TEST_CASE("both paths agree with the CPU on subsamples and densities") {
    const std::array pilot{0.4, 1.1};
    for (const Method method : {Method::age, Method::local_gan, Method::nce}) {
      const bool large = method == Method::age;
      for (const Regime regime : {large ? Regime::block : Regime::warp, Regime::wide}) {
        check_against_cpu<double>({.problem = find_problem("normal"),
                                   .options = {method},
                                   .count = 2,
                                   .n = 300,
                                   .m = large ? 4200U : 600U,
                                   .start = pilot},
                                  regime);
      }
    }
  }

  TEST_CASE("the whole grid on one fit agrees with the CPU") {
    const auto x = draw<float>(gpu, "normal", {0.5, 1}, 500);
    check_fits<float>(
        {.problem = find_problem("normal"), .n = 500, .m = cuda::shared_fit_size_min, .x = x},
        Regime::grid);
  }
}

// Its exact passes would take minutes under a sanitiser.
TEST_CASE("the whole grid agrees with the CPU on every point, in one fit after another") {
  check_against_cpu<float>({.problem = find_problem("normal-mean", "linear"),
                            .count = 2,
                            .n = 1000,
                            .m = cuda::shared_fit_size_min + 3},
                           Regime::grid);
}

}  // namespace
}  // namespace advest::testing

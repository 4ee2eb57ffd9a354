// Each way of sharing out a fit, against the CPU. These run on the emulator, or on a real card.
#include <optional>

#include "kernels/cuda/plan.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/models.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

enum class Regime : std::uint8_t { warp, block, grid };

Regime regime_of(const cuda::Plan& plan) {
  if (plan.spans_grid) return Regime::grid;
  return plan.block_size == cuda::warp_size ? Regime::warp : Regime::block;
}

template <class Real>
void check_against_cpu(Batch<Real> batch, std::optional<Regime> regime) {
  REQUIRE(cuda::takes_wide_path(batch) == !regime);
  if (regime) REQUIRE(regime_of(cuda::Plan::of(batch.n, batch.m)) == *regime);
  const auto x = draw<Real>(gpu, "normal", {0.5, 1}, batch.n, batch.count);
  batch.x = x;
  const Fits expected = fit(portable_cpu, batch);
  const Fits fits = fit(gpu, batch);
  for (const Report& report : fits.reports) CHECK(report.status == Status::converged);
  for (std::size_t i = 0; i < fits.estimates.size(); ++i) {
    CHECK_NEAR(fits.estimates[i], expected.estimates[i], sizeof(Real) == 4 ? 1e-4 : 1e-9);
    CHECK_RELATIVE(fits.standard_errors[i], expected.standard_errors[i],
                   sizeof(Real) == 4 ? 2e-3 : 1e-6);
  }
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

  TEST_CASE_TEMPLATE("the wide path agrees with the CPU, when its fits end at different times",
                     Real, float, double) {
    constexpr std::uint32_t n = 270;
    REQUIRE(has_gpu());
    auto x = draw<Real>(gpu, pair_model(), {0.5, 1.5}, n, 3,
                        converted<Real>(normal_sample(std::size_t{9} * n, 1, 1)));
    x[3 * n + 7] = std::numeric_limits<Real>::quiet_NaN();
    const Batch<Real> batch{.problem = {&pair_model(), Features::soft_steps, {3, 1, 0b10}},
                            .options = two_sample,
                            .count = 3,
                            .n = n,
                            .m = 2 * n,
                            .x = x};
    // Both place the features on the CPU, with the same instructions.
    const Fits expected = fit({.instruction_set = cpu::best_instruction_set()}, batch);
    const Fits fits = fit(gpu, batch);
    CHECK(fits.reports[1].status == Status::not_finite);
    for (const std::size_t i : {0U, 1U, 4U, 5U}) {
      CHECK_NEAR(fits.estimates[i], expected.estimates[i], sizeof(Real) == 4 ? 1e-3 : 1e-8);
      CHECK_RELATIVE(fits.standard_errors[i], expected.standard_errors[i],
                     sizeof(Real) == 4 ? 1e-2 : 1e-6);
    }
  }

  TEST_CASE("the wide path agrees with the CPU on subsamples and densities") {
    const std::array pilot{0.4, 1.1};
    for (const Method method : {Method::age, Method::local_gan, Method::nce}) {
      check_against_cpu<double>({.problem = find_problem("normal"),
                                 .options = {method},
                                 .count = 2,
                                 .n = 300,
                                 .m = method == Method::age ? 4200U : 600U,
                                 .start = pilot},
                                std::nullopt);
    }
  }

  TEST_CASE("the whole grid on one fit agrees with the CPU") {
    check_against_cpu<float>({.problem = find_problem("normal-mean", "linear"),
                              .count = 2,
                              .n = 1000,
                              .m = cuda::shared_fit_size_min + 3},
                             Regime::grid);
  }
}

}  // namespace
}  // namespace advest::testing

#include <thread>

#include "tests/support/checks.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

// `share` of the way from the least workspace to the most that is useful.
Fits fit_with(const Batch<float>& batch, std::size_t threads, double share) {
  cpu::Backend backend(threads);
  const cpu::WorkspaceSize size = backend.workspace_size(batch);
  const auto spare = static_cast<double>(size.useful - size.minimum);
  // A value that is read before it is written is then not a number.
  std::vector workspace(size.minimum + static_cast<std::size_t>(share * spare), std::byte{0xFF});
  Fits fits(batch);
  CHECK_FALSE(backend.fit(batch, fits.results(), workspace));
  return fits;
}

TEST_SUITE("sanitised") {
  TEST_CASE("threads and workspace size change no bit") {
    for (const std::uint32_t m : {333U, 9001U, cpu::shared_fit_size_min + 5}) {
      const std::uint32_t count = m < cpu::shared_fit_size_min ? 9 : 1;
      const auto x = draw<float>(portable_cpu, "normal", {1, 1}, 203, count);
      for (const Path path : {Path::automatic, Path::exact}) {
        const Batch<float> batch{.problem = find_problem("normal-scale", "quadratic"),
                                 .options = {.scheme = Scheme::two_sample},
                                 .count = count,
                                 .n = 203,
                                 .m = m,
                                 .x = x,
                                 .path = path};
        const Fits first = fit_with(batch, 1, 1);
        REQUIRE(first.reports[0].status == Status::converged);
        for (const Fits& other : {fit_with(batch, 2, 0), fit_with(batch, 3, 0.7)}) {
          CHECK(same_bits(other.estimates, first.estimates));
          CHECK(same_bits(other.standard_errors, first.standard_errors));
        }
      }
    }
  }

  TEST_CASE("a cache of any size holds only latents that were drawn") {
    const auto x = draw<float>(portable_cpu, "normal", {1, 1}, 50, 1);
    const Batch<float> batch{.problem = find_problem("normal-scale", "quadratic"),
                             .n = 50,
                             .m = 100'000,
                             .x = x,
                             .path = Path::exact};
    const Fits first = fit_with(batch, 1, 1);
    // These caches end on both sides of the first warm-up's 6,250 points.
    for (int step = 0; step < 10; ++step) {
      CHECK(same_bits(fit_with(batch, 1, 0.058 + 0.001 * step).estimates, first.estimates));
    }
  }

  TEST_CASE("nor do they with soft steps, where threads take whole fits or share one") {
    for (const std::uint32_t count : {1U, 5U}) {
      const auto x = draw<float>(portable_cpu, "g-and-k", {3, 1, 2, 0.5}, 300, count);
      for (const Path path : {Path::automatic, Path::exact, Path::wide}) {
        const Batch<float> batch{.problem = find_problem("g-and-k"),
                                 .count = count,
                                 .n = 300,
                                 .m = 30'001 / count,
                                 .x = x,
                                 .path = path};
        const Fits first = fit_with(batch, 1, 1);
        REQUIRE(first.reports[0].status == Status::converged);
        for (const Fits& other :
             {fit_with(batch, 2, 0), fit_with(batch, 3, 0.7), fit_with(batch, 3, 1)}) {
          CHECK(same_bits(other.estimates, first.estimates));
          CHECK(same_bits(other.standard_errors, first.standard_errors));
        }
      }
    }
  }

  TEST_CASE("separate handles work at the same time") {
    const auto x = draw<float>(portable_cpu, "normal", {1, 1}, 100, 50);
    const Batch<float> batch{.problem = find_problem("normal-scale", "quadratic"),
                             .count = 50,
                             .n = 100,
                             .m = 500,
                             .x = x};
    const Fits alone = fit_with(batch, 1, 1);
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
      caller =
          std::jthread([&] { CHECK(same_bits(fit_with(batch, 2, 1).estimates, alone.estimates)); });
    }
  }
}

TEST_CASE("a fit shared among threads matches the sample means") {
  constexpr std::uint32_t m = cpu::shared_fit_size_min + 77;
  const auto x = converted<float>(normal_sample(1000, 1, 3));
  const auto z = converted<float>(normal_sample(m, 2));
  double expected = 0;
  for (const double value : x) expected += value / 1000;
  for (const double value : z) expected -= value / m;
  const Batch<float> batch{
      .problem = find_problem("normal-mean", "linear"), .n = 1000, .m = m, .x = x, .z = z};
  CHECK_NEAR(fit_with(batch, 2, 1).estimates[0], expected, 2e-6);

  Fits fits(batch);
  CHECK(cpu::Backend().fit(batch, fits.results(), {}).code == ErrorCode::workspace_too_small);
}

}  // namespace
}  // namespace advest::testing

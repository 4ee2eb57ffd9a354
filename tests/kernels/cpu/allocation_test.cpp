// The linker sends this program's allocations, the C++ library's included, through these wrappers.
#include <atomic>

#include "tests/support/checks.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/targets.hpp"

namespace {

std::atomic<std::size_t> allocation_count = 0;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define COUNT_CALLS(Result, function, parameters, arguments) \
  extern "C" Result __real_##function parameters;            \
  extern "C" Result __wrap_##function parameters {           \
    ++allocation_count;                                      \
    return __real_##function arguments;                      \
  }
COUNT_CALLS(void*, malloc, (std::size_t size), (size))
COUNT_CALLS(void*, calloc, (std::size_t count, std::size_t size), (count, size))
COUNT_CALLS(void*, realloc, (void* old, std::size_t size), (old, size))
COUNT_CALLS(void*, aligned_alloc, (std::size_t unit, std::size_t size), (unit, size))
COUNT_CALLS(int, posix_memalign, (void** out, std::size_t unit, std::size_t size),
            (out, unit, size))
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

namespace advest::testing {
namespace {

TEST_CASE_TEMPLATE("nothing is allocated after start-up", Real, float, double) {
  const std::vector<std::pair<const char*, std::uint32_t>> cases{
      {"quadratic", 500},  {"quadratic", 20'000},  {"quadratic", cpu::shared_fit_size_min},
      {"soft-steps", 500}, {"soft-steps", 20'000}, {"mlp", 500}};
  for (const auto& [features, m] : cases) {
    for (const Algorithm solver : {Algorithm::newton, Algorithm::descent, Algorithm::adam}) {
      if (solver != Algorithm::adam && std::string_view(features) == "mlp") continue;
      const std::size_t at_start = allocation_count;
      cpu::Backend backend(2);
      const std::vector<double> truth{1, 1};
      std::vector<Real> x(200);
      const Batch<Real> batch{
          .problem = find_problem("normal", features),
          .options = {.scheme = Scheme::two_sample, .solver = solver, .steps = 3, .updates = 1},
          .count = 2,
          .n = 100,
          .m = m,
          .x = x};
      const Draw<Real> draw{
          .model = batch.problem.model, .parameters = truth, .count = 2, .n = 100, .x = x};
      const cpu::WorkspaceSize size = backend.workspace_size(batch);
      std::vector<std::byte> workspace((size.minimum + size.useful) / 2);
      Fits fits(batch);
      REQUIRE(allocation_count > at_start);  // The counter works.

      const std::size_t before = allocation_count;
      const bool failed = backend.draw(draw) || backend.fit(batch, fits.results(), workspace);
      const std::size_t after = allocation_count;
      CHECK_FALSE(failed);
      CHECK(fits.reports[1].passes > 0);
      CHECK(after == before);
    }
  }
}

TEST_CASE("soft steps that the model places allocate nothing") {
  cpu::Backend backend(2);
  const auto x = draw<float>(portable_cpu, "normal-2d", {1, 2}, 100, 2);
  const Batch<float> batch{
      .problem = find_problem("normal-2d"), .count = 2, .n = 100, .m = 500, .x = x};
  std::vector<std::byte> workspace(backend.workspace_size(batch).minimum);
  Fits fits(batch);

  const std::size_t before = allocation_count;
  const bool failed = static_cast<bool>(backend.fit(batch, fits.results(), workspace));
  const std::size_t after = allocation_count;
  CHECK_FALSE(failed);
  CHECK(fits.reports[1].status == Status::converged);
  CHECK(after == before);
}

TEST_CASE("adapted allocates nothing either") {
  cpu::Backend backend(2);
  const std::vector<double> truth{3, 1, 2, 0.5};
  std::vector<float> x(400);
  const Batch<float> batch{.problem = find_problem("g-and-k"),
                           .options = {.method = Method::adapted},
                           .count = 2,
                           .n = 200,
                           .x = x};
  REQUIRE_FALSE(backend.draw<float>(
      {.model = batch.problem.model, .parameters = truth, .count = 2, .n = 200, .x = x}));
  std::vector<std::byte> workspace(backend.workspace_size(batch).useful);
  std::array<Report, 2> reports;
  std::array<double, 8> estimates{};
  std::array<double, 8> errors{};

  const std::size_t before = allocation_count;
  const bool failed =
      static_cast<bool>(backend.fit(batch, {reports, estimates, errors}, workspace));
  const std::size_t after = allocation_count;
  CHECK_FALSE(failed);
  CHECK(reports[1].status == Status::converged);
  CHECK(after == before);
}

TEST_CASE("nor does a graph's interpreter") {
  WrittenGraph graph(2, 1);
  const int scaled = graph("multiply", {graph("exp", {graph("theta", {1})}), graph("latent", {0})});
  graph.results = {graph("add", {graph("theta", {0}), scaled})};
  const auto x = converted<float>(normal_sample(200, 1));
  const Batch<float> batch{.problem = {&graph.load()}, .n = 200, .m = 400, .x = x};
  cpu::Backend backend(2);
  std::vector<std::byte> workspace(backend.workspace_size(batch).useful);
  Fits fits(batch);

  const std::size_t before = allocation_count;
  const bool failed = static_cast<bool>(backend.fit(batch, fits.results(), workspace));
  const std::size_t after = allocation_count;
  CHECK_FALSE(failed);
  CHECK(fits.reports[0].status == Status::converged);
  CHECK(after == before);
}

}  // namespace
}  // namespace advest::testing

// The default method on a GPU. These run on the emulator, or on a real card.
#include "host/run/runner.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/models.hpp"
#include "tests/support/normal_models.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

// The two back ends round the features apart, in single precision.
template <class Real>
Fits check_as_on_cpu(const Batch<Real>& batch) {
  const Fits expected = fit(portable_cpu, batch);
  Fits found = fit(gpu, batch);
  for (std::size_t i = 0; i < batch.count; ++i) {
    REQUIRE(found.reports[i].status == Status::converged);
    CHECK(found.findings[i].feature_count == expected.findings[i].feature_count);
    CHECK(found.findings[i].exact == expected.findings[i].exact);
    CHECK_NEAR(found.misfits[i].statistic, expected.misfits[i].statistic, 0.1);
  }
  for (std::size_t j = 0; j < found.estimates.size(); ++j) {
    const double tolerance = 0.01 * expected.standard_errors[j];
    CHECK_NEAR(found.estimates[j], expected.estimates[j], tolerance);
    CHECK_NEAR(found.standard_errors[j], expected.standard_errors[j], tolerance);
    CHECK_NEAR(found.intervals[2 * j], expected.intervals[2 * j], 2 * tolerance);
  }
  return found;
}

TEST_SUITE("sanitised") {
  TEST_CASE("on the card, adapted is near the normal's MLE, and a fit is the same in any batch") {
    REQUIRE(has_gpu());
    constexpr std::uint32_t n = 150;
    const auto x = converted<float>(normal_sample(std::size_t{2} * n, 1, 3, 2));
    Batch<float> batch{.problem = find_problem("normal"),
                       .options = {.method = Method::adapted},
                       .count = 2,
                       .n = n,
                       .x = x};
    const Fits both = check_as_on_cpu(batch);
    const Mle mle = of_gaussian(Values(x.begin(), x.begin() + n));
    for (const std::size_t j : {0, 1}) {
      CHECK_NEAR(both.estimates[j], mle.estimates[j], 0.6 * mle.errors[j]);
      CHECK_RELATIVE(both.standard_errors[j], mle.errors[j], 0.25);
    }
    batch.count = batch.first_replication = 1;
    batch.x = batch.x.last(n);
    CHECK(same_bits(fit(gpu, batch).estimates, {both.estimates[2], both.estimates[3]}));
  }

  TEST_CASE("the card takes covariates, two outcomes, weights and clusters as the CPU does") {
    REQUIRE(has_gpu());
    constexpr std::uint32_t n = 120;  // The last group of rows is not whole.
    std::vector<double> weights(n);
    std::vector<std::uint32_t> clusters(n);
    for (std::uint32_t i = 0; i < n; ++i) {
      weights[i] = 1 + i % 3;
      clusters[i] = i / 2;
    }
    check_as_on_cpu<double>({.problem = {&pair_model()},
                             .options = {.method = Method::adapted},
                             .n = n,
                             .m = 8 * n,
                             .x = sample_of_pair(n),
                             .clusters = clusters,
                             .weighted = true,
                             .weights = weights});
  }

  TEST_CASE("the card fits a graph that jumps by secants, as the CPU does") {
    REQUIRE(has_gpu());
    WrittenGraph graph(1, 1);
    graph.results = {graph("floor", {graph("add", {graph("theta", {0}), graph("latent", {0})})})};
    const ModelInfo& model = graph.load();
    std::vector<Cell> cells(1);
    cells[0].problem = {&model};
    cells[0].options.method = Method::adapted;
    cells[0].truth = &model;
    cells[0].truth_parameters = {0.3};
    cells[0].precision = Precision::double_;
    cells[0].n = 100;
    cells[0].m = 2000;
    cells[0].estimate_names = {"a"};
    const Work work = Work::of(cells, 3, 1, 1);
    const auto upper_end_on = [&](Runner& runner) {
      double end = not_a_number;
      runner.run(work, need(runner, work).minimum, [&](const FinishedBatch& batch) {
        CHECK(batch.results.reports[0].status == Status::converged);
        CHECK_FALSE(batch.results.findings[0].exact);
        end = batch.results.intervals[1];
      });
      return end;
    };
    // A standard error is about 0.1.
    CHECK_NEAR(upper_end_on(*make_cuda_runner({})), upper_end_on(*make_cpu_runner(1, {})), 0.002);
  }
}

TEST_CASE("the card fits simulated moments of a model's own features as the CPU does") {
  REQUIRE(has_gpu());
  constexpr std::uint32_t n = 112;
  check_as_on_cpu<double>({.problem = {&pair_model(), Features::own},
                           .options = {.method = Method::smm},
                           .n = n,
                           .m = 8 * n,
                           .x = sample_of_pair(n)});
}

TEST_CASE("the card fits g-and-k by the default method as the CPU does") {
  REQUIRE(has_gpu());
  check_as_on_cpu<double>({.problem = find_problem("g-and-k"),
                           .options = {.method = Method::adapted},
                           .count = 4,
                           .n = 1000,
                           .x = draw<double>(portable_cpu, "g-and-k", {3, 1, 2, 0.5}, 1000, 4)});
}

}  // namespace
}  // namespace advest::testing

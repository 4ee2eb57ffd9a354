// Traced models on a GPU, against the CPU. These run on the emulator, or on a real card.
#include "kernels/cuda/graph.hpp"

#include "host/run/runner.hpp"
#include "kernels/cuda/graph_plan.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/graphs.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

// a + exp(b) z, which is curved. It also keeps `kept` values that never win a maximum.
const ModelInfo& log_scale_graph(int kept) {
  WrittenGraph graph(2, 1);
  const int z = graph("latent", {0});
  int y = graph("multiply", {graph("exp", {graph("theta", {1})}), z});
  y = graph("add", {graph("theta", {0}), y});
  std::vector<int> floors(kept);
  for (int t = 0; t < kept; ++t) floors[t] = graph("subtract", {z, graph.constant(1000 + t)});
  for (int round = 0; round < 2; ++round) {
    for (const int floor : floors) y = graph("maximum", {y, floor});
  }
  graph.results = {y};
  return graph.load();
}

std::vector<double> estimates_and_errors(Runner& runner, const Work& work) {
  std::vector<double> all;
  runner.run(work, need(runner, work).minimum, [&](const FinishedBatch& batch) {
    const Results& results = batch.results;
    for (const Report& report : results.reports) CHECK(report.status == Status::converged);
    all.insert(all.end(), results.estimates.begin(), results.estimates.end());
    all.insert(all.end(), results.standard_errors.begin(), results.standard_errors.end());
  });
  return all;
}

TEST_SUITE("sanitised") {
  TEST_CASE("a graph draws and fits on the card as on the CPU, with blocks of any size") {
    REQUIRE(has_gpu());
    for (const auto& [precision, kept] :
         {std::pair{Precision::single, 0}, {Precision::double_, 30}}) {
      const ModelInfo& model = log_scale_graph(kept);
      REQUIRE_FALSE(cuda::DeviceGraph::check(model));
      const auto plan = cuda::GraphPlan<double>::of(model.entries->bytecode->programs[0]);
      CHECK((plan.block_size < tile_size) == (kept > 0));
      std::vector<Cell> cells(1);
      cells[0].problem = {&model, Features::quadratic};
      cells[0].truth = &model;
      cells[0].truth_parameters = {0.3, -0.2};
      cells[0].precision = precision;
      cells[0].n = 150;
      cells[0].m = 300;
      cells[0].estimate_names = {"a", "b"};
      const Work work = Work::of(cells, 3, 1, 1);
      const auto found = estimates_and_errors(*make_cuda_runner({}), work);
      const auto expected = estimates_and_errors(*make_cpu_runner(1, {}), work);
      REQUIRE(found.size() == 4);
      for (std::size_t i = 0; i < found.size(); ++i)
        CHECK_NEAR(found[i], expected[i], precision == Precision::single ? 1e-4 : 1e-9);
    }
  }
}

TEST_CASE("a graph that a block's shared memory cannot hold is left to the CPU") {
  CHECK_FALSE(cuda::DeviceGraph::check(log_scale_graph(250)));
  CHECK(cuda::DeviceGraph::check(log_scale_graph(800)));
}

}  // namespace
}  // namespace advest::testing

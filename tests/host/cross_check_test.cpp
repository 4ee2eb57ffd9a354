#include "host/run/cross_check.hpp"

#include <stdexcept>

#include "host/study/study.hpp"
#include "tests/support/checks.hpp"

namespace advest {
namespace {

// Runs a study on the CPU as if it were the GPU, and lets `spoil` at each batch before the check.
void run_checked(const std::function<void(const FinishedBatch&)>& spoil,
                 const std::string& keys = "") {
  const LoadedStudy study = load_study(
      {"s.toml",
       "n = [100, 200]\ntruth = { model = 'normal', parameters = { mean = 1, sd = 1 } }\n"
       "estimator.model = 'normal'\nestimator.method = 'age'\n" +
           keys});
  const Work work = Work::of(study.cells, 0, 4, 5);
  const auto checker = make_cpu_runner(1, cpu::InstructionSet::baseline);
  const auto runner = make_cpu_runner(1, cpu::best_instruction_set());
  CrossCheck check(work, *checker, 0);
  runner->run(work, need(*runner, work).minimum, [&](const FinishedBatch& batch) {
    spoil(batch);
    check.compare(batch);
  });
}

TEST_CASE("the cross-check passes sound results, and one odd replication") {
  CHECK_NOTHROW(run_checked([](const FinishedBatch&) {}));
  CHECK_NOTHROW(run_checked([](const FinishedBatch& batch) {
    if (batch.first_replication == 4) batch.results.estimates[0] += 1;
  }));
}

TEST_CASE("the cross-check stops on wrong estimates, errors or statuses in the last cell") {
  const std::vector<std::function<void(const Results&)>> faults{
      [](const Results& results) { results.estimates[1] += 0.02; },
      [](const Results& results) { results.estimates[0] = not_a_number; },
      [](const Results& results) { results.standard_errors[0] *= 1.2; },
      [](const Results& results) { results.reports[0].status = Status::no_root; }};
  for (const auto& fault : faults) {
    CHECK_THROWS_AS(run_checked([&](const FinishedBatch& batch) {
                      if (batch.cell == 1) fault(batch.results);
                    }),
                    std::runtime_error);
  }
}

TEST_CASE("the cross-check judges a network, which has no errors, by the spread of its fits") {
  const std::string keys = "estimator.features = 'mlp'\nestimator.layers.widths = [2]\nlambda = 1";
  CHECK_NOTHROW(run_checked([](const FinishedBatch&) {}, keys));
  CHECK_THROWS_AS(
      run_checked([](const FinishedBatch& batch) { batch.results.estimates[0] += 0.5; }, keys),
      std::runtime_error);
}

}  // namespace
}  // namespace advest

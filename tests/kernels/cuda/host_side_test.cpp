// Buffers, streams, batching and errors, on the emulated card.
#include <stdexcept>

#include "host/run/runner.hpp"
#include "tests/emulator/emulator.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/device_buffer.hpp"
#include "tests/support/models.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

struct FreshCard {
  FreshCard() { emulator::card() = {}; }
  FreshCard(const FreshCard&) = delete;
  FreshCard& operator=(const FreshCard&) = delete;
  ~FreshCard() { emulator::card() = {}; }
};

Cell small_cell(Precision precision, std::uint32_t m) {
  Cell cell;
  cell.truth = find_model("normal");
  cell.truth_parameters = {1, 1};
  cell.problem = find_problem("normal-mean", "linear");
  cell.precision = precision;
  cell.n = 400;
  cell.m = m;
  cell.estimate_names = {"mean"};
  return cell;
}

// Also checks that the batches come in order.
std::vector<double> estimates(Runner& runner, const Work& work, std::size_t bytes) {
  std::vector<double> all;
  runner.run(work, bytes, [&](const FinishedBatch& batch) {
    CHECK(batch.cell * work.longest_part + batch.first_replication - work.parts[0].first ==
          all.size());
    all.insert(all.end(), batch.results.estimates.begin(), batch.results.estimates.end());
  });
  return all;
}

TEST_SUITE("sanitised") {
  TEST_CASE_FIXTURE(FreshCard, "a fit is enqueued without synchronising or allocating") {
    const DeviceStream stream;
    const DeviceBuffer<double> x(normal_sample(50, 1), stream);
    const Batch<double> batch{
        .problem = find_problem("normal-mean", "linear"), .n = 50, .m = 50, .x = x.span()};
    const DeviceBuffer<std::byte> workspace(cuda::workspace_size(batch));
    const DeviceBuffer<Report> reports(1);
    const DeviceBuffer<double> values(2);
    const Results results{reports.span(), values.span().first(1), values.span().last(1)};
    CHECK(cuda::fit(batch, results, workspace.span().subspan(1), stream.handle()).code ==
          ErrorCode::workspace_too_small);

    REQUIRE(cudaStreamSynchronize(nullptr) != cudaSuccess);  // The caller's error is not ours.
    const std::size_t allocations = emulator::card().allocation_count;
    REQUIRE_FALSE(cuda::fit(batch, results, workspace.span(), stream.handle()));
    CHECK(emulator::card().allocation_count == allocations);
    CHECK(emulator::card().synchronisation_count == 0);
    CHECK(emulator::card().open_ranges == 0);
    CHECK(emulator::card().library_load_count == 0);
    std::vector<Report> report(1);
    reports.download(report, stream);
    CHECK(report[0].status == Status::converged);
  }

  TEST_CASE_FIXTURE(FreshCard, "a batch takes two launches, however many passes it needs") {
    const auto x = draw<float>(portable_cpu, "g-and-k", {3, 1, 1, 0.3}, 200, 2);
    std::vector<std::uint32_t> passes;
    for (const Algorithm solver : {Algorithm::newton, Algorithm::descent}) {
      emulator::card() = {};
      const Fits fits = fit<float>({.on_gpu = true, .path = Path::automatic},
                                   {.problem = find_problem("g-and-k"),
                                    .options = {.solver = solver, .steps = 10},
                                    .count = 2,
                                    .n = 200,
                                    .m = 400,
                                    .x = x});
      passes.push_back(fits.reports[0].passes);
      CHECK(emulator::card().launch_count == 2);  // The first marks the reports as not run.
      CHECK(emulator::card().library_load_count == 0);
    }
    CHECK(passes[0] > 5);
    CHECK(passes[1] > passes[0]);
  }

  TEST_CASE_FIXTURE(FreshCard, "adapted takes two launches too, and placing steps adds a third") {
    REQUIRE(has_gpu());
    constexpr std::uint32_t n = 64;
    fit<double>(gpu, {.problem = find_problem("normal"),
                      .options = {.method = Method::adapted, .resampled = true},
                      .count = 2,
                      .n = n,
                      .x = normal_sample(std::size_t{2} * n, 1)});
    CHECK(emulator::card().launch_count == 2);
    const std::size_t waits_for_results = emulator::card().synchronisation_count;

    emulator::card() = {};
    const std::array pilot{0.5, 1.5};
    const Fits fits =
        fit<double>(gpu, {.problem = {&pair_model(), Features::soft_steps, {3, 1, 0, 1}},
                          .n = n,
                          .m = 2 * n,
                          .x = sample_of_pair(n),
                          .pilots = pilot});
    CHECK(fits.reports[0].status == Status::converged);
    CHECK(emulator::card().launch_count == 3);
    CHECK(emulator::card().synchronisation_count <= waits_for_results);
  }

  TEST_CASE_FIXTURE(FreshCard, "the runner keeps to its budget, which changes no bit") {
    const std::vector cells{small_cell(Precision::single, 100), small_cell(Precision::double_, 60)};
    const Work work = Work::of(cells, 7, 2, 5);
    const auto runner = make_cuda_runner({});
    const MemoryNeed memory = need(*runner, work);
    REQUIRE(memory.minimum < memory.useful);

    const auto tight = estimates(*runner, work, memory.minimum);
    CHECK(emulator::card().device_bytes_max <= memory.minimum);
    CHECK(emulator::card().allocation_count == 4);  // Device and pinned, for each of two channels.
    CHECK(emulator::card().busy_streams_max == 2);
    CHECK(emulator::live_resource_count() == 0);
    CHECK(same_bits(estimates(*runner, work, memory.useful), tight));

    const auto cpu = make_cpu_runner(1, cpu::InstructionSet::baseline);
    const auto expected = estimates(*cpu, work, need(*cpu, work).useful);
    REQUIRE(tight.size() == 10);
    for (std::size_t i = 0; i < tight.size(); ++i) CHECK_NEAR(tight[i], expected[i], 1e-5);
  }

  TEST_CASE_FIXTURE(FreshCard, "a trace comes back from the card") {
    const std::vector cells{small_cell(Precision::double_, 100)};
    Work work = Work::of(cells, 0, 0, 1);
    work.trace_size = 20;
    const auto runner = make_cuda_runner({});
    runner->run(work, need(*runner, work).minimum, [](const FinishedBatch& batch) {
      const std::size_t last = batch.results.reports[0].passes - 1;
      CHECK(batch.results.trace[last].move == Move::stop);
      CHECK_NEAR(batch.results.trace_thetas[last], batch.results.estimates[0], 1e-8);
    });
  }

  TEST_CASE_FIXTURE(FreshCard, "whichever CUDA call fails, the run stops and frees everything") {
    const std::vector cells{small_cell(Precision::single, 40)};
    const Work work = Work::of(cells, 0, 0, 3);
    const auto runner = make_cuda_runner({});
    const std::size_t bytes = need(*runner, work).minimum;
    estimates(*runner, work, bytes);
    // The last two only wait for idle streams, before their buffers are freed.
    const std::size_t call_count = emulator::card().call_count - 2;
    REQUIRE(call_count > 15);
    for (std::size_t call = 1; call <= call_count; ++call) {
      CAPTURE(call);
      emulator::card() = {.failing_call = call};
      CHECK_THROWS_AS(estimates(*runner, work, bytes), std::runtime_error);
      CHECK(emulator::live_resource_count() == 0);
      CHECK(emulator::card().open_ranges == 0);
    }
  }

  TEST_CASE_FIXTURE(
      FreshCard, "a wide run uploads its rows, keeps to its budget, and stops if any call fails") {
    std::vector cells{small_cell(Precision::double_, 40)};
    cells[0].path = Path::wide;
    cells[0].n = 40;
    cells[0].truth = nullptr;
    cells[0].given = std::make_shared<GivenRows>(RealSample{normal_sample(40, 1), 40});
    const Work work = Work::of(cells, 0, 0, 1);
    const auto runner = make_cuda_runner({});
    const std::size_t bytes = need(*runner, work).minimum;
    const auto cpu = make_cpu_runner(1, cpu::InstructionSet::baseline);
    CHECK_NEAR(estimates(*runner, work, bytes)[0],
               estimates(*cpu, work, need(*cpu, work).useful)[0], 1e-10);
    CHECK(emulator::card().product_count > 0);
    CHECK(emulator::card().allocation_count == 4);
    CHECK(emulator::card().device_bytes_max <= bytes);
    // Those up to the second pass are of every kind.
    for (std::size_t call = 1; call <= 40; ++call) {
      CAPTURE(call);
      emulator::card() = {.failing_call = call};
      CHECK_THROWS_AS(estimates(*runner, work, bytes), std::runtime_error);
      CHECK(emulator::live_resource_count() == 0);
      CHECK(emulator::card().open_ranges == 0);
    }
  }

  TEST_CASE_FIXTURE(FreshCard, "ranks take the cards in turn") {
    choose_gpu(3);
    CHECK(emulator::card().chosen_device == 1);
  }

  TEST_CASE_FIXTURE(FreshCard, "a kernel that does nothing is an error, not a result") {
    const std::vector cells{small_cell(Precision::single, 40)};
    const Work work = Work::of(cells, 0, 0, 2);
    const auto runner = make_cuda_runner({});
    emulator::card().runs_fits = false;
    CHECK_THROWS_WITH(estimates(*runner, work, need(*runner, work).useful),
                      "the GPU left a fit undone");
  }

  TEST_CASE_FIXTURE(FreshCard, "a missing, old or unusable card is no device") {
    cuda::Device device;
    CHECK_FALSE(cuda::find_device(device));
    CHECK(std::string(device.name.data()) == "Emulated GPU");
    emulator::card().major_version = 7;
    CHECK(cuda::find_device(device).code == ErrorCode::no_device);
    emulator::card() = {.failing_call = 3};  // Loading a kernel.
    CHECK(cuda::find_device(device).code == ErrorCode::no_device);
    emulator::card() = {.present = false};
    CHECK(cuda::find_device(device).code == ErrorCode::no_device);
    CHECK(cudaGetLastError() == cudaSuccess);
  }

  TEST_CASE_FIXTURE(FreshCard, "the emulator reports a barrier that a thread never reaches") {
    const DeviceStream stream;
    const cudaLaunchConfig_t config{
        .gridDim = dim3(1), .blockDim = dim3(2), .stream = stream.handle()};
    REQUIRE(emulator::launch(config, [] {
              if (threadIdx.x == 0) __syncthreads();
            }) == cudaSuccess);
    CHECK(cudaStreamSynchronize(stream.handle()) == cudaErrorLaunchFailure);
  }
}

TEST_CASE_FIXTURE(FreshCard, "the emulator reports a leader that shares a pointer to its stack") {
  const DeviceStream stream;
  const cudaLaunchConfig_t config{
      .gridDim = dim3(1), .blockDim = dim3(32), .dynamicSmemBytes = 8, .stream = stream.handle()};
  REQUIRE(emulator::launch(config, [] {
            const std::array<int, 2048> local{};
            if (threadIdx.x == 0) new (emulator::shared_memory()) const int*(local.data());
            __syncwarp();
          }) == cudaSuccess);
  CHECK(cudaStreamSynchronize(stream.handle()) == cudaErrorLaunchFailure);
}

}  // namespace
}  // namespace advest::testing

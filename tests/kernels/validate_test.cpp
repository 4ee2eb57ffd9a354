#include <functional>

#include "tests/support/checks.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

TEST_CASE("a mistaken call is refused with its reason, and writes nothing") {
  const auto x = normal_sample(20, 1);
  const double negative = -1;
  using Mistake = std::function<void(Batch<double>&, Results&)>;
  const std::vector<std::pair<std::string, Mistake>> mistakes{
      {"model is null", [](auto& batch, auto&) { batch.problem = find_problem("normal", "none"); }},
      {"x must hold", [](auto& batch, auto&) { batch.n = 21; }},
      {"number of features", [](auto& batch, auto&) { batch.m = 2; }},
      {"number of features", [](auto& batch, auto&) { batch.n = 0; }},
      {"at most 1,000,000,000", [](auto& batch, auto&) { batch.m = m_max + 1; }},
      {"z and z2", [&](auto& batch, auto&) { batch.z = std::span(x).first(19); }},
      {"two-sample", [&](auto& batch, auto&) { batch.z2 = x; }},
      {"bounds", [&](auto& batch, auto&) { batch.start = {&negative, 1}; }},
      {"start must be", [&](auto& batch, auto&) { batch.start = x; }},
      {"rate", [](auto& batch, auto&) { batch.options.rate = not_a_number; }},
      {"steps", [](auto& batch, auto&) { batch.options.steps = steps_max + 1; }},
      {"updates", [](auto& batch, auto&) { batch.options.updates = 0; }},
      {"needs the solver adam", [](auto& batch, auto&) { batch.problem.features = Features::mlp; }},
      {"128 units", [](auto& batch, auto&) { batch.problem.layers = {{129}}; }},
      {"first_replication", [](auto& batch, auto&) { batch.first_replication = ~0U; }},
      {"log density", [](auto& batch, auto&) { batch = {find_problem("laplace"), {Method::mle}}; }},
      {"pilots must", [&](auto& batch, auto&) { batch.pilots = x; }},
      {"no features of its own",
       [](auto& batch, auto&) { batch.problem.features = Features::own; }},
      {"no parameter to estimate", [](auto& batch, auto&) { batch.held = 1; }},
      {"influences", [](auto&, auto& results) { results.influences = results.estimates; }},
      {"every parameter's value",
       [](auto& batch, auto&) { batch.options.estimand = Estimand::discriminator; }},
      {"reports", [](auto&, auto& results) { results.reports = {}; }},
      {"estimates", [](auto&, auto& results) { results.estimates = {}; }},
      {"discriminators", [](auto&, auto& results) { results.discriminators = results.estimates; }}};
  for (const auto& [reason, mistake] : mistakes) {
    Batch<double> batch{
        .problem = find_problem("normal-scale", "quadratic"), .n = 20, .m = 20, .x = x};
    Fits fits(batch);
    Results results = fits.results();
    mistake(batch, results);
    for (const Error error :
         {cpu::Backend().fit(batch, results, {}), cuda::fit(batch, results, {}, nullptr)}) {
      CHECK(error.code == ErrorCode::invalid_argument);
      CHECK_MESSAGE(std::string(error.message).find(reason) != std::string::npos, reason);
    }
    CHECK(fits.reports[0].status == Status::not_run);
  }
}

TEST_CASE("a mistaken draw is refused") {
  std::vector<float> x(10);
  const auto code = [&](const char* model, const std::vector<double>& parameters, std::uint32_t n) {
    const Draw<float> draw{.model = find_model(model), .parameters = parameters, .n = n, .x = x};
    return cpu::Backend().draw(draw).code;
  };
  CHECK(code("normal", {0, 1}, 10) == ErrorCode::none);
  CHECK(code("none", {0, 1}, 10) == ErrorCode::invalid_argument);
  CHECK(code("normal", {0}, 10) == ErrorCode::invalid_argument);
  CHECK(code("normal", {0, 0}, 10) == ErrorCode::invalid_argument);
  CHECK(code("normal", {0, 1}, 11) == ErrorCode::invalid_argument);
}

}  // namespace
}  // namespace advest::testing

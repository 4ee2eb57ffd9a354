// Fits by `adapted` of simulators that make a whole sample at a time.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/support/checks.hpp"
#include "tests/support/plain_model.hpp"

namespace advest::testing {
namespace {

// y = a + b x + s z, as a black box that keeps a record of its calls.
struct BoxedLine {
  PlainModel plain{{real("a"), real("b"), positive("s")},
                   [](const double* t, const double* z, const double* x, std::size_t) {
                     return t[0] + t[1] * x[0] + t[2] * z[0];
                   },
                   1,
                   1};
  ModelEntries entries = *plain.info().entries;
  ModelInfo info = plain.info();
  double slope_max = infinity;  // It fails beyond this.
  std::vector<std::size_t> sizes;
  std::uint32_t longest_batch = 0;
  std::uint32_t failures = 0;

  BoxedLine() {
    entries.black_box = {this, simulate};
    info.entries = &entries;
    info.route = Route::black_box;
  }

  static void simulate(void* context, const CallInputs& in, BlackBoxCall* calls,
                       std::uint32_t count) {
    BoxedLine& self = *static_cast<BoxedLine*>(context);
    self.longest_batch = std::max(self.longest_batch, count);
    for (BlackBoxCall& call : std::span(calls, count)) {
      const double* const t = call.theta;
      self.sizes.push_back(in.points);
      call.failed = t[1] > self.slope_max;
      self.failures += call.failed ? 1 : 0;
      // Rejection sampling leaves a generator in another state whenever the bound moves.
      std::mt19937_64 random(in.seed);
      for (std::size_t i = 0; i < in.points && !call.failed; ++i) {
        if (self.info.latents.empty()) random.discard(std::poisson_distribution(t[2])(random) % 3);
        const double z =
            self.info.latents.empty() ? std::normal_distribution()(random) : in.latents[i];
        call.outcomes[i] = t[0] + t[1] * in.covariates[i] + t[2] * z;
      }
    }
  }

  [[nodiscard]] Values sample(std::uint32_t n) const {
    return plain.sample({1, 2, 0.5}, n, normals(n, n));
  }
};

void check_against_least_squares(const AdaptedFit& fit, std::span<const double> sample,
                                 double allowance) {
  const std::size_t size = sample.size() / 2;
  const auto n = static_cast<double>(size);
  const auto mean_product = [&](auto a, auto b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / n -
           std::reduce(a.begin(), a.end()) * std::reduce(b.begin(), b.end()) / (n * n);
  };
  const auto y = sample.first(size);
  const auto x = sample.last(size);
  const double slope = mean_product(x, y) / mean_product(x, x);
  const double sd = std::sqrt(mean_product(y, y) - slope * mean_product(x, y));
  const double error = sd / std::sqrt(n * mean_product(x, x));
  REQUIRE(fit.status() == "converged");
  CHECK(std::abs(fit.estimates[1] - slope) < allowance * error);
  CHECK(std::abs(fit.estimates[2] - sd) < allowance * sd / std::sqrt(2 * n));
  CHECK(fit.errors[1] > 0.9 * error);
  CHECK(fit.errors[1] < 1.25 * error);
}

TEST_CASE("a black box is called on whole samples, a round at a time, and each call is counted") {
  BoxedLine line;
  const Values x = line.sample(500);
  const AdaptedFit fit(line.info, x);
  check_against_least_squares(fit, x, 0.5);
  CHECK(fit.report.passes == line.sizes.size());
  CHECK(fit.report.passes <= 200);
  CHECK(std::ranges::min(line.sizes) >= 4096);
  CHECK(line.longest_batch >= 3);
  CHECK_FALSE(fit.findings.exact);
  CHECK_FALSE(fit.findings.unaligned);
}

TEST_CASE("a black box gives a compiled model's estimate, even if its sample takes several calls") {
  for (const std::uint32_t n : {300U, 40'000U}) {
    BoxedLine line;
    const Values x = line.sample(n);
    const AdaptedFit boxed(line.info, x);
    const AdaptedFit compiled(line.plain.info(), x);
    REQUIRE(boxed.status() == "converged");
    for (std::size_t j = 0; j < 3; ++j)
      CHECK(std::abs(boxed.estimates[j] - compiled.estimates[j]) < 0.1 * compiled.errors[j]);
    CHECK(std::ranges::max(line.sizes) <= 1 << 19);
  }
}

TEST_CASE("a call that fails shortens the step") {
  BoxedLine line;
  line.slope_max = 2.1;
  const Values x = line.sample(500);
  const Values start{0, 2.05, 5};
  check_against_least_squares(AdaptedFit(line.info, x, {.start = start}), x, 0.5);
  CHECK(line.failures > 0);

  // Secants of the usual length would cross a wall this near the root.
  const AdaptedFit free(line.plain.info(), x);
  line.slope_max = free.estimates[1] + free.errors[1];
  check_against_least_squares(
      AdaptedFit(line.info, x, {.options = {.derivatives = Differentiation::secant}}), x, 0.5);

  line.slope_max = 1;
  CHECK(AdaptedFit(line.info, x).status() == "no-root");

  line.slope_max = -infinity;
  CHECK(AdaptedFit(line.info, x).status() == "not-finite");
}

TEST_CASE("a black box whose own draws change with theta is found out, and still fitted") {
  BoxedLine line;
  line.info.latents = {};
  const Values x = line.sample(200);
  const AdaptedFit fit(line.info, x);
  CHECK(fit.findings.unaligned);
  check_against_least_squares(fit, x, 1);
}

TEST_CASE("a black box has no derivatives") {
  BoxedLine line;
  const AdaptedFit fit(line.info, line.sample(100),
                       {.options = {.derivatives = Differentiation::exact}});
  CHECK(fit.status() == "a black box or a series has only secants");
  CHECK(line.sizes.empty());
}

}  // namespace
}  // namespace advest::testing

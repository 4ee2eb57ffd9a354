// A simulator that is no compiled formula: a plain function with a context, which can fail.
#include <algorithm>
#include <numeric>

#include "kernels/entries.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

// max(mean + z, floor), in place of the built-in normal-mean.
class CensoredMean {
 public:
  double floor = -infinity;
  double mean_max = infinity;  // It fails above this.

  CensoredMean() {
    entries_.in_double.on_cpu.fill(&kernels_);
    info_.entries = &entries_;
  }
  CensoredMean(const CensoredMean&) = delete;
  CensoredMean& operator=(const CensoredMean&) = delete;

  [[nodiscard]] const ModelInfo& info() const { return info_; }

 private:
  static bool simulate(const void* context, const double* theta, const Block<double>& block) {
    const auto& self = *static_cast<const CensoredMean*>(context);
    for (std::uint32_t i = 0; i < padded_count(block.count); ++i) {
      const double y = theta[0] + block.latents[0][i];
      block.outcomes[0][i] = std::max(y, self.floor);
      if (block.slopes) block.slopes[0][i] = y > self.floor ? 1 : 0;
    }
    return theta[0] <= self.mean_max;
  }

  ModelInfo info_ = *find_model("normal-mean");
  ModelEntries entries_ = *info_.entries;
  cpu::ModelKernels<double> kernels_{{this, simulate}, nullptr, nullptr};
};

TEST_CASE("a simulator with a context matches the sample means, and its failure fails the fit") {
  CensoredMean model;
  const auto x = normal_sample(300, 1, 2);
  const auto z = normal_sample(900, 2);
  const double root = std::reduce(x.begin(), x.end()) / 300 - std::reduce(z.begin(), z.end()) / 900;
  const Batch<double> batch{
      .problem = {&model.info(), Features::linear}, .n = 300, .m = 900, .x = x, .z = z};
  for (const Path path : {Path::exact, Path::wide}) {
    model.mean_max = infinity;
    CHECK_NEAR(fit({.path = path}, batch).estimates[0], root, 1e-10);
    model.mean_max = -10;
    CHECK(fit({.path = path}, batch).reports[0].status == Status::not_finite);
  }
  std::vector<double> drawn(10);
  const std::array theta{0.0};
  CHECK(cpu::Backend().draw<double>(
      {.model = &model.info(), .parameters = theta, .n = 10, .x = drawn}));
}

TEST_CASE("the guard sees a kink, and sends the fit to all the points") {
  CensoredMean model;
  model.floor = 0;
  constexpr std::uint32_t count = 100;
  const auto x = draw<double>(portable_cpu, model.info(), {0.3}, 1000, count);
  const Batch<double> batch{.problem = {&model.info(), Features::quadratic},
                            .count = count,
                            .n = 1000,
                            .m = 3000,
                            .x = x};
  const Fits exact = fit(portable_cpu, batch);
  const Fits fits = fit({.path = Path::automatic}, batch);
  std::uint32_t sent = 0;
  for (std::size_t i = 0; i < count; ++i) {
    CHECK_NEAR(fits.estimates[i], exact.estimates[i], 0.01 * exact.standard_errors[i]);
    sent += fits.estimates[i] == exact.estimates[i] ? 1 : 0;
  }
  CHECK(sent > count / 2);
}

}  // namespace
}  // namespace advest::testing

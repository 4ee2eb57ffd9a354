// The coupling flow: its density against its generator, and its derivatives against differences.
#include <numbers>

#include "engine/model/coupling_flow.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

using FlowNumber = Scalar<double>;
using FlowTheta = std::array<double, 16>;
using FlowPoint = std::array<double, 2>;

FlowTheta some_flow(unsigned seed, double sd = 0.4) {
  return slice<double, 16>(normal_sample(16, seed, 0, sd), 0);
}

double flow_log_density(const FlowTheta& theta, FlowPoint x) {
  return CouplingFlow::log_density(slice<FlowNumber, 16>(theta, 0), slice<FlowNumber, 2>(x, 0)).raw;
}

FlowPoint flow_point(const FlowTheta& theta, FlowPoint z) {
  const auto x =
      CouplingFlow::generate(slice<FlowNumber, 16>(theta, 0), slice<FlowNumber, 2>(z, 0));
  return {x[0].raw, x[1].raw};
}

template <std::size_t size, class Function>
double difference(std::array<double, size> at, std::size_t i, const Function& function) {
  constexpr double step = 1e-6;
  at[i] += step;
  const double above = function(at);
  at[i] -= 2 * step;
  return (above - function(at)) / (2 * step);
}

double mean_score(const FlowTheta& theta, std::size_t j, std::span<const double> x) {
  const std::size_t n = x.size() / 2;
  return difference(theta, j, [&](const FlowTheta& at) {
    double sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += flow_log_density(at, {x[i], x[n + i]});
    return sum / static_cast<double>(n);
  });
}

TEST_CASE("the flow's density integrates to 1") {
  const FlowTheta theta = some_flow(1);
  // Gauss's two-point rule, on cells that end at the knots.
  std::vector<double> nodes;
  for (int cell = -56; cell < 56; ++cell) {
    for (const double side : {-1, 1}) nodes.push_back((cell + 0.5 + side / std::sqrt(12.0)) / 8);
  }
  double total = 0;
  for (const double a : nodes) {
    for (const double b : nodes) total += std::exp(flow_log_density(theta, {a, b})) / 256;
  }
  CHECK_NEAR(total, 1, 1e-4);
}

TEST_CASE("the flow's density is that of its generator, and a spline inverts") {
  const auto latents = normal_sample(400, 2, 0, 2);  // Some are beyond the splines.
  for (unsigned i = 0; i < 200; ++i) {
    const FlowTheta theta = some_flow(i);
    const FlowPoint z{latents[i], latents[200 + i]};
    const auto slope = [&](std::size_t c, std::size_t l) {
      return difference(z, l, [&](FlowPoint at) { return flow_point(theta, at)[c]; });
    };
    const double volume = slope(0, 0) * slope(1, 1) - slope(0, 1) * slope(1, 0);
    CHECK_NEAR(flow_log_density(theta, flow_point(theta, z)),
               -(z[0] * z[0] + z[1] * z[1]) / 2 - std::log(2 * std::numbers::pi * volume), 1e-7);
    const Spline<FlowNumber> spline(slice<FlowNumber, 4>(theta, 0));
    CHECK_NEAR(spline.at(spline.inverse(z[0])).value.raw, z[0], 1e-12);
    CHECK_NEAR(flow_point({}, z)[1], z[1], 1e-14);
  }
}

TEST_CASE("the flow's derivatives in theta match finite differences") {
  using T = Dual<FlowNumber, 1>;
  const auto latents = normal_sample(40, 3, 0, 1.5);
  for (unsigned i = 0; i < 20; ++i) {
    const FlowTheta theta = some_flow(i);
    const FlowPoint z{latents[i], latents[20 + i]};
    for (std::size_t j = 0; j < 16; ++j) {
      auto variables = slice<T, 16>(theta, 0);
      variables[j] = T::variable(theta[j], 0);
      CHECK_NEAR(CouplingFlow::log_density(variables, slice<T, 2>(z, 0)).partials[0].value.raw,
                 difference(theta, j, [&](const FlowTheta& at) { return flow_log_density(at, z); }),
                 1e-7);
      for (std::size_t c = 0; c < 2; ++c) {
        CHECK_NEAR(CouplingFlow::generate(variables, slice<T, 2>(z, 0))[c].partials[0].value.raw,
                   difference(theta, j, [&](const FlowTheta& at) { return flow_point(at, z)[c]; }),
                   1e-7);
      }
    }
  }
}

TEST_CASE("the flow's MLE has no mean score, and local GAN matches the pilot's scores") {
  constexpr std::uint32_t n = 400;
  const auto x = normal_sample(std::size_t{2} * n, 4);
  const auto z = normal_sample(std::size_t{2} * n, 5);
  const FlowTheta pilot = some_flow(6, 0.1);
  for (const Target target : targets()) {
    INFO(target.label());
    const auto estimate = [&](Method method) {
      const Fits fits = fit<double>(target, {.problem = find_problem("coupling-flow"),
                                             .options = {method},
                                             .n = n,
                                             .m = n,
                                             .x = x,
                                             .z = z,
                                             .start = pilot});
      REQUIRE(fits.reports[0].status == Status::converged);
      return slice<double, 16>(fits.estimates, 0);
    };
    const FlowTheta likeliest = estimate(Method::mle);
    const FlowTheta local = estimate(Method::local_gan);
    std::vector<double> generated(z.size());
    for (std::size_t i = 0; i < n; ++i) {
      const FlowPoint point = flow_point(local, {z[i], z[n + i]});
      generated[i] = point[0];
      generated[n + i] = point[1];
    }
    for (std::size_t j = 0; j < 16; ++j) {
      CHECK_NEAR(mean_score(likeliest, j, x), 0, 1e-7);
      CHECK_NEAR(mean_score(pilot, j, generated), mean_score(pilot, j, x), 1e-7);
    }
  }
}

TEST_CASE("the flow's own features span its scores at 0, so AGE is local GAN from there") {
  const auto x = normal_sample(800, 8);
  const FlowTheta pilot{};
  Batch<double> batch{
      .problem = find_problem("coupling-flow", "own"), .n = 400, .m = 800, .x = x, .start = pilot};
  const Fits age = fit<double>(cpu_targets().back(), batch);
  batch.options.method = Method::local_gan;
  const Fits local = fit<double>(cpu_targets().back(), batch);
  for (std::size_t j = 0; j < 16; ++j) {
    CHECK_NEAR(age.estimates[j], local.estimates[j], 1e-7);
    CHECK_RELATIVE(age.standard_errors[j], local.standard_errors[j], 1e-6);
  }
}

// Far out, tanh x1 is 1, so b5's score is a5's; and beyond the spline, a1 has none.
TEST_CASE("where the flow's scores lose rank, the first that does is named") {
  constexpr std::uint32_t n = 200;
  std::vector<double> x = normal_sample(std::size_t{2} * n, 7);
  for (std::size_t i = 0; i < n; ++i) x[i] += 40;
  const FlowTheta pilot{};
  Batch<double> batch{.problem = find_problem("coupling-flow"),
                      .options = {Method::local_gan},
                      .n = n,
                      .m = n,
                      .x = x,
                      .z = x,
                      .start = pilot};
  const Report local = fit<double>(portable_cpu, batch).reports[0];
  CHECK(local.status == Status::collinear);
  CHECK(local.culprit == 1);

  batch.options = {Method::mle};
  batch.held = 0x0F0F;  // The first spline's.
  const Report likeliest = fit<double>(portable_cpu, batch).reports[0];
  CHECK(likeliest.status == Status::not_identified);
  CHECK(likeliest.culprit == 4);
}

}  // namespace
}  // namespace advest::testing

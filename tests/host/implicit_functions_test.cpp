// Quantiles and roots, in a header and in a graph: their derivatives against differences, and their
// edges. tests/python/test_latents.py compares the quantiles' values with SciPy's.
#include <numbers>

#include "engine/math/quantiles.hpp"
#include "engine/math/solve.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/graphs.hpp"

namespace advest::testing {
namespace {

using Plain = Scalar<double>;
using Twice = Derived<Plain, 2, 2>;

// A graph of two parameters and one latent, and the same formula as a header has it.
template <class Formula>
void check_derivatives(const WrittenGraph& graph, Formula formula, std::array<double, 2> theta,
                       std::array<double, 2> steps, double z) {
  const auto at = [&](std::size_t j, double count, int order) {
    std::vector<double> moved(theta.begin(), theta.end());
    moved[j] += count * steps[j];
    return Simulated<double>(graph.load(), instruction_sets().back(), moved, {{z}}, order);
  };
  const Simulated<double> found = at(0, 0, 2);
  const std::size_t stride = found.stride;
  const Twice y = formula(variable<Twice>(Plain(theta[0]), 0), variable<Twice>(Plain(theta[1]), 1));
  CHECK_RELATIVE(plain<Plain>(y).raw, found.outcomes[0], 1e-11);

  for (std::size_t j = 0; j < 2; ++j) {
    const std::array around{at(j, -2, 1), at(j, -1, 1), at(j, 1, 1), at(j, 2, 1)};
    const auto check = [&](auto member, std::size_t row, double of_graph, double of_header) {
      const auto value = [&](std::size_t i) { return (around[i].*member)[row * stride]; };
      const double expected = (8 * (value(2) - value(1)) - (value(3) - value(0))) / (12 * steps[j]);
      // The second term allows for rounding in the differences.
      const double tolerance = 1e-6 * std::abs(expected) + 1e-11 * std::abs(value(0)) / steps[j];
      CHECK_NEAR(of_graph, expected, tolerance);
      CHECK_NEAR(of_header, expected, tolerance);
    };
    const auto& slope = y.partials[j].value;
    check(&Simulated<double>::outcomes, 0, found.slopes[j * stride], slope.value.raw);
    for (std::size_t l = 0; l < 2; ++l) {
      check(&Simulated<double>::slopes, l, found.curvature[in_triangle(j, l) * stride],
            slope.partials[l].value.raw);
    }
  }
}

WrittenGraph quantile_graph(const std::string& kind, const std::string& input) {
  WrittenGraph graph(2, input == "theta" ? 1 : 2);
  graph.results = {graph(kind, {graph(input, {0}), graph(input, {1})})};
  return graph;
}

TEST_CASE("a quantile has the right derivatives in its shape and its probability") {
  for (const bool gamma : {true, false}) {
    const WrittenGraph graph = quantile_graph(gamma ? "gammaincinv" : "stdtrit", "theta");
    const auto formula = [&](const Twice& shape, const Twice& p) {
      return gamma ? gamma_quantile(p, shape) : t_quantile(p, shape);
    };
    // At a whole shape, the gamma's continued fraction ends sooner than its derivatives do.
    for (const double shape : {0.05, 0.4, 1.0, 3.0, 9.0, 41.5, 450.0, 1e4}) {
      for (const double p : {0x1p-17, 0.03, 0.45, 0.8, 0.997, 1 - 0x1p-17}) {
        INFO(graph.json(), " at ", shape, ", ", p);
        const double share = 0x1p-11 * std::min(shape * shape, 1.0);
        check_derivatives(graph, formula, {shape, p},
                          {share * std::max(shape, 1.0), 0x1p-13 * std::min(p, 1 - p)}, 0);
      }
    }
  }
}

TEST_CASE_TEMPLATE("a quantile has its limits, and ignores its neighbours", Real, float, double) {
  const Simulated<double>::Points points{{2, 0},
                                         {2, 1},
                                         {2, 0.5},
                                         {0, 0.3},
                                         {-1, 0.3},
                                         {2, 1.5},
                                         {not_a_number, 0.3},
                                         {2, -1},
                                         {1, 0.9},
                                         {800, 0.4},
                                         {0.05, 1e-4},
                                         {7, 0.9999},
                                         {2, not_a_number}};
  for (const cpu::InstructionSet set : instruction_sets()) {
    for (const bool gamma : {true, false}) {
      const ModelInfo& model = quantile_graph(gamma ? "gammaincinv" : "stdtrit", "latent").load();
      const auto x = Simulated<Real>(model, set, {0, 0}, points, 0).outcomes;
      CHECK(x[0] == (gamma ? 0 : -infinity));
      CHECK(x[1] == infinity);
      CHECK((gamma || x[2] == 0));
      for (const int i : {3, 4, 5, 6, 7, 12}) CHECK(std::isnan(x[i]));
      // With a shape of 1, these are the exponential and the Cauchy distributions.
      CHECK_RELATIVE(x[8], gamma ? std::numbers::ln10 : std::tan(0.4 * std::numbers::pi),
                     100 * std::numeric_limits<Real>::epsilon());
      for (const int i : {8, 9, 10, 11})
        CHECK(x[i] == Simulated<Real>(model, set, {0, 0}, {points[i]}, 0).outcomes[0]);
    }
  }
}

TEST_CASE("log_gamma is the C library's") {
  for (const double a : {1e-30, 0.05, 0.5, 1.0, 2.5, 8.99, 9.0, 1e3, 1e300}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    const double expected = std::lgamma(a);
    CHECK_NEAR(log_gamma(Plain(a)).raw, expected, 1e-14 * (1 + std::abs(expected)));
  }
}

TEST_CASE("a root has the derivatives that its equation implies") {
  // First u solves u + b exp(u) = a z, and then v solves v^b = exp(u) + a. The result is u v.
  WrittenGraph graph(2, 1);
  const int a = graph("theta", {0});
  const int b = graph("theta", {1});
  const int x = graph("unknown", {0});
  const int top = graph.constant(40);
  const int left = graph("add", {x, graph("multiply", {b, graph("exp", {x})})});
  const int right = graph("multiply", {a, graph("latent", {0})});
  const int u = graph("solve", {graph("subtract", {left, right}), graph.constant(-40), top});
  const int level = graph("add", {graph("exp", {u}), a});
  const int v =
      graph("solve", {graph("subtract", {graph("power", {x, b}), level}), graph.constant(0), top});
  graph.results = {graph("multiply", {u, v})};

  for (const double z : {-3.0, 0.2, 5.0}) {
    const auto formula = [&](const Twice& first, const Twice& second) {
      const auto root = solve([&](auto at) { return at + second * exp(at) - first * z; }, -40, 40);
      const auto other = solve([&](auto at) { return pow(at, second) - exp(root) - first; }, 0, 40);
      CHECK_RELATIVE(plain<Plain>(other).raw,
                     std::pow(std::exp(plain<Plain>(root).raw) + 0.7, 1 / 1.5), 1e-14);
      return root * other;
    };
    check_derivatives(graph, formula, {0.7, 1.5}, {1e-3, 1e-3}, z);
  }
}

TEST_CASE_TEMPLATE("a root is exact, or NaN if it is not bracketed", Real, float, double) {
  // x^3 = z, between the second and the third latent.
  WrittenGraph graph(1, 3);
  const int cube = graph("power", {graph("unknown", {0}), graph.constant(3)});
  const int f = graph("subtract", {cube, graph("latent", {0})});
  graph.results = {graph("solve", {f, graph("latent", {1}), graph("latent", {2})})};
  const Simulated<double>::Points bracketed{{5, 0, 9},     {5, 9, -9}, {8, 2, 9},        {8, 0, 2},
                                            {1e-24, 0, 1}, {8, 2, 2},  {-7, -1e30, 1e30}};
  Simulated<double>::Points points = bracketed;
  points.insert(points.end(), {{5, 2, 9}, {5, 1, 1}, {not_a_number, 0, 9}, {5, 0, infinity}});
  for (const cpu::InstructionSet set : instruction_sets()) {
    const auto roots = Simulated<Real>(graph.load(), set, {0}, points, 0).outcomes;
    for (std::size_t i = 0; i < points.size(); ++i) {
      CAPTURE(i);
      CHECK(std::isnan(roots[i]) == (i >= bracketed.size()));
      if (i >= bracketed.size()) continue;
      CHECK_RELATIVE(roots[i], std::cbrt(points[i][0]), 4 * std::numeric_limits<Real>::epsilon());
    }
  }
}

}  // namespace
}  // namespace advest::testing

// A graph's values against the C library's, and its derivatives against differences of those.
#include <random>
#include <utility>

#include "engine/model/operations.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/graphs.hpp"

namespace advest::testing {
namespace {

using GraphPoints = Simulated<double>::Points;

// The rest are quantiles, which the C library lacks.
constexpr std::size_t elementary_count = static_cast<std::size_t>(traced::Operation::stdtrit);

template <class Real>
bool matches(Real actual, long double expected) {
  constexpr bool single = sizeof(Real) == sizeof(float);
  const auto rounded = static_cast<Real>(expected);
  if (!std::isfinite(rounded)) return std::isnan(rounded) ? std::isnan(actual) : actual == rounded;
  // Results that are nearly too small for the type may be flushed to zero.
  return std::abs(actual - expected) <=
         (single ? 2e-5 : 1e-12) * std::abs(expected) + 1e3 * std::numeric_limits<Real>::min();
}

TEST_CASE_TEMPLATE("each operation has NumPy's value, at the edges too", Real, float, double) {
  std::vector<double> edges{0, not_a_number, 0.4999, 0.5 + 0x1p-20, 0.52, 1 - 0x1p-24, 1e-20};
  for (const double size : {1e-9, 0.1, 0.3, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 7.0, 20.0, 1e3, infinity})
    edges.insert(edges.end(), {size, -size});
  for (double& edge : edges) edge = static_cast<Real>(edge);

  for (std::size_t number = 0; number < elementary_count; ++number) {
    const std::string_view kind = names(traced::Operation{})[number];
    CAPTURE(kind);
    const std::size_t count = operand_count(static_cast<traced::Operation>(number));
    // The same operation on rows, and then hoisted.
    WrittenGraph graph(3, 3);
    for (const char* const input : {"latent", "theta"}) {
      std::vector<int> operands(count);
      for (int i = 0; std::cmp_less(i, count); ++i) operands[i] = graph(input, {i});
      graph.results.push_back(graph(std::string(kind), operands));
    }
    const ModelInfo& model = graph.load();
    GraphPoints points;
    for (const double a : edges) {
      for (const double b : count == 1 ? std::vector{0.0} : edges) points.push_back({a, b, 9});
    }
    for (const cpu::InstructionSet set : instruction_sets()) {
      const Simulated<Real> rows(model, set, {0, 0, 0}, points, 0);
      for (std::size_t i = 0; i < points.size(); ++i) {
        const long double expected = graph.values({0, 0, 0}, points[i])[graph.results[0]];
        const Simulated<Real> hoisted(model, set, points[i], {points[i]}, 0);
        INFO(name(set), " at ", points[i][0], ", ", points[i][1], " should give ", expected);
        INFO(rows.outcomes[i], " and ", hoisted.outcomes[hoisted.stride]);
        CHECK(matches(rows.outcomes[i], expected));
        CHECK(matches(hoisted.outcomes[hoisted.stride], expected));
      }
    }
  }
}

TEST_CASE_TEMPLATE("ndtri reaches the smallest probability", Real, float, double) {
  WrittenGraph graph(1, 1);
  graph.results = {graph("ndtri", {graph("latent", {0})})};
  GraphPoints points{{std::numeric_limits<Real>::denorm_min()}};
  while (3 * points.back()[0] < 1) points.push_back({static_cast<Real>(3 * points.back()[0])});
  for (const cpu::InstructionSet set : instruction_sets()) {
    const Simulated<Real> found(graph.load(), set, {0}, points, 0);
    for (std::size_t i = 0; i < points.size(); ++i) {
      CAPTURE(points[i][0]);
      CHECK(matches(found.outcomes[i], graph.values({0}, points[i]).back()));
    }
  }
}

TEST_CASE("arithmetic that NumPy does exactly stays exact") {
  WrittenGraph graph(1, 2);
  const int z = graph("latent", {0});
  const int k = graph("latent", {1});
  const int scaled = graph("multiply", {graph("theta", {0}), z});
  const int multiple = graph("multiply", {k, graph.constant(49)});
  graph.results = {graph("subtract", {graph("maximum", {scaled, graph.constant(0)}), scaled}),
                   graph("divide", {multiple, graph.constant(49)}),
                   graph("power", {graph.constant(-3), k}),
                   graph("power", {k, graph.constant(-2)})};
  GraphPoints points;
  for (int i = 1; i <= 16; ++i) points.push_back({0.7 * i, 1.0 * i});
  for (const cpu::InstructionSet set : instruction_sets()) {
    const Simulated<double> found(graph.load(), set, {0.1}, points, 1);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double whole = points[i][1];
      CHECK(found.outcomes[i] == 0);
      CHECK(found.outcomes[found.stride + i] == whole);
      CHECK(found.outcomes[2 * found.stride + i] == std::pow(-3, whole));
      CHECK(found.outcomes[3 * found.stride + i] == 1 / (whole * whole));
    }
  }
}

TEST_CASE("derivatives are 0, and not NaN, where a root or a power is cut off") {
  WrittenGraph graph(1, 1);
  const int theta = graph("theta", {0});
  const int zero = graph.constant(0);
  const int a = graph("multiply", {theta, graph("latent", {0})});
  const int positive_part = graph("maximum", {a, zero});
  graph.results = {graph("where", {graph("less", {zero, a}), graph("sqrt", {a}), zero}),
                   graph("sqrt", {positive_part}),
                   graph("power", {positive_part, graph("divide", {theta, graph.constant(8)})})};
  for (const cpu::InstructionSet set : instruction_sets()) {
    const Simulated<double> found(graph.load(), set, {4}, {{-1}, {0}, {1}}, 2);
    for (std::size_t c = 0; c < 3; ++c) {
      for (const std::size_t at : {c * found.stride, c * found.stride + 1}) {
        CHECK(found.outcomes[at] == 0);
        CHECK(found.slopes[at] == 0);
        CHECK(found.curvature[at] == 0);
      }
    }
    CHECK(found.slopes[2] == 0.25);
    CHECK(found.curvature[2] == -1.0 / 32);
  }
}

TEST_CASE("a graph is curved only if it has a second derivative") {
  WrittenGraph graph(2, 1);
  const int a = graph("theta", {0});
  const int b = graph("theta", {1});
  const int z = graph("exp", {graph("latent", {0})});
  graph.results = {graph("maximum", {graph("add", {a, graph("multiply", {b, z})}), z})};
  CHECK(!graph.load().entries->curved);
  graph.results.push_back(graph("multiply", {a, b}));
  CHECK(graph.load().entries->curved);
}

// Its values stay moderate and within each operation's domain, so that differences are accurate.
WrittenGraph random_graph(std::mt19937& random) {
  const auto below = [&](std::size_t end) { return static_cast<int>(random() % end); };
  WrittenGraph graph(1 + below(4), 1 + below(3));
  graph.covariates = below(3);
  std::vector<int> pool{graph.constant(0), graph.constant(1), graph.constant(-1),
                        graph.constant(0.3)};
  for (const auto& [kind, count] : {std::pair{"covariate", graph.covariates},
                                    {"latent", graph.latents},
                                    {"theta", graph.parameters}}) {
    for (int i = 0; std::cmp_less(i, count); ++i) pool.push_back(graph(kind, {i}));
  }
  const auto any = [&] { return pool[std::max(below(pool.size()), below(pool.size()))]; };
  const auto share = [&] { return graph("expit", {graph("sin", {any()})}); };
  // Two nodes may be equal by construction, and rounding would then decide a step between them.
  const auto beside = [&] {
    return graph("add", {any(), graph.constant(0.0123 * (1 + below(9)))});
  };

  constexpr auto kinds = names(traced::Operation{});
  for (int left = 5 + below(40); left > 0; --left) {
    const std::string kind(below(2) == 0 ? kinds[below(elementary_count)]
                                         : std::array{"add", "subtract", "multiply"}[below(3)]);
    const auto among = [&](std::string_view list) {
      return list.find(" " + kind + " ") != std::string_view::npos;
    };
    std::vector<int> operands{any()};
    if (among(" sqrt log log1p ndtri exp expm1 ")) operands = {share()};
    if (among(" abs sign floor rint ")) operands = {beside()};
    if (among(" add subtract multiply ")) operands.push_back(any());
    if (among(" maximum minimum less less_equal equal ")) operands.push_back(beside());
    if (kind == "divide") operands.push_back(share());
    if (kind == "where") operands = {graph("less", {any(), beside()}), any(), any()};
    if (kind == "power") {
      operands = below(2) == 0 ? std::vector{share(), graph("tanh", {any()})}
                               : std::vector{graph("cos", {any()}), graph.constant(below(5))};
    }
    pool.push_back(graph(kind, operands));
  }
  graph.results = {pool.back()};
  for (int more = below(4); more > 0; --more) graph.results.push_back(any());
  return graph;
}

TEST_CASE("random graphs have the right values, slopes and curvature") {
  std::mt19937 random(16);
  const auto draw = [&] { return static_cast<double>(random() % 3001) / 1024 - 1.46484; };
  std::size_t curved_entries = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const WrittenGraph graph = random_graph(random);
    INFO(graph.json());
    const ModelInfo& model = graph.load();
    const std::size_t p = graph.parameters;
    std::vector<double> theta(p);
    std::ranges::generate(theta, draw);
    GraphPoints points(std::array{5, 16, 48, 200, 256}[trial % 5],
                       std::vector<double>(graph.latents + graph.covariates));
    for (auto& point : points) std::ranges::generate(point, draw);

    const cpu::InstructionSet set = instruction_sets()[trial % instruction_sets().size()];
    const Simulated<double> plain(model, set, theta, points, 0);
    const Simulated<double> first(model, set, theta, points, 1);
    const Simulated<double> second(model, set, theta, points, 2);
    const Simulated<double> weighted(model, set, theta, points, 2, true);
    const Simulated<float> single(model, set, theta, points, 1);
    CHECK(same_bits(plain.outcomes, first.outcomes));
    CHECK(same_bits(plain.outcomes, second.outcomes));
    CHECK(weighted.outcomes[0] == Simulated<double>::untouched);
    CHECK(plain.outcomes[plain.stride - 1] == Simulated<double>::untouched);

    for (const std::size_t i : {random() % points.size(), points.size() - 1}) {
      constexpr long double h = 2e-6;
      const auto values_at = [&](std::size_t j, int j_steps, std::size_t l, int l_steps) {
        std::vector<long double> moved(theta.begin(), theta.end());
        moved[j] += j_steps * h;
        moved[l] += l_steps * h;
        return graph.values(moved, points[i]);
      };
      const auto check = [&](const auto& rows, std::size_t row, long double expected,
                             double tolerance) {
        CHECK_NEAR(rows[row * plain.stride + i], expected, tolerance * (1 + std::abs(expected)));
      };
      for (std::size_t l = 0; l < p; ++l) {
        for (std::size_t j = 0; j <= l; ++j) {
          const std::array corners{values_at(j, 1, l, 1), values_at(j, 1, l, -1),
                                   values_at(j, -1, l, 1), values_at(j, -1, l, -1)};
          long double total = 0;
          for (std::size_t c = 0; c < model.outcomes; ++c) {
            const auto y = [&](std::size_t corner) { return corners[corner][graph.results[c]]; };
            const long double curvature = (y(0) - y(1) - y(2) + y(3)) / (4 * h * h);
            check(second.curvature, c * triangle(p) + in_triangle(j, l), curvature, 1e-5);
            total += Simulated<double>::weight(c, i) * curvature;
            curved_entries += std::abs(curvature) > 0.01 ? 1 : 0;
            if (j < l) continue;
            const long double slope = (y(0) - y(3)) / (4 * h);
            check(plain.outcomes, c, y(1), 1e-12);
            check(first.slopes, c * p + j, slope, 1e-8);
            check(second.slopes, c * p + j, slope, 1e-8);
            check(single.outcomes, c, y(1), 1e-4);
            check(single.slopes, c * p + j, slope, 1e-4);
          }
          check(weighted.curvature, in_triangle(j, l), total, 1e-5);
        }
      }
    }
  }
  CHECK(curved_entries > 500);
}

TEST_CASE("a long recursion reuses its rows, and a wide graph takes narrow strips") {
  // sum of sin(theta z + t), whose terms are all kept if a product of them comes afterwards.
  for (const auto& [length, keeps] : {std::pair{6000, false}, {1500, true}}) {
    WrittenGraph graph(1, 1);
    const int angle = graph("multiply", {graph("theta", {0}), graph("latent", {0})});
    std::vector<int> terms;
    int total = graph.constant(0);
    for (int t = 0; t < length; ++t) {
      terms.push_back(graph("sin", {graph("add", {angle, graph.constant(t)})}));
      total = graph("add", {total, terms.back()});
    }
    graph.results = {total};
    for (int t = 0; keeps && t < length; ++t) total = graph("maximum", {total, terms[t]});
    graph.results.push_back(total);
    GraphPoints points;
    for (int i = 0; i < 40; ++i) points.push_back({0.1 * i});
    const Simulated<double> found(graph.load(), instruction_sets().back(), {0.7}, points, 1);
    REQUIRE(found.succeeded);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double z = points[i][0];
      const double middle = 0.7 * z + (length - 1) / 2.0;
      const double size = std::sin(length / 2.0) / std::sin(0.5);
      CHECK_NEAR(found.outcomes[i], size * std::sin(middle), 1e-9);
      CHECK_NEAR(found.slopes[i], z * size * std::cos(middle), 1e-9);
    }
  }
}

}  // namespace
}  // namespace advest::testing

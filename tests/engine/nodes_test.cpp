// Compressed samples against sums over all their points.
#include <algorithm>
#include <numeric>

#include "engine/pass/compression.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/targets.hpp"

namespace advest {
namespace {

double sum_over_nodes(const Nodes<double>& nodes, Rule rule, const auto& function) {
  const Sample<double> sample = nodes.sample(rule);
  double sum = 0;
  for (std::uint32_t i = 0; i < sample.extent.rows; ++i) {
    REQUIRE(sample.weights[i] > 0);
    sum += sample.weights[i] * function(sample.values[0][i]);
  }
  return sum;
}

// Calls `check(nodes, values)` for both ways of binning a skewed sample.
void for_each_binning(unsigned seed, const auto& check) {
  std::vector<double> values = testing::normal_sample(400 + 997 * seed, seed);
  for (double& value : values) value += 0.2 * value * value;
  std::ranges::sort(values);
  const Grid grid = Grid::of_data(0.2, 1, 1);
  std::vector<double> memory(Nodes<double>::memory_size(grid.count));
  REQUIRE(Nodes<double>::run_count_max(static_cast<std::uint32_t>(values.size()), 1) <= grid.count);

  Nodes<double> by_rank(memory);
  by_rank.add_sorted(values, 1);
  check(by_rank, values);

  std::vector<double> moments(bin_moment_count * grid.count);
  add_bin_moments<double>(grid, values, moments.data());
  Nodes<double> by_value(memory);
  by_value.add_grid(grid, moments.data());
  check(by_value, values);
}

TEST_CASE("both rules sum a cubic exactly, with positive weights") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    for_each_binning(seed, [](const Nodes<double>& nodes, const std::vector<double>& values) {
      const auto cubic = [](double x) { return 3 + x * (2 + x * (1 + x)); };
      const double sum =
          std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), cubic);
      CHECK(nodes.sample(Rule::gauss).extent.rows < 120);
      CHECK_RELATIVE(sum_over_nodes(nodes, Rule::gauss, cubic), sum, 1e-11);
      CHECK_RELATIVE(sum_over_nodes(nodes, Rule::lobatto, cubic), sum, 1e-11);
    });
  }
}

TEST_CASE("the two rules bracket the sum of a function whose fourth derivative is positive") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    for_each_binning(seed, [](const Nodes<double>& nodes, const std::vector<double>& values) {
      const auto steep = [](double x) { return std::exp(-3 * x); };
      const double sum =
          std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(), steep);
      CHECK(sum_over_nodes(nodes, Rule::gauss, steep) < sum);
      CHECK(sum_over_nodes(nodes, Rule::lobatto, steep) > sum);
    });
  }
}

TEST_CASE("data beyond the grid are not compressed") {
  const Grid grid = Grid::of_data(0, 1, 1);
  std::vector<double> moments(bin_moment_count * grid.count);
  add_bin_moments<double>(grid, std::array{-1.0, 0.5, 40.0}, moments.data());
  std::vector<double> memory(Nodes<double>::memory_size(grid.count));
  Nodes<double> nodes(memory);
  nodes.add_grid(grid, moments.data());
  CHECK_FALSE(nodes.usable());
}

TEST_CASE("nor are data that outliers squeeze into a point of a bin, though ties are") {
  std::vector<double> values = testing::normal_sample(1000, 1);
  std::ranges::sort(values);
  std::vector<double> memory(Nodes<double>::memory_size(200));
  const auto by_rank = [&] {
    Nodes<double> nodes(memory);
    nodes.add_sorted(values, 1);
    return nodes.usable();
  };
  std::fill(values.begin(), values.begin() + 300, values[299]);
  CHECK(by_rank());
  std::fill(values.end() - 70, values.end(), 1e12);
  CHECK_FALSE(by_rank());

  const Grid grid = Grid::of_data(7e10, 2.6e11, 1);
  std::vector<double> moments(bin_moment_count * grid.count);
  add_bin_moments<double>(grid, values, moments.data());
  Nodes<double> by_value(memory);
  by_value.add_grid(grid, moments.data());
  CHECK_FALSE(by_value.usable());
}

}  // namespace
}  // namespace advest

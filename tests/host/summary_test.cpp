#include "host/study/summary.hpp"

#include <algorithm>

#include "tests/support/checks.hpp"
#include "tests/support/targets.hpp"

namespace advest::testing {
namespace {

Statistics statistics_of(const std::vector<double>& values) {
  return summarise([&](const auto& use) { std::ranges::for_each(values, use); });
}

TEST_CASE("statistics of a small sample match hand calculation") {
  const Statistics of = statistics_of({4, -2, 1, 9});
  CHECK_NEAR(of.mean.value, 3, 1e-15);
  CHECK_NEAR(of.variance.value, 22, 1e-13);
  CHECK_NEAR(of.mean.error, std::sqrt(22.0 / 4), 1e-14);
  CHECK_NEAR(of.variance.error, std::sqrt((1938.0 / 4 - 22.0 * 22 / 3) / 4), 1e-13);
  CHECK_NEAR(of.robust_variance, std::pow((5.25 - 0.25) / 1.349, 2), 1e-13);
}

TEST_CASE("quartiles match those of the sorted sample") {
  for (unsigned size = 2; size < 40; ++size) {
    std::vector<double> values = normal_sample(size, size, size % 3 == 0 ? 1e4 : 0);
    if (size % 5 == 0) values[0] = values[1];
    const Statistics of = statistics_of(values);
    std::ranges::sort(values);
    const auto quantile = [&](double share) {
      const double position = share * (size - 1);
      const auto below = static_cast<std::size_t>(position);
      return std::lerp(values[below], values[below + 1], position - std::floor(position));
    };
    CHECK_RELATIVE(of.robust_variance, std::pow((quantile(0.75) - quantile(0.25)) / 1.349, 2),
                   1e-9);
  }
}

TEST_CASE("too few values give no statistic rather than a wrong one") {
  CHECK(std::isnan(statistics_of({}).mean.value));
  CHECK(statistics_of({2}).mean.value == 2);
  CHECK(std::isnan(statistics_of({2}).variance.value));
  CHECK(statistics_of({2, 2, 2}).variance.value == 0);
}

}  // namespace
}  // namespace advest::testing

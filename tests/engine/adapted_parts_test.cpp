#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <random>

#include "engine/adapted/errors.hpp"
#include "tests/support/checks.hpp"

namespace advest::adapted {
namespace {

OutcomeKind kind_of(std::vector<double> values) {
  std::ranges::sort(values);
  return OutcomeKind::of(values.data(), values.size(), false);
}

std::vector<double> changed_normals(double (*change)(double)) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> values(500);
  for (double& value : values) value = change(normal(random));
  return values;
}

TEST_CASE("an outcome's kind is read from its values") {
  const OutcomeKind plain = kind_of(changed_normals([](double z) { return z; }));
  CHECK((!plain.discrete && plain.heap_count == 0 && plain.grid == 0));

  const OutcomeKind ordered = kind_of(changed_normals([](double z) {
    return z < -1 ? 1.0 : z < 0.5 ? 2.0 : 7.0;
  }));
  REQUIRE((ordered.discrete && ordered.cut_count == 2));
  CHECK((ordered.cuts[0] == 1.5 && ordered.cuts[1] == 4.5));

  const OutcomeKind censored =
      kind_of(changed_normals([](double z) { return std::clamp(z, 0.0, 1.2); }));
  REQUIRE((!censored.discrete && censored.heap_count == 2));
  CHECK((censored.heaps[0] == 0 && censored.heaps[1] == 1.2));

  const OutcomeKind rounded =
      kind_of(changed_normals([](double z) { return 3 + std::round(20 * z) / 10; }));
  CHECK((!rounded.discrete && rounded.heap_count == 0));
  CHECK_NEAR(rounded.grid, 0.1, 1e-12);
}

TEST_CASE("each row's copies are sorted") {
  std::mt19937 random(2);
  for (std::uint32_t copies = 1; copies <= design_copies_max; copies *= 2) {
    std::vector<double> values(std::size_t{copies} * group_rows);
    for (double& value : values) value = static_cast<double>(random() % 100);
    const auto row = [&](std::uint32_t lane) {
      std::vector<double> own;
      for (std::size_t at = lane; at < values.size(); at += group_rows) own.push_back(values[at]);
      return own;
    };
    std::vector<double> expected = row(5);
    std::ranges::sort(expected);
    sort_copies<Scalar<double>>(values.data(), copies);
    CHECK(row(5) == expected);
  }
}

TEST_CASE("Student's quantile is within 0.3% from two degrees of freedom") {
  for (const double freedom : {2.0, 2.5, 4.0, 19.0, 1e6}) {
    CHECK_RELATIVE(student_quantile(freedom), quantile(boost::math::students_t(freedom), 0.975),
                   0.003);
  }
}

}  // namespace
}  // namespace advest::adapted

#include "engine/math/factors.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/targets.hpp"

namespace advest {
namespace {

auto matrix_from(std::size_t columns, const std::vector<double>& entries) {
  return matrix_of(entries.size() / columns, columns,
                   [=](std::size_t i, std::size_t j) { return entries[i * columns + j]; });
}

auto random_matrix(std::size_t rows, std::size_t columns, unsigned seed) {
  return matrix_from(columns, testing::normal_sample(rows * columns, seed));
}

TEST_CASE("factors solve any system whose symmetric part is positive definite") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const auto root = random_matrix(5, 9, seed);
    const auto twist = random_matrix(5, 5, seed + 100);
    Matrix<5, 5> a;
    a = root * transposed(root) + twist - transposed(twist);
    const auto x = random_matrix(5, 2, seed + 200);
    Factors<5> factors;
    REQUIRE(factors.factor(a, 1e-12));
    Matrix<5, 2> error;
    factors.solve(error, a * x);
    error = error - x;
    CHECK((transposed(error) * error)(0, 0) + (transposed(error) * error)(1, 1) < 1e-22);
  }
}

TEST_CASE("factors refuse indefinite, singular and NaN matrices") {
  Factors<2> factors;
  CHECK_FALSE(factors.factor(matrix_from(2, {1, 2, 2, 1}), 0));
  CHECK_FALSE(factors.factor(matrix_from(2, {1, 2, 2, 4 + 1e-14}), 1e-12));
  CHECK_FALSE(factors.factor(matrix_from(2, {1, not_a_number, 0, 1}), 0));
}

}  // namespace
}  // namespace advest

#include "engine/math/matrix.hpp"

#include "tests/support/checks.hpp"
#include "tests/support/targets.hpp"

namespace advest {
namespace {

template <class M>
M random_matrix(unsigned seed) {
  M matrix;
  std::ranges::copy(testing::normal_sample(matrix.size(), seed), matrix.entries.begin());
  return matrix;
}

TEST_CASE("factors solve any system whose symmetric part is positive definite") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const auto root = random_matrix<Matrix<5, 9>>(seed);
    const auto twist = random_matrix<Matrix<5, 5>>(seed + 100);
    const Matrix<5, 5> a = root * root.transposed() + twist - twist.transposed();
    const auto x = random_matrix<Matrix<5, 2>>(seed + 200);
    Factors<5> factors;
    REQUIRE(factors.factor(a, 1e-12));
    const auto error = factors.solve(a * x) - x;
    CHECK(dot(error, error) < 1e-22);
  }
}

TEST_CASE("factors refuse indefinite, singular and NaN matrices") {
  Factors<2> factors;
  CHECK_FALSE(factors.factor(std::array<double, 4>{1, 2, 2, 1}, 0));
  CHECK_FALSE(factors.factor(std::array<double, 4>{1, 2, 2, 4 + 1e-14}, 1e-12));
  CHECK_FALSE(factors.factor(std::array<double, 4>{1, not_a_number, 0, 1}, 0));
}

}  // namespace
}  // namespace advest

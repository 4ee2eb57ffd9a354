#include "engine/math/decompositions.hpp"

#include <random>
#include <vector>

#include "tests/support/checks.hpp"

namespace advest::testing {
namespace {

TEST_CASE("each decomposition of a random matrix multiplies back to it") {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (const std::size_t order : {1, 2, 5, 12}) {
    std::vector<std::byte> memory(1 << 16);
    Arena arena(memory);
    Dense root = dense(arena, order, order);
    Dense a = dense(arena, order, order);
    Dense factor = dense(arena, order, order);
    Dense result = dense(arena, order, order);
    Column scratch = column(arena, order);
    root = matrix_of(order, order, [&](std::size_t, std::size_t) { return normal(random); });
    a = root * transposed(root) + 0.1 * identity(order);

    cholesky(factor = a, 0, scratch);
    decorrelate(factor, result = a);
    back_substitute(factor, result);
    CHECK(norm(result - identity(order)) < 1e-10);

    REQUIRE(invert(factor = root, result));
    CHECK(norm(result * root - identity(order)) < 1e-10);

    Spectrum spectrum(arena, order);
    spectrum.find(a);
    spectrum.apply(result, [](double value) { return std::sqrt(value); });
    CHECK(norm(result * result - a) < 1e-10);
    CHECK(norm(transposed(spectrum.axes()) * spectrum.axes() - identity(order)) < 1e-12);
  }
}

TEST_CASE("Cholesky's factor drops a variable that the earlier ones explain") {
  std::vector<std::byte> memory(1 << 12);
  Arena arena(memory);
  Dense a = dense(arena, 3, 3);
  Column values = column(arena, 3);
  constexpr std::array<double, 9> entries{1, 2, 0, 2, 4, 0, 0, 0, 9};
  cholesky(a = matrix_of(3, 3, [&](std::size_t i, std::size_t j) { return entries[3 * i + j]; }),
           1e-12, values);
  decorrelate(a, values = matrix_of(3, 1, [](std::size_t i, std::size_t) {
                   return 1.0 + static_cast<double>(i);
                 }));
  CHECK(values[0] == 1);
  CHECK(values[1] == 0);
  CHECK(values[2] == 1);
}

}  // namespace
}  // namespace advest::testing

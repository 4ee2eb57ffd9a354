#include "engine/math/dual.hpp"

#include <random>

#include "engine/math/functions.hpp"
#include "engine/model/simulation.hpp"
#include "tests/support/checks.hpp"

namespace advest {
namespace {

template <class T>
T every_operation(const T& a, const T& b) {
  using std::abs, std::exp, std::log, std::sqrt, std::expm1, std::log1p, std::sin, std::cos,
      std::atan, std::tanh, std::erf, std::pow;
  T sum = exp(a * b / 3.0) - log(a + 2.0 * b) / sqrt(b) + abs(a - 3.0) * -b + abs(a * b);
  sum += expm1(a / b) / 50 * log1p(a) + sin(a) * cos(b) + atan(a * b) + tanh(a - b) * erf(b) +
         pow(a, b) + pow(a - 3, -2);
  if constexpr (Numeric<T>) {
    sum += max(a * a, b) + min(1, a * b) + select(a > 1 && !(b > 1), sqrt(a), b * b);
    sum -= logistic(a - b) * softplus(b - a) + normal_quantile(normal_cdf(a * b - 2)) +
           soft_step(a * b);
  } else {
    sum += std::max(a * a, b) + std::min<T>(1, a * b) + (a > 1 && b <= 1 ? sqrt(a) : b * b);
    sum -= log1p(exp(b - a)) / (1 + exp(b - a)) + a * b - 2 + a * b / std::hypot(1, a * b);
  }
  return sum;
}

TEST_CASE("duals give the first and second derivatives that finite differences do") {
  using N = Scalar<double>;
  using First = Dual<N, 2>;
  using Second = Dual<First, 2>;
  std::mt19937 generator(1);
  std::uniform_real_distribution<double> uniform(0.5, 2);
  for (int trial = 0; trial < 50; ++trial) {
    const std::array at{uniform(generator), uniform(generator)};
    const Second result = every_operation(Second::variable(First::variable(N(at[0]), 0), 0),
                                          Second::variable(First::variable(N(at[1]), 1), 1));
    constexpr long double step = 1e-4L;  // The differences below are of fourth order.
    const auto moved = [&](std::size_t i, int i_steps, std::size_t j, int j_steps) {
      std::array<long double, 2> point{at[0], at[1]};
      point[i] += i_steps * step;
      point[j] += j_steps * step;
      return every_operation(point[0], point[1]);
    };
    CHECK_NEAR(result.value.value.raw, moved(0, 0, 0, 0), 1e-14);
    for (std::size_t i = 0; i < 2; ++i) {
      const First& partial = result.partials[i].value;
      CHECK_NEAR(
          partial.value.raw,
          (8 * (moved(i, 1, i, 0) - moved(i, -1, i, 0)) - moved(i, 2, i, 0) + moved(i, -2, i, 0)) /
              (12 * step),
          1e-8);
      for (std::size_t j = 0; j < 2; ++j) {
        const auto mixed = [&](int by) {
          return (moved(i, by, j, by) - moved(i, by, j, -by) - moved(i, -by, j, by) +
                  moved(i, -by, j, -by)) /
                 (4 * by * by * step * step);
        };
        CHECK_NEAR(partial.partials[j].value.raw, (4 * mixed(1) - mixed(2)) / 3, 1e-7);
      }
    }
  }
}

template <auto formula>
struct OfTwoParameters {
  static constexpr std::array parameters{real("a"), real("b")};
  static constexpr std::array latents{Latent::normal};
  static auto generate(const auto& theta, const auto& z) { return formula(theta) * z[0]; }
};

template <auto formula>
bool is_curved() {
  return has_curvature<OfTwoParameters<formula>, Scalar<double>>();
}

TEST_CASE("only a model that is piecewise linear in its parameters counts as flat") {
  constexpr auto kinked = [](const auto& x) { return max(3 * x[0] - x[1] / 2, 0); };
  constexpr auto product = [](const auto& x) { return x[0] * x[1]; };
  constexpr auto exponential = [](const auto& x) { return exp(x[0] - x[1]); };
  constexpr auto curved_in_part = [](const auto& x) { return select(x[0] < 0, 1 / x[1], x[0]); };
  CHECK_FALSE(is_curved<kinked>());
  CHECK(is_curved<product>());
  CHECK(is_curved<exponential>());
  CHECK(is_curved<curved_in_part>());
}

TEST_CASE("the normal quantile is right far into the tails") {
  using N = Scalar<double>;
  CHECK_NEAR(normal_quantile(N(0.975)).raw, 1.959963984540054, 1e-14);
  CHECK_NEAR(normal_quantile(N(0.5)).raw, 0, 1e-15);
  CHECK_NEAR(normal_quantile(N(std::erfc(30 / std::sqrt(2)) / 2)).raw, -30, 1e-12);
}

TEST_CASE("select drops a NaN that it does not choose, and max does not") {
  const auto a = Dual<Scalar<double>, 1>::variable(-1.0, 0);
  CHECK(select(a > 0, sqrt(a), 2 * a).partials[0].value.raw == 2);
  CHECK(std::isnan(max(sqrt(a), 0).value.raw));
  CHECK(std::isnan(max(0, sqrt(a)).value.raw));
}

TEST_CASE("a literal does not widen a single-precision formula") {
  const auto product = 0.1 * Scalar<float>(3.0);
  static_assert(std::is_same_v<decltype(product.raw), float>);
  CHECK(product.raw == 0.1F * 3.0F);
}

}  // namespace
}  // namespace advest

#include "engine/pass/loss.hpp"

#include "engine/math/number.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/oracle.hpp"

namespace advest::testing {
namespace {

template <Side side, class Real>
Weights<Scalar<Real>> weights_at(const Options& options, double lambda, double logit) {
  using N = Scalar<Real>;
  const Loss<N> loss{options.method, options.divergence, lambda, 1 / lambda};
  const N at = logit;
  Weights<N> result{};
  loss.template weigh<side>(&at, 1,
                            [&](std::size_t, const Weights<N>& weights) { result = weights; });
  return result;
}

TEST_CASE("weights are the derivatives of each loss, and the scaling factor") {
  constexpr long double step = 1e-4L;
  for (const Options& options : every_estimator()) {
    INFO(label(options));
    for (const double logit : normal_sample(10, 1)) {
      const auto check = [&](const Derivatives<Scalar<double>>& derivatives, bool real) {
        const auto loss = [&](int steps) {
          return plain_loss(options, real, 7, logit + steps * step);
        };
        CHECK_NEAR(derivatives.first.raw, (loss(1) - loss(-1)) / (2 * step), 1e-7);
        CHECK_NEAR(derivatives.second.raw, (loss(1) - 2 * loss(0) + loss(-1)) / (step * step),
                   1e-7);
      };
      const auto fake = weights_at<Side::fake, double>(options, 7, logit);
      check(weights_at<Side::real, double>(options, 7, logit).loss, true);
      check(fake.loss, false);
      const auto scaling = [&](int steps) {
        return plain_scaling(options.divergence, logit + steps * step);
      };
      CHECK_NEAR(fake.scaling.first.raw, scaling(0), 1e-14);
      CHECK_NEAR(fake.scaling.second.raw, (scaling(1) - scaling(-1)) / (2 * step), 1e-7);
    }
  }
}

TEST_CASE_TEMPLATE("the logistic loss saturates without overflow", Real, float, double) {
  CHECK_NEAR((weights_at<Side::fake, Real>({}, 10, 1e6).loss.first.raw), 10, 1e-5);
  CHECK_NEAR((weights_at<Side::fake, Real>({}, 10, -1e6).loss.first.raw), 0, 1e-20);
  CHECK_NEAR((weights_at<Side::real, Real>({}, 10, 1e6).loss.first.raw), 0, 1e-20);
  CHECK_NEAR((weights_at<Side::real, Real>({}, 10, -1e6).loss.first.raw), -1, 1e-6);
  // What keeps the limit out of every converged fit.
  const Real limit = bounded_exp(Scalar<Real>(1e6)).raw;
  CHECK(std::isinf(limit * limit));
}

}  // namespace
}  // namespace advest::testing

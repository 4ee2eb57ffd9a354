// The choices that define an estimator, and the names that users know them by.
#pragma once

#include <cstdint>
#include <optional>

#include "../math/random.hpp"

namespace advest {

// A request resolves `automatic` to `adapted` or `age`, so no back end sees it.
enum class Method : std::uint8_t {
  age,
  fgan,
  local_gan,
  mle,
  one_step,
  nce,
  adapted,
  smm,
  automatic
};

// These two share their features, which adapt to the model, and their search.
constexpr bool is_adaptive(Method method) {
  return method == Method::adapted || method == Method::smm;
}

enum class Divergence : std::uint8_t { kl, reverse_kl, js, hellinger };
enum class Scheme : std::uint8_t { one_sample, two_sample };
enum class Algorithm : std::uint8_t { newton, descent, adam };

// How `adapted` finds the features' response to theta. Secants need no smoothness.
enum class Differentiation : std::uint8_t { automatic, exact, secant };
enum class Draws : std::uint8_t { stratified, independent, quadrature };

// With `discriminator`, theta is held at its start and psi is the estimate.
enum class Estimand : std::uint8_t { generator, discriminator };
// AGE's loss, or f-GAN's for a divergence.
enum class NceLoss : std::uint8_t { kl, reverse_kl, js, hellinger, logistic };
// What a call is for. The last two serve AGE and f-GAN.
enum class Goal : std::uint8_t {
  estimate,
  approach,   // Only match the features' means. The fit ends `unfinished`, with a misfit.
  diagnosis,  // Stay at the start. Gives the test of fit, and the metric in place of a covariance.
};

// NCE's fake sample: each outcome is location + scale z, independently.
struct Noise {
  Latent latent = Latent::normal;
  double location = 0;
  double scale = 1;
};

struct Options {
  Method method = Method::age;
  Divergence divergence = Divergence::js;
  Scheme scheme = Scheme::one_sample;
  Algorithm solver = Algorithm::newton;
  std::uint32_t steps = 100;  // Of descent and adam. With 0, a fit reports psi and h at its start.
  std::optional<double> rate{};  // Of those steps. By default, the solver's own.
  std::uint32_t updates = 20;    // Of adam's discriminator, before each step.
  double discriminator_rate = 0.02;
  Estimand estimand = Estimand::generator;
  NceLoss loss = NceLoss::logistic;
  Noise noise{};
  Goal goal = Goal::estimate;

  std::optional<Draws> draws{};  // By default, only `adapted` stratifies them.

  // These two are for `adapted`.
  Differentiation derivatives = Differentiation::automatic;
  bool resampled = false;  // For a bootstrap: take the root near the start, and skip the errors.

  // For soft steps that the model places: no standard error is below that of `adapted`.
  bool floors_errors = true;
  // For AGE and f-GAN: the sandwich takes secants in the place of second derivatives.
  bool secant_errors = false;

  // Where quadrature has no nodes, it takes stratified draws that are the same for every seed.
  [[nodiscard]] constexpr bool stratified() const {
    return draws ? *draws != Draws::independent : is_adaptive(method);
  }

  [[nodiscard]] constexpr bool by_quadrature() const { return draws == Draws::quadrature; }

  [[nodiscard]] constexpr double step_rate() const {
    return rate.value_or(solver == Algorithm::adam ? 0.2 : 0.5);
  }
};

constexpr bool uses_features(Method method) {
  return method == Method::age || method == Method::fgan;
}
constexpr bool uses_pilot(Method method) {
  return method == Method::local_gan || method == Method::one_step;
}
constexpr bool uses_likelihood(Method method) {
  return method == Method::mle || method == Method::one_step;
}

// What the logit is made of: psi times features, psi times the model's scores at a pilot, or the
// log ratio of the model's density to the noise's.
enum class Form : std::uint8_t { features, scores, density };

constexpr Form form_of(Method method) {
  if (uses_features(method) || is_adaptive(method)) return Form::features;
  return method == Method::local_gan ? Form::scores : Form::density;
}

// How many generated samples a fit has.
constexpr std::uint32_t generated_role_count(const Options& options) {
  if (uses_likelihood(options.method)) return 0;
  return options.scheme == Scheme::two_sample ? 2 : 1;
}

constexpr Names<9> names(Method) {
  return {"age", "fgan", "local-gan", "mle", "one-step", "nce", "adapted", "smm", "auto"};
}
constexpr Names<3> names(Differentiation) { return {"auto", "exact", "secant"}; }
constexpr Names<3> names(Draws) { return {"stratified", "independent", "quadrature"}; }
constexpr Names<4> names(Divergence) { return {"kl", "reverse-kl", "js", "hellinger"}; }
constexpr Names<2> names(Scheme) { return {"one-sample", "two-sample"}; }
constexpr Names<3> names(Algorithm) { return {"newton", "descent", "adam"}; }
constexpr Names<2> names(Estimand) { return {"generator", "discriminator"}; }
constexpr Names<5> names(NceLoss) { return {"kl", "reverse-kl", "js", "hellinger", "logistic"}; }
constexpr Names<3> names(Goal) { return {"estimate", "approach", "diagnosis"}; }

}  // namespace advest

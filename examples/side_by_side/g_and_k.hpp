// The g-and-k distribution, with the density that maximum likelihood needs. It has no closed form,
// so each row's latent is found by inverting the simulator.
#pragma once

#include <advest/model.hpp>

using namespace advest;

struct GAndKWithDensity {
  static constexpr std::array parameters{real("a"), positive("b"), real("g"), above("k", -0.5)};
  static constexpr std::array latents{Latent::normal};

  ADVEST_HD static auto quantile(const auto& theta, const auto& z) {
    const auto& [a, b, g, k] = theta;
    return a + b * (1 + 0.8 * tanh(g * z / 2)) * z * pow(1 + z * z, k);
  }

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    return quantile(theta, latent[0]);
  }

  // The latent's density, over the quantile's slope in it.
  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    const auto z = solve([&](auto latent) { return quantile(theta, latent) - x[0]; }, -30, 30);
    const auto& [a, b, g, k] = theta;
    const auto skew = tanh(g * z / 2);
    const auto slope =
        0.4 * g * z * (1 - skew * skew) + (1 + 0.8 * skew) * (1 + 2 * k * z * z / (1 + z * z));
    return log(normal_pdf(z) / (b * slope)) - k * log1p(z * z);
  }
};
static_assert(Model<GAndKWithDensity>);

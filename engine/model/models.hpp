// The built-in models.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <string_view>

#include "density.hpp"
#include "model.hpp"

namespace advest {

// Its start matches the data's mean and spread, so polynomial features need no approach.
struct StartsAtMoments {
  static constexpr bool starts_at_moments = true;
};

struct LocationScale : StartsAtMoments {
  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    const auto& [location, scale] = theta;
    return location + scale * latent[0];
  }
};

struct Normal : LocationScale {
  static constexpr std::string_view name = "normal";
  static constexpr std::string_view formula = "mean + sd z, z normal";
  static constexpr std::array parameters{real("mean"), positive("sd")};
  static constexpr std::array latents{Latent::normal};

  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    return shifted_log_density(Latent::normal, theta[0], theta[1], x[0]);
  }
  ADVEST_HD static auto start(const auto& data) { return std::array{data.mean[0], data.sd[0]}; }
};

struct NormalUnnormalised : Normal {
  static constexpr std::string_view name = "normal-unnormalised";
  static constexpr Density density = Density::unnormalised;

  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    const auto z = (x[0] - theta[0]) / theta[1];
    return -0.5 * (z * z);
  }
};

// It declares no density, because its score jumps.
struct Laplace : LocationScale {
  static constexpr std::string_view name = "laplace";
  static constexpr std::string_view formula = "location + scale z, z Laplace";
  static constexpr std::array parameters{real("location"), positive("scale")};
  static constexpr std::array latents{Latent::laplace};

  ADVEST_HD static auto start(const auto& data) {
    return std::array{data.mean[0], data.sd[0] / std::numbers::sqrt2};
  }
};

struct Logistic : LocationScale {
  static constexpr std::string_view name = "logistic";
  static constexpr std::string_view formula = "location + scale z, z logistic";
  static constexpr std::array parameters{real("location"), positive("scale")};
  static constexpr std::array latents{Latent::logistic};

  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    return shifted_log_density(Latent::logistic, theta[0], theta[1], x[0]);
  }
  ADVEST_HD static auto start(const auto& data) {
    return std::array{data.mean[0], data.sd[0] * std::numbers::sqrt3 / std::numbers::pi};
  }
};

struct NormalScale : StartsAtMoments {
  static constexpr std::string_view name = "normal-scale";
  static constexpr std::string_view formula = "sd z, z normal";
  static constexpr std::array parameters{positive("sd")};
  static constexpr std::array latents{Latent::normal};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    return theta[0] * latent[0];
  }
  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    return latent_log_density(Latent::normal, x[0] / theta[0]) - log(theta[0]);
  }
  ADVEST_HD static auto start(const auto& data) {
    return std::array{std::hypot(data.mean[0], data.sd[0])};
  }
};

struct NormalMean : StartsAtMoments {
  static constexpr std::string_view name = "normal-mean";
  static constexpr std::string_view formula = "mean + z, z normal";
  static constexpr std::array parameters{real("mean")};
  static constexpr std::array latents{Latent::normal};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    return theta[0] + latent[0];
  }
  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    return latent_log_density(Latent::normal, x[0] - theta[0]);
  }
  ADVEST_HD static auto start(const auto& data) { return std::array{data.mean[0]}; }
};

struct Normal2d : StartsAtMoments {
  static constexpr std::string_view name = "normal-2d";
  static constexpr std::string_view formula = "mean + sd (z1, z2), z normal";
  static constexpr std::array parameters{real("mean"), positive("sd")};
  static constexpr std::array latents{Latent::normal, Latent::normal};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    const auto& [mean, sd] = theta;
    return std::array{mean + sd * latent[0], mean + sd * latent[1]};
  }
  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    const auto& [mean, sd] = theta;
    return shifted_log_density(Latent::normal, mean, sd, x[0]) +
           shifted_log_density(Latent::normal, mean, sd, x[1]);
  }
  ADVEST_HD static auto start(const auto& data) {
    return std::array{(data.mean[0] + data.mean[1]) / 2, (data.sd[0] + data.sd[1]) / 2};
  }
};

// It declares no density, because its support moves with the parameters.
struct Gev {
  static constexpr std::string_view name = "gev";
  static constexpr std::string_view formula =
      "location + scale (e^(shape z) - 1) / shape, z Gumbel";
  static constexpr std::array parameters{real("location"), positive("scale"), real("shape")};
  static constexpr std::array latents{Latent::uniform};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    const auto& [location, scale, shape] = theta;
    const auto z = -log(-log1p(-latent[0]));
    const auto t = shape * z;
    // Near 0, the quotient's derivatives would be lost in rounding.
    auto series = 1 + t / 10;
    for (int term = 9; term > 1; --term) series = 1 + 1.0 / term * t * series;
    return location + scale * z * select(abs(t) < 0.1, series, expm1(t) / t);
  }
  ADVEST_HD static auto start(const auto& data) {
    const double scale = 0.858 * data.spread[0];  // A Gumbel distribution's.
    return std::array{data.median[0] - 0.367 * scale, scale, 0.0};
  }
};

struct GAndK {
  static constexpr std::string_view name = "g-and-k";
  static constexpr std::string_view formula =
      "a + b (1 + 0.8 tanh(g z / 2)) z (1 + z^2)^k, z normal";
  static constexpr std::array parameters{real("a"), positive("b"), real("g"), above("k", -0.5)};
  static constexpr std::array latents{Latent::normal};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    const auto& [a, b, g, k] = theta;
    const auto& [z] = latent;
    return a + b * ((1 + 0.8 * tanh(g * (0.5 * z))) * (z * pow(1 + z * z, k)));
  }
  ADVEST_HD static auto start(const auto& data) {
    return std::array{data.median[0], data.spread[0], 0.0, 0.0};
  }
};

}  // namespace advest

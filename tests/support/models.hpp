// Models of the tests' own, compiled as a user of the library would compile them.
#pragma once

#include <advest/advest.hpp>
#include <advest/model.hpp>

namespace advest::testing {

// Two outcomes, two kinds of latent, a covariate, second derivatives in theta, and its own
// features.
struct Pair {
  static constexpr std::array parameters{real("a"), positive("s")};
  static constexpr std::array latents{Latent::normal, Latent::logistic};
  static constexpr std::array covariates{"c"};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent, const auto& covariate) {
    const auto& [a, s] = theta;
    return std::array{a * covariate[0] + s * latent[0], exp(a) + latent[1] / sqrt(s)};
  }
  ADVEST_HD static auto features(const auto& x) {
    return std::array{x[1], x[0] * x[0], x[0] * x[2], tanh(x[0] * x[1] / 4)};
  }
  ADVEST_HD static auto start(const auto& data) { return std::array{0.0, data.sd[0]}; }
};

// More parameters than one block of derivatives holds, each pair with a second derivative.
struct Tangle {
  static constexpr std::array parameters{real("a"), real("b"), real("c"), real("d"),    real("e"),
                                         real("f"), real("g"), real("h"), positive("s")};
  static constexpr std::array latents{Latent::normal, Latent::normal, Latent::normal,
                                      Latent::normal};

  ADVEST_HD static auto generate(const auto& theta, const auto& z) {
    const auto spread = theta[8] * exp(0.02 * (theta[0] + theta[3] + theta[5]) * theta[7]);
    return std::array{theta[0] + spread * z[0], theta[1] + theta[4] * z[0] + z[1],
                      theta[2] + theta[5] * z[1] + z[2],
                      theta[3] + theta[6] * z[2] + theta[7] * z[0] + spread * z[3]};
  }
};

// Nine outcomes with a pair of parameters each. All but the first also have their neighbour's mean.
struct Ladder {
  static constexpr std::array parameters{real("a0"), real("b0"), real("a1"), real("b1"), real("a2"),
                                         real("b2"), real("a3"), real("b3"), real("a4"), real("b4"),
                                         real("a5"), real("b5"), real("a6"), real("b6"), real("a7"),
                                         real("b7"), real("a8"), real("b8")};
  static constexpr std::array<Latent, 9> latents{};

  ADVEST_HD static auto generate(const auto& theta, const auto& z) {
    auto y = slice<std::remove_cvref_t<decltype(theta[0])>, 9>(theta, 0);
    y[0] = theta[0] + (1 + theta[1]) * z[0];
    for (std::size_t c = 1; c < y.size(); ++c)
      y[c] = theta[2 * c] + (1 + theta[2 * c + 1] + 0.3 * theta[2 * c - 2]) * z[c];
    return y;
  }
};

// One outcome with covariates, which is linear in no parameter.
struct Duration {
  static constexpr std::array parameters{real("a"), real("b"), real("c"), positive("shape")};
  static constexpr std::array latents{Latent::logistic, Latent::normal};
  static constexpr std::array covariates{"x1", "x2"};

  ADVEST_HD static auto generate(const auto& theta, const auto& z, const auto& x) {
    const auto& [a, b, c, shape] = theta;
    return exp(a + b * x[0] + c * x[1] + z[0] / shape) + 0.1 * z[1];
  }
};

// Two latents, and d outcomes that each have second derivatives in theta.
template <std::size_t d>
struct Curved {
  static constexpr std::array parameters{real("a"), positive("s")};
  static constexpr std::array latents{Latent::normal, Latent::logistic};

  ADVEST_HD static auto generate(const auto& theta, const auto& z) {
    const auto& [a, s] = theta;
    const std::array all{exp(a) + s * s * z[0] + 0.3 * z[1], a * s + sqrt(s) * z[1],
                         s * s + z[0] * z[1]};
    return slice<typename decltype(all)::value_type, d>(all, 0);
  }
};

// The first also runs on a GPU, once `has_gpu` has been called.
const ModelInfo& pair_model();
const ModelInfo& tangle_model();
const ModelInfo& ladder_model();
const ModelInfo& duration_model();
const ModelInfo& location_20_model();
const ModelInfo& curved_model(std::size_t outcomes);  // From 1 to 3.

void add_pair_cuda_kernels(const ModelInfo& model);

}  // namespace advest::testing

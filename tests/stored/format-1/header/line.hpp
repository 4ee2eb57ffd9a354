#pragma once

#include <advest/model.hpp>

using namespace advest;

struct Line {
  static constexpr std::array parameters{real("a"), real("b"), positive("s")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array covariates{"x"};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent, const auto& covariate) {
    const auto& [a, b, s] = theta;
    return a + b * covariate[0] + s * latent[0];
  }
};
static_assert(Model<Line>);

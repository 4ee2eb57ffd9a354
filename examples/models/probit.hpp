// A probit: y is 1 if a + b1 x1 + b2 x2 + z is positive, and otherwise 0.
#pragma once

#include <advest/model.hpp>

using namespace advest;

struct Probit {
  static constexpr std::array parameters{real("a"), real("b1"), real("b2")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array outcomes{"y"};
  static constexpr std::array covariates{"x1", "x2"};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent, const auto& covariate) {
    const auto& [a, b1, b2] = theta;
    return select(a + b1 * covariate[0] + b2 * covariate[1] + latent[0] > 0, 1, 0);
  }
};
static_assert(Model<Probit>);

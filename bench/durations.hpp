// A Weibull regression on ten covariates: smooth, but not linear in its parameters.
#pragma once

#include <advest/model.hpp>

using namespace advest;

struct Durations {
  static constexpr std::array parameters{real("a"),  real("b1"), real("b2"),  real("b3"),
                                         real("b4"), real("b5"), real("b6"),  real("b7"),
                                         real("b8"), real("b9"), real("b10"), positive("shape")};
  static constexpr std::array latents{Latent::uniform};
  static constexpr std::array covariates{"x1", "x2", "x3", "x4", "x5",
                                         "x6", "x7", "x8", "x9", "x10"};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent, const auto& covariate) {
    auto index = theta[0] + log(-log(latent[0])) / theta[11];
    for (std::size_t j = 0; j < 10; ++j) index += theta[1 + j] * covariate[j];
    return exp(index);
  }
};
static_assert(Model<Durations>);

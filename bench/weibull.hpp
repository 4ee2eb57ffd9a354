// A simulator that is not built in, so that the benchmark times a header too.
#pragma once

#include <advest/model.hpp>

using namespace advest;

struct Weibull {
  static constexpr std::array parameters{positive("scale"), positive("shape")};
  static constexpr std::array latents{Latent::uniform};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    const auto& [scale, shape] = theta;
    return scale * pow(-log(latent[0]), 1 / shape);
  }
};
static_assert(Model<Weibull>);

// Normal data, of which a share are outliers with a wider spread.
#pragma once

#include <advest/model.hpp>

using namespace advest;

struct ContaminatedNormal {
  static constexpr std::array parameters{real("mean"), positive("sd"), between("share", 0, 1),
                                         above("spread", 1)};
  static constexpr std::array latents{Latent::normal, Latent::uniform};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    const auto& [mean, sd, share, spread] = theta;
    return mean + sd * select(latent[1] < share, spread, 1) * latent[0];
  }
};
static_assert(Model<ContaminatedNormal>);

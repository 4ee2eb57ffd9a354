// Its kink moves with the parameters, so no fixed set of nodes can sum it well.
#include <advest/model.hpp>
using namespace advest;

struct CensoredNormal {
  static constexpr std::array parameters{real("mean"), positive("sd")};
  static constexpr std::array latents{Latent::normal};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    return max(theta[0] + theta[1] * latent[0], 0);
  }
};
static_assert(Model<CensoredNormal>);

// Returns whose variance h follows GARCH(1, 1).
#include <advest/model.hpp>
using namespace advest;

struct Garch {
  static constexpr std::array parameters{positive("omega"), between("alpha", 0, 1),
                                         between("beta", 0, 1)};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array state{1.0};
  static constexpr int burn = 200;

  static auto step(const auto& theta, auto& now, const auto& z) {
    const auto& [omega, alpha, beta] = theta;
    auto& [h] = now;
    const auto y = sqrt(h) * z[0];
    h = omega + alpha * y * y + beta * h;
    return y;
  }
};
static_assert(Model<Garch>);

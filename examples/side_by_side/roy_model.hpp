// Roy's model. In each of two periods, a worker takes the sector that offers the higher log wage,
// and staying in a sector adds a gain. Only the chosen sector and its wage are seen.
#pragma once

#include <advest/model.hpp>

using namespace advest;

template <bool smoothed>
struct RoyModel {
  static constexpr std::array parameters{real("mean1"),        real("mean2"),   real("gain1"),
                                         real("gain2"),        positive("sd1"), positive("sd2"),
                                         between("rho", -1, 1)};
  static constexpr std::array latents{Latent::normal, Latent::normal, Latent::normal,
                                      Latent::normal};
  static constexpr std::array outcomes{"wage1", "sector1", "wage2", "sector2"};

  // 1 for the second sector, and 0 for the first.
  ADVEST_HD static auto choice(const auto& advantage) {
    if constexpr (smoothed) {
      return logistic(advantage / 0.03);
    } else {
      return select(advantage > 0, 1, 0 * advantage);
    }
  }

  ADVEST_HD static auto generate(const auto& theta, const auto& z) {
    const auto& [mean1, mean2, gain1, gain2, sd1, sd2, rho] = theta;
    const auto rest = sqrt(1 - rho * rho);
    const auto first = mean1 + sd1 * z[0];
    const auto second = mean2 + sd2 * (rho * z[0] + rest * z[1]);
    const auto sector = choice(second - first);
    const auto next_first = mean1 + gain1 * (1 - sector) + sd1 * z[2];
    const auto next_second = mean2 + gain2 * sector + sd2 * (rho * z[2] + rest * z[3]);
    return std::array{max(first, second), sector, max(next_first, next_second),
                      choice(next_second - next_first)};
  }

  // The chosen wage's density, times the chance that the other offer was lower.
  ADVEST_HD static auto period(const auto& theta, const auto& wage, const auto& sector,
                               const auto& mean1, const auto& mean2) {
    const auto first = (wage - mean1) / theta[4];
    const auto second = (wage - mean2) / theta[5];
    const auto own = select(sector > 0.5, second, first);
    const auto other = select(sector > 0.5, first, second);
    const auto lower = normal_cdf((other - theta[6] * own) / sqrt(1 - theta[6] * theta[6]));
    return log(normal_pdf(own) * lower / select(sector > 0.5, theta[5], theta[4]));
  }

  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    return period(theta, x[0], x[1], theta[0], theta[1]) +
           period(theta, x[2], x[3], theta[0] + theta[2] * (1 - x[1]), theta[1] + theta[3] * x[1]);
  }
};

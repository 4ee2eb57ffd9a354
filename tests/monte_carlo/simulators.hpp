// The simulators that `adapted` is judged on. None gives a start, and none smooths a jump unless
// its name says so.
#pragma once

#include <advest/model.hpp>

namespace advest::simulators {

// An intercept, and a slope for each covariate.
ADVEST_INLINE auto linear_index(const auto& theta, const auto& x) {
  auto sum = theta[0];
  for (std::size_t j = 0; j < x.size(); ++j) sum += theta[1 + j] * x[j];
  return sum;
}

// The indicator of a positive value, or a narrow logistic curve in its place.
template <bool smoothed>
ADVEST_INLINE auto is_positive(const auto& value) {
  if constexpr (smoothed) {
    return logistic(200 * value);
  } else {
    return select(value > 0, 1, 0);
  }
}

struct Regression {
  static constexpr std::array parameters{real("a"), real("b1"), real("b2"), real("b3"),
                                         positive("s")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array covariates{"x1", "x2", "x3"};

  static auto generate(const auto& theta, const auto& z, const auto& x) {
    return linear_index(theta, x) + theta[4] * z[0];
  }
};

struct Line {
  static constexpr std::array parameters{real("a"), real("b"), positive("s")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array covariates{"x"};

  static auto generate(const auto& theta, const auto& z, const auto& x) {
    return linear_index(theta, x) + theta[2] * z[0];
  }
};

struct PowerLaw : Line {
  static auto generate(const auto& theta, const auto& z, const auto& x) {
    return exp(theta[0] + theta[1] * log(x[0]) + theta[2] * z[0]);
  }
};

struct Weibull {
  static constexpr std::array parameters{real("a"), real("b1"), real("b2"), positive("s")};
  static constexpr std::array latents{Latent::uniform};
  static constexpr std::array covariates{"x1", "x2"};

  static auto generate(const auto& theta, const auto& z, const auto& x) {
    return exp(linear_index(theta, x) + theta[3] * log(-log(z[0])));
  }
};

struct Gaussian {
  static constexpr std::array parameters{real("mean"), positive("sd")};
  static constexpr std::array latents{Latent::normal};

  static auto generate(const auto& theta, const auto& z) { return theta[0] + theta[1] * z[0]; }
};

struct LogNormal : Gaussian {
  static auto generate(const auto& theta, const auto& z) { return exp(theta[0] + theta[1] * z[0]); }
};

struct GAndK {
  static constexpr std::array parameters{real("a"), positive("b"), real("g"), positive("k")};
  static constexpr std::array latents{Latent::normal};

  static auto generate(const auto& theta, const auto& latent) {
    const auto& [a, b, g, k] = theta;
    const auto& z = latent[0];
    return a + b * (1 + 0.8 * tanh(0.5 * g * z)) * z * pow(1 + z * z, k);
  }
};

// Four periods of a stationary autoregression, about a level that differs by unit.
struct Panel {
  static constexpr std::array parameters{real("a"), real("b"), between("persistence", -1, 1),
                                         positive("sd_effect"), positive("sd_shock")};
  static constexpr std::array<Latent, 5> latents{};
  static constexpr std::array covariates{"x"};

  static auto generate(const auto& theta, const auto& z, const auto& x) {
    const auto& [a, b, persistence, sd_effect, sd_shock] = theta;
    const auto level = a + b * x[0] + sd_effect * z[4];
    const auto first =
        level / (1 - persistence) + sd_shock * z[0] / sqrt(1 - persistence * persistence);
    std::array y{first, first, first, first};
    for (std::size_t t = 1; t < y.size(); ++t)
      y[t] = level + persistence * y[t - 1] + sd_shock * z[t];
    return y;
  }
};

// Seven periods of a random walk and of noise, both with Tukey's heavy tails.
struct Income {
  static constexpr std::array parameters{positive("sd_first"), positive("sd_walk"),
                                         positive("sd_noise"), between("tail_walk", 0, 0.9),
                                         between("tail_noise", 0, 0.9)};
  static constexpr std::array<Latent, 14> latents{};

  static auto generate(const auto& theta, const auto& z) {
    const auto shock = [](const auto& draw, const auto& sd, const auto& tail) {
      return sd * draw * exp(tail * (0.5 * draw * draw));
    };
    auto walk = theta[0] * z[0];
    std::array<decltype(walk), 7> y;
    for (std::size_t t = 0; t < y.size(); ++t) {
      if (t > 0) walk += shock(z[t], theta[1], theta[3]);
      y[t] = walk + shock(z[7 + t], theta[2], theta[4]);
    }
    return y;
  }
};

// A monopolist's price under logit demand. The derivative of a bisection is that of its bracket.
struct Price {
  static constexpr std::array parameters{real("log_cost"), positive("sd"), positive("elasticity")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array covariates{"quality"};

  static auto generate(const auto& theta, const auto& z, const auto& x) {
    const auto& [log_cost, sd, elasticity] = theta;
    const auto cost = exp(log_cost + sd * z[0]);
    auto low = cost;
    auto width = 50 / elasticity;
    for (int step = 0; step < 20; ++step) {
      width = 0.5 * width;
      const auto middle = low + width;
      low = select(elasticity * (middle - cost) < 1 + exp(x[0] - elasticity * middle), middle, low);
    }
    return low + 0.5 * width;
  }
};

template <bool smoothed>
struct Mixture {
  static constexpr std::array parameters{between("weight", 0, 1), real("mean1"), real("mean2"),
                                         positive("sd1"), positive("sd2")};
  static constexpr std::array latents{Latent::normal, Latent::uniform};

  static auto generate(const auto& theta, const auto& z) {
    const auto& [weight, mean1, mean2, sd1, sd2] = theta;
    const auto first = is_positive<smoothed>(weight - z[1]);
    return first * (mean1 + sd1 * z[0]) + (1 - first) * (mean2 + sd2 * z[0]);
  }
};

template <bool smoothed>
struct Probit {
  static constexpr std::array parameters{real("a"), real("b1"), real("b2"), real("b3"), real("b4")};
  static constexpr std::array latents{Latent::normal};
  static constexpr std::array covariates{"x1", "x2", "x3", "x4"};

  static auto generate(const auto& theta, const auto& z, const auto& x) {
    return is_positive<smoothed>(linear_index(theta, x) + z[0]);
  }
};

// A logit choice among a base and three alternatives, each of which has a price.
struct Choice {
  static constexpr std::array parameters{real("a1"), real("a2"), real("a3"),   real("b1"),
                                         real("b2"), real("b3"), real("price")};
  static constexpr std::array latents{Latent::uniform, Latent::uniform, Latent::uniform,
                                      Latent::uniform};
  static constexpr std::array covariates{"x", "price1", "price2", "price3"};

  static auto generate(const auto& theta, const auto& z, const auto& x) {
    auto best = -log(-log(z[0]));
    auto chosen = 0 * best;
    for (std::size_t j = 0; j < 3; ++j) {
      const auto utility =
          theta[j] + theta[3 + j] * x[0] + theta[6] * x[1 + j] - log(-log(z[1 + j]));
      chosen = select(utility > best, 1.0 + static_cast<double>(j), chosen);
      best = max(best, utility);
    }
    return chosen;
  }
};

// A negative binomial regression, by inversion.
struct Counts : Regression {
  static auto generate(const auto& theta, const auto& z, const auto& x) {
    const auto size = 1 / theta[4];
    const auto odds = theta[4] * exp(linear_index(theta, x));
    const auto ratio = odds / (1 + odds);
    auto mass = exp(-size * log1p(odds));
    auto left = z[0] - mass;
    auto count = 0 * mass;
    for (int k = 0; k < 120; ++k) {
      count += select(left > 0, 1, 0);
      mass = mass * (ratio * ((k + size) * (1.0 / (k + 1))));
      left -= mass;
    }
    return count;
  }

  static constexpr std::array latents{Latent::uniform};
};

struct Tobit : Regression {
  static auto generate(const auto& theta, const auto& z, const auto& x) {
    return max(Regression::generate(theta, z, x), 0);
  }
};

// An outcome that is seen only in the rows that a probit selects.
struct Heckman {
  static constexpr std::array parameters{real("c"),     real("c1"),           real("c2"),
                                         real("a"),     real("b1"),           real("b3"),
                                         positive("s"), between("rho", -1, 1)};
  static constexpr std::array<Latent, 2> latents{};
  static constexpr std::array covariates{"x1", "x2", "x3"};

  static auto generate(const auto& theta, const auto& z, const auto& x) {
    const auto& [c, c1, c2, a, b1, b3, s, rho] = theta;
    const auto y = a + b1 * x[0] + b3 * x[2] + s * (rho * z[0] + sqrt(1 - rho * rho) * z[1]);
    return select(c + c1 * x[0] + c2 * x[1] + z[0] > 0, y, not_a_number);
  }
};

// A worker chooses between two sectors in each of two periods, and gains from staying.
template <bool smoothed>
struct Roy {
  static constexpr std::array parameters{real("mean1"),        real("mean2"),   real("gain1"),
                                         real("gain2"),        positive("sd1"), positive("sd2"),
                                         between("rho", -1, 1)};
  static constexpr std::array<Latent, 4> latents{};

  // What starting in the second sector adds to the discounted second wage.
  static auto advantage(const auto& theta) {
    const auto shared = theta[6] * theta[4] * theta[5];
    const auto apart = sqrt(theta[4] * theta[4] + theta[5] * theta[5] - 2 * shared);
    const auto part = [&](const auto& own, const auto& other, const auto& sd) {
      return exp(own + 0.5 * sd * sd) * normal_cdf((own - other + sd * sd - shared) / apart);
    };
    const auto expected = [&](const auto& first, const auto& second) {
      return part(first, second, theta[4]) + part(second, first, theta[5]);
    };
    return 0.9 *
           (expected(theta[0], theta[1] + theta[3]) - expected(theta[0] + theta[2], theta[1]));
  }

  static auto generate(const auto& theta, const auto& z) {
    const auto& [mean1, mean2, gain1, gain2, sd1, sd2, rho] = theta;
    const auto rest = sqrt(1 - rho * rho);
    const auto first = mean1 + sd1 * z[0];
    const auto second = mean2 + sd2 * (rho * z[0] + rest * z[1]);
    const auto sector = is_positive<smoothed>(0.05 * (exp(second) + advantage(theta) - exp(first)));
    const auto next_first = mean1 + gain1 * (1 - sector) + sd1 * z[2];
    const auto next_second = mean2 + gain2 * sector + sd2 * (rho * z[2] + rest * z[3]);
    return std::array{first + sector * (second - first), sector, max(next_first, next_second),
                      is_positive<smoothed>(next_second - next_first)};
  }
};

}  // namespace advest::simulators

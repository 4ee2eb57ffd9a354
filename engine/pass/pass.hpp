// What a solver asks of a back end, and where the answer's sums stand.
#pragma once

#include <cstddef>
#include <cstdint>

#include "loss.hpp"
#include "options.hpp"
#include "sample.hpp"

namespace advest {

enum class Pass : std::uint8_t {
  gradient,  // g, its derivative in psi, and h.
  jacobian,  // g, h and all of their derivatives.
  variance,  // g, h and the products of their per-sample terms.
  training,  // A network's g.
  steering,  // Its h, and how far each parameter moves its inputs.
};

// Of the derivatives in theta that a pass takes, on a side that depends on theta.
constexpr int derivative_order(Pass pass) {
  if (pass == Pass::training) return 0;
  return pass == Pass::jacobian ? 2 : 1;
}

// A pass's sums over one sample.
struct Sweep {
  Pass pass;
  Role role;
  // With covariates the independent unit is a real row with its generated points, so a variance
  // pass adds each copy's terms to the row's. These are the shares that go to g and to h.
  bool joins = false;
  std::uint32_t copy = 0;
  double g_share = 1;
  double h_share = 1;
  bool by_strips = false;  // The caller finds the slopes in theta afterwards, a strip at a time.

  [[nodiscard]] constexpr bool real() const { return role == Role::real; }
  [[nodiscard]] constexpr int order(Form form) const {
    return real() && form != Form::density ? 0 : derivative_order(pass);
  }
};

// What every fit of a batch has in common.
struct Setup {
  Options options;
  std::uint32_t n = 0;
  std::uint32_t m = 0;
  std::uint32_t feature_count = 0;
  std::uint32_t weight_count = 0;  // Of a network.
  bool has_covariates = false;
  bool approaches = true;  // The solver first matches the features' means.
  double epsilon = 0;      // Of the per-sample arithmetic.
  bool rough = false;      // Even in double precision, it stops where single precision would.

  [[nodiscard]] constexpr double lambda() const { return static_cast<double>(m) / n; }

  // With covariates, a variance pass sweeps the real rows alone.
  [[nodiscard]] constexpr bool needs(Sweep sweep) const {
    const auto last = static_cast<Role>(generated_role_count(options));
    if (sweep.pass == Pass::training) return sweep.role != Role::second;
    if (sweep.pass == Pass::steering) return sweep.role == last;
    return sweep.pass == Pass::variance && has_covariates ? sweep.real() : sweep.role <= last;
  }

  // Its sweep of one copy. In the two-sample scheme, the first sample serves g and the second h.
  [[nodiscard]] constexpr Sweep joining(std::uint32_t role, std::uint32_t copy) const {
    const double share = 1 / lambda();
    return {
        Pass::variance, static_cast<Role>(role), true,
        copy,           role == 1 ? share : 0,   role == generated_role_count(options) ? share : 0};
  }

  // The solvers warm up on parts of a large generated sample, the least of them at this level.
  [[nodiscard]] constexpr std::uint32_t top_subsample_level() const {
    if (uses_likelihood(options.method)) return 0;
    std::uint32_t level = 0;
    while (m >> 4 * level >= 4 * subsample_size_min()) ++level;
    return level;
  }

  // The leading part of each generated sample. A level covers a sixteenth of the one below.
  [[nodiscard]] constexpr Extent subsample(std::uint32_t level) const {
    const std::uint32_t share = m >> 4 * level;
    const std::uint32_t size =
        level == 0 || share > subsample_size_min() ? share : subsample_size_min();
    return has_covariates ? Extent{n, divide_up(size, n)} : Extent{size, 1};
  }

  [[nodiscard]] constexpr Extent extent(Role role, std::uint32_t level) const {
    return role == Role::real ? Extent{n} : subsample(level);
  }

 private:
  [[nodiscard]] constexpr std::uint32_t subsample_size_min() const {
    return feature_count > 32 ? 32 * feature_count : 1024;
  }
};

// Positions in a flat array of sums over the k + p equations (g, h) and unknowns (psi, theta).
// They are ordered so that every pass needs only a prefix.
struct Layout {
  std::size_t k;
  std::size_t p;

  [[nodiscard]] constexpr std::size_t h() const { return k + triangle(k); }
  [[nodiscard]] constexpr std::size_t theta_theta() const { return h() + p; }
  [[nodiscard]] constexpr std::size_t psi_theta() const { return theta_theta() + triangle(p); }
  [[nodiscard]] constexpr std::size_t theta_psi() const { return psi_theta() + k * p; }
  [[nodiscard]] constexpr std::size_t size() const { return metric(0, k == 1 ? p : 0); }

  // The length of the prefix that a pass fills, where the logit is made of features.
  [[nodiscard]] constexpr std::size_t used(Pass pass, bool real) const {
    if (pass == Pass::variance) return theta_psi();
    if (real) return h();
    return pass == Pass::gradient ? theta_theta() : size();
  }

  [[nodiscard]] constexpr std::size_t equation(std::size_t i) const {
    return i < k ? i : h() + i - k;
  }

  // Equation i's derivative in unknown j; in a variance pass, the product of terms i <= j.
  [[nodiscard]] constexpr std::size_t entry(std::size_t i, std::size_t j) const {
    if (i < k && j < k) return k + in_triangle(i, j);
    if (i >= k && j >= k) return theta_theta() + in_triangle(i - k, j - k);
    return i < k ? psi_theta() + i * p + j - k : theta_psi() + j * p + i - k;
  }

  // With the constant alone, no feature can measure a step in theta, so the scores' products do.
  [[nodiscard]] constexpr std::size_t metric(std::size_t j, std::size_t l) const {  // j <= l
    return theta_psi() + p * k + triangle(l) + j;
  }
};

// Positions among a steering pass's sums. A training pass has one for each weight.
struct SteeringLayout {
  std::size_t p;

  static constexpr std::size_t scaling = 0;  // s(D)
  static constexpr std::size_t overlap = 1;  // 1 / (1 + e^-D)
  static constexpr std::size_t h(std::size_t j) { return 2 + j; }
  // The product of the network's inputs' slopes in two parameters.
  [[nodiscard]] constexpr std::size_t metric(std::size_t j, std::size_t l) const {
    return h(p) + j * p + l;
  }
};

}  // namespace advest

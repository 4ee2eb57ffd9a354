// What a solver asks of a back end, and where the answer's sums stand.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../math/matrix.hpp"
#include "../math/random.hpp"
#include "loss.hpp"
#include "options.hpp"

namespace advest {

enum class Pass : std::uint8_t {
  moments,   // The real sample's first two moments, about its first row.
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

// A sample's shape. With covariates, the generated sample has a whole number of copies of the real
// sample's rows. Every other sample is one copy.
struct Extent {
  std::uint32_t rows = 0;
  std::uint32_t copies = 1;

  [[nodiscard]] constexpr std::uint32_t size() const { return rows * copies; }
};

// What every fit of a batch has in common.
struct Setup {
  Options options;
  std::uint32_t n = 0;
  std::uint32_t m = 0;
  std::uint32_t feature_count = 0;
  std::uint32_t weight_count = 0;  // Of a network.
  bool has_covariates = false;
  double epsilon = 0;  // Of the per-sample arithmetic.

  [[nodiscard]] constexpr double lambda() const { return static_cast<double>(m) / n; }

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

 private:
  [[nodiscard]] constexpr std::uint32_t subsample_size_min() const {
    return feature_count > 32 ? 32 * feature_count : 1024;
  }
};

template <std::size_t k, std::size_t p>
struct Point {
  Vector<k> psi;
  Vector<p> theta;

  ADVEST_HD Point(Size<k> psi_size, Size<p> theta_size) : psi(psi_size), theta(theta_size) {}
};

constexpr std::size_t triangle(std::size_t size) { return size * (size + 1) / 2; }

// The place of entry (i, j) of a symmetric matrix that is stored as a triangle.
constexpr std::size_t in_triangle(std::size_t i, std::size_t j) {
  return i < j ? triangle(j) + i : triangle(i) + j;
}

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

  [[nodiscard]] constexpr std::size_t equation(std::size_t i) const {
    return i < k ? i : h() + i - k;
  }

  // Equation i's derivative in unknown j; in a variance pass, the product of terms i <= j.
  [[nodiscard]] constexpr std::size_t entry(std::size_t i, std::size_t j) const {
    const std::size_t low = i < j ? i : j;
    const std::size_t high = i < j ? j : i;
    if (high < k) return k + triangle(high) + low;
    if (low >= k) return theta_theta() + triangle(high - k) + low - k;
    return (i < k ? psi_theta() : theta_psi()) + low * p + high - k;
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

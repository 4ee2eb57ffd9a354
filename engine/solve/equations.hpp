// The estimating equations (g, h) = 0 in (psi, theta), and their linearisation at one point.
#pragma once

#include <cmath>
#include <cstddef>

#include "../math/factors.hpp"
#include "../pass/pass.hpp"

namespace advest {

// One pass's sums, read as means. K and P are the sizes k and p, or `dynamic`.
template <std::size_t K, std::size_t P>
struct Means {
  Size<K> k;
  Size<P> p;
  const double* real;
  const double* fake;       // The generated sample that serves g.
  const double* generator;  // The one that serves h; the same in the one-sample scheme.
  double per_real;          // 1 / n
  double per_fake;          // 1 / m
  bool drawn = true;        // If not, the generated points are fixed, and add no noise.

  [[nodiscard]] ADVEST_INLINE auto g() const { return block(fake, 0, k, 1, 1, 0); }
  [[nodiscard]] ADVEST_INLINE auto h() const { return block(generator, at().h(), p, 1, 1, 0); }
  [[nodiscard]] ADVEST_INLINE auto first_sample_h() const {
    return block(fake, at().h(), p, 1, 1, 0);
  }
  [[nodiscard]] ADVEST_HD Means real_side() const { return {k, p, real, real, real, per_real, 0}; }

  // The Jacobian's blocks.
  [[nodiscard]] ADVEST_INLINE auto psi_psi(double ridge = 0) const {
    return symmetric_block(fake, k, k, ridge);
  }
  [[nodiscard]] ADVEST_INLINE auto psi_theta() const {
    return block(fake, at().psi_theta(), k, p, p, 1);
  }
  [[nodiscard]] ADVEST_INLINE auto theta_psi() const {
    return block(generator, at().theta_psi(), p, k, 1, p);
  }
  [[nodiscard]] ADVEST_INLINE auto theta_theta() const {
    return symmetric_block(generator, at().theta_theta(), p, 0);
  }

  // Where the logit is a density's: the weighted mean of the scores' products.
  [[nodiscard]] ADVEST_INLINE auto score_products() const {
    return symmetric_block(generator, at().metric(0, 0), p, 0);
  }

  [[nodiscard]] ADVEST_OUTLINE bool finite() const {
    bool finite = true;
    ADVEST_ROLLED
    for (std::size_t i = 0; i < at().size(); ++i) {
      finite &= std::isfinite(real[i] + fake[i] + generator[i]);
    }
    return finite;
  }

  // From a variance pass: entry (i, j) of the equations' covariance, Var(a) / n + Var(b) / m.
  [[nodiscard]] ADVEST_INLINE double noise(std::size_t i, std::size_t j) const {
    const std::size_t first = at().equation(i);
    const std::size_t second = at().equation(j);
    const std::size_t product = i < j ? at().entry(i, j) : at().entry(j, i);
    const auto of_mean = [&](const double* sums, double per_point) {
      return (sums[product] - sums[first] * sums[second] * per_point) * per_point * per_point;
    };
    const double* const sums = i < k ? fake : generator;
    const bool independent = sums != (j < k ? fake : generator);
    return of_mean(real, per_real) + (independent || !drawn ? 0 : of_mean(sums, per_fake));
  }

 private:
  [[nodiscard]] ADVEST_INLINE Layout at() const { return {k, p}; }

  [[nodiscard]] ADVEST_INLINE double mean(const double* generated, std::size_t position) const {
    return real[position] * per_real + generated[position] * per_fake;
  }

  // Its entries stand from `first`, with rows `down` apart and columns `across` apart.
  [[nodiscard]] ADVEST_INLINE auto block(const double* generated, std::size_t first,
                                         std::size_t rows, std::size_t columns, std::size_t down,
                                         std::size_t across) const {
    return matrix_of(rows, columns, [=, *this](std::size_t i, std::size_t j) {
      return mean(generated, first + i * down + j * across);
    });
  }

  [[nodiscard]] ADVEST_INLINE auto symmetric_block(const double* generated, std::size_t first,
                                                   std::size_t order, double ridge) const {
    return matrix_of(order, order, [=, *this](std::size_t i, std::size_t j) {
      return mean(generated, first + in_triangle(i, j)) + (i == j ? ridge : 0);
    });
  }
};

// What Newton's method in psi alone would do.
template <std::size_t K>
struct Discrimination {
  Factors<K> hessian;
  Vector<K> gradient;  // g
  Vector<K> step;
  double decrement = 0;  // g' H^-1 g
  double weight = 0;     // The mean of l'', which is the constant feature's entry of H.

  ADVEST_HD explicit Discrimination(Size<K> k) : hessian(k), gradient(k), step(k) {}

  // After `gradient` has been set.
  ADVEST_OUTLINE void find_step() {
    hessian.solve(step, -gradient);
    decrement = -dot(gradient, step);
  }

  // The weighted mean square of the step's change in D. On separable samples the decrement tends
  // to zero, but this does not.
  [[nodiscard]] ADVEST_HD double misfit() const { return decrement / weight; }
};

// How h behaves along the path psi(theta) of best discriminators. A is the Jacobian of (g, h).
template <std::size_t K, std::size_t P>
struct Reduction {
  Matrix<K, P> response;    // -dpsi/dtheta = A_psi,psi^-1 A_psi,theta
  Matrix<P, K> coupling;    // A_theta,psi
  Matrix<P, P> slope;       // dh/dtheta along the path.
  Matrix<P, P> metric;      // Theta steps are measured by the mean square change they cause in D.
  Factors<P> curvature;     // Of the slope if the point is stable, or else of the metric.
  bool identified = false;  // Every direction in theta moves the discriminator.
  bool stable = false;      // Descent would stay at a root here.

  ADVEST_HD Reduction(Size<K> k, Size<P> p)
      : response(k, p), coupling(p, k), slope(p, p), metric(p, p), curvature(p) {}

  // False if a sum is not finite.
  [[nodiscard]] ADVEST_OUTLINE bool update(const Means<K, P>& means, const Discrimination<K>& psi,
                                           double pivot_min) {
    psi.hessian.solve(response, means.psi_theta());
    if (means.k == 1) {
      metric = (1 / psi.weight) * means.score_products();
    } else {
      metric = (1 / psi.weight) * (transposed(means.psi_theta()) * response);
    }
    coupling = means.theta_psi();
    slope = means.theta_theta() - coupling * response;
    stable = curvature.factor(slope + transposed(slope), 0);
    identified = curvature.factor(metric, pivot_min);
    stable = stable && identified && curvature.factor(slope, 0);
    return all_finite(slope);
  }

  [[nodiscard]] ADVEST_OUTLINE double length(const Vector<P>& step) const {
    return std::sqrt(dot(step, metric * step));
  }
};

// The sandwich: theta's block of A^-1 V A^-T, where V is the equations' covariance.
template <std::size_t K, std::size_t P>
class Sandwich {
  static constexpr std::size_t both = K == dynamic ? dynamic : K + P;

 public:
  Matrix<P, both> influence;  // Theta's rows of A^-1.

  ADVEST_HD Sandwich(Size<K> k, Size<P> p)
      : influence(p, resized<both>(k, k + p)), through_psi_(k, p), weighted_(p) {}

  // At a stable point, from a variance pass.
  ADVEST_OUTLINE void find(Matrix<P, P>& covariance, const Means<K, P>& means,
                           const Discrimination<K>& psi, const Reduction<K, P>& theta) {
    const std::size_t k = means.k;
    psi.hessian.solve(through_psi_, transposed(theta.coupling));
    theta.curvature.solve(influence, matrix_of(means.p, k + means.p, [&](auto j, auto i) {
                            return i < k ? -through_psi_(i, j) : i - k == j ? 1.0 : 0.0;
                          }));
    // V is symmetric, so this adds up one of its triangles, and then the transpose of that.
    covariance.clear();
    ADVEST_ROLLED
    for (std::size_t i = 0; i < influence.columns(); ++i) {
      weighted_.clear();
      for (std::size_t l = 0; l <= i; ++l) {
        const double noise = means.noise(l, i) * (l == i ? 0.5 : 1);
        for (std::size_t j = 0; j < means.p; ++j) weighted_[j] += influence(j, l) * noise;
      }
      covariance = covariance + matrix_of(means.p, means.p, [&](auto a, auto b) {
                     return weighted_[a] * influence(b, i) + influence(a, i) * weighted_[b];
                   });
    }
  }

 private:
  Matrix<K, P> through_psi_;
  Vector<P> weighted_;
};

}  // namespace advest

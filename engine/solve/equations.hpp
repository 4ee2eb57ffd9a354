// The estimating equations (g, h) = 0 in (psi, theta), and their linearisation at one point.
#pragma once

#include <cmath>
#include <cstddef>

#include "../math/matrix.hpp"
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

  [[nodiscard]] ADVEST_HD Vector<K> g() const { return equations(k, 0); }
  [[nodiscard]] ADVEST_HD Vector<P> h() const { return equations(p, k); }

  [[nodiscard]] ADVEST_HD Vector<P> first_sample_h() const {
    return Means{k, p, real, fake, fake, per_real, per_fake}.h();
  }
  [[nodiscard]] ADVEST_HD Means real_side() const { return {k, p, real, real, real, per_real, 0}; }

  // The Jacobian's blocks. Taking one at a time keeps a GPU thread within its registers.
  [[nodiscard]] ADVEST_HD Matrix<K, K> psi_psi(double ridge) const {
    auto hessian = block(k, k, 0, 0);
    for (std::size_t i = 0; i < k; ++i) hessian(i, i) += ridge;
    return hessian;
  }
  [[nodiscard]] ADVEST_HD Matrix<K, P> psi_theta() const { return block(k, p, 0, k); }
  [[nodiscard]] ADVEST_HD Matrix<P, K> theta_psi() const { return block(p, k, k, 0); }
  [[nodiscard]] ADVEST_HD Matrix<P, P> theta_theta() const { return block(p, p, k, k); }

  // Where the logit is a density's: the weighted mean of the scores' products.
  [[nodiscard]] ADVEST_HD Matrix<P, P> score_products() const {
    Matrix<P, P> result(p, p);
    for (std::size_t j = 0; j < p; ++j) {
      for (std::size_t l = j; l < p; ++l) result(j, l) = result(l, j) = mean(k, at().metric(j, l));
    }
    return result;
  }

  [[nodiscard]] ADVEST_HD bool finite() const {
    double sum = 0;
    ADVEST_ROLLED
    for (std::size_t i = 0; i < at().size(); ++i) sum += real[i] + fake[i] + generator[i];
    return std::isfinite(sum);
  }

  // From a variance pass: entry (i, j) of the equations' covariance, Var(a) / n + Var(b) / m.
  [[nodiscard]] ADVEST_HD double noise(std::size_t i, std::size_t j) const {
    const double from_real = covariance_of_means(real, per_real, i, j);
    if (serving(i) != serving(j)) return from_real;  // Independent samples.
    return from_real + covariance_of_means(serving(i), per_fake, i, j);
  }

 private:
  [[nodiscard]] ADVEST_INLINE Layout at() const { return {k, p}; }

  template <std::size_t size>
  [[nodiscard]] ADVEST_HD Vector<size> equations(Size<size> count, std::size_t first) const {
    Vector<size> result(count);
    for (std::size_t i = 0; i < count; ++i) result[i] = mean(first + i, at().equation(first + i));
    return result;
  }

  template <std::size_t height, std::size_t width>
  [[nodiscard]] ADVEST_INLINE Matrix<height, width> block(Size<height> rows, Size<width> columns,
                                                          std::size_t top, std::size_t left) const {
    Matrix<height, width> result(rows, columns);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < columns; ++j) {
        result(i, j) = mean(top + i, at().entry(top + i, left + j));
      }
    }
    return result;
  }

  [[nodiscard]] ADVEST_HD const double* serving(std::size_t equation) const {
    return equation < k ? fake : generator;
  }
  [[nodiscard]] ADVEST_HD double mean(std::size_t equation, std::size_t position) const {
    return real[position] * per_real + serving(equation)[position] * per_fake;
  }
  [[nodiscard]] ADVEST_HD double covariance_of_means(const double* sums, double per_sample,
                                                     std::size_t i, std::size_t j) const {
    const double outer = sums[at().equation(i)] * sums[at().equation(j)] * per_sample;
    return (sums[i < j ? at().entry(i, j) : at().entry(j, i)] - outer) * per_sample * per_sample;
  }
};

// What Newton's method in psi alone would do.
template <std::size_t K>
struct Discrimination {
  Factors<K> hessian;
  Vector<K> step;
  double decrement = 0;  // g' H^-1 g
  double weight = 0;     // The mean of l'', which is the constant feature's entry of H.

  ADVEST_HD explicit Discrimination(Size<K> k) : hessian(k), step(k) {}

  [[nodiscard]] ADVEST_HD bool factor(const Matrix<K, K>& second_derivative, double pivot_min) {
    weight = second_derivative(0, 0);
    return hessian.factor(second_derivative, pivot_min);
  }

  ADVEST_HD void aim(const Vector<K>& g) {
    step = -hessian.solve(g);
    decrement = -dot(g, step);
  }

  // The weighted mean square of the step's change in D. On separable samples the decrement tends
  // to zero, but this does not.
  [[nodiscard]] ADVEST_HD double misfit() const { return decrement / weight; }
};

// How h behaves along the path psi(theta) of best discriminators.
template <std::size_t K, std::size_t P>
struct Reduction {
  Matrix<K, P> response;    // -dpsi/dtheta = A_psi,psi^-1 A_psi,theta
  Matrix<P, K> coupling;    // A_theta,psi
  Matrix<P, P> metric;      // Theta steps are measured by the mean square change they cause in D.
  Factors<P> curvature;     // Of dh/dtheta if the point is stable, or else of the metric.
  bool identified = false;  // Every direction in theta moves the discriminator.
  bool stable = false;      // Descent would stay at a root here.

  ADVEST_HD Reduction(Size<K> k, Size<P> p)
      : response(k, p), coupling(p, k), metric(p, p), curvature(p) {}

  // False if a sum is not finite.
  [[nodiscard]] ADVEST_OUTLINE bool update(const Means<K, P>& means, const Discrimination<K>& psi,
                                           double pivot_min) {
    const auto psi_theta = means.psi_theta();
    response = psi.hessian.solve(psi_theta);
    metric = (1 / psi.weight) *
             (means.k == 1 ? means.score_products() : psi_theta.transposed() * response);
    coupling = means.theta_psi();
    const auto slope = means.theta_theta() - coupling * response;
    identified = curvature.factor(metric, pivot_min);
    stable = identified && Factors<P>(means.p).factor(slope + slope.transposed(), 0) &&
             curvature.factor(slope, 0);
    return slope.finite();
  }

  [[nodiscard]] ADVEST_HD double length(const Vector<P>& step) const {
    return std::sqrt(dot(step, metric * step));
  }

  // Theta's rows of A^-1, at a stable point.
  [[nodiscard]] ADVEST_HD auto influence(const Discrimination<K>& psi) const {
    const Size<K> k = response.rows();
    const Size<P> p = response.columns();
    const Matrix<K, P> through_psi = psi.hessian.solve(coupling.transposed());
    Matrix<P, K == dynamic ? dynamic : K + P> rows(p, joined(k, p));
    for (std::size_t j = 0; j < p; ++j) {
      for (std::size_t i = 0; i < k; ++i) rows(j, i) = -through_psi(i, j);
      rows(j, k + j) = 1;
    }
    curvature.solve_in_place(rows);
    return rows;
  }

  // The sandwich: theta's block of A^-1 V A^-T.
  [[nodiscard]] ADVEST_HD Matrix<P, P> covariance(const Means<K, P>& means,
                                                  const Discrimination<K>& psi) const {
    const auto rows = influence(psi);
    auto weighted = rows;
    weighted.clear();
    ADVEST_ROLLED
    for (std::size_t i = 0; i < rows.columns(); ++i) {
      for (std::size_t l = 0; l < rows.columns(); ++l) {
        const double noise = means.noise(i, l);
        for (std::size_t j = 0; j < means.p; ++j) weighted(j, l) += rows(j, i) * noise;
      }
    }
    return weighted * rows.transposed();
  }
};

}  // namespace advest

// Two checks of a given theta, from passes at psi = 0, where g is the gap between the features'
// real and generated means: whether the model fits, and how far each parameter moves those means.
#pragma once

#include <cstddef>
#include <cstdint>

#include "search.hpp"

namespace advest {

template <std::size_t K, std::size_t P>
class Diagnosis {
  using State = Search<K, P>;

 public:
  ADVEST_HD Diagnosis(Size<K> k, Size<P> p) : jacobian_(k, p), spread_(k) {}

  ADVEST_HD void begin(State& search, const Vector<P>& theta) {
    search.jump_to_start(theta, Move::restart);
    search.pass = Pass::jacobian;
  }

  // Leaves the metric in `search.covariance`.
  ADVEST_OUTLINE void advance(State& search, const Means<K, P>& means) {
    if (search.pass == Pass::variance) return test(search, means);
    if (!search.linearise(means, 0)) return search.stop(diagnose_first_pass(means));
    search.covariance = search.theta.metric;
    jacobian_ = means.psi_theta();
    const Matrix<K, K> hessian = means.psi_psi(0);
    for (std::size_t i = 0; i < means.k; ++i) spread_[i] = hessian(i, i) * means.per_real;
    search.pass = Pass::variance;
    search.move = Move::check;
  }

  [[nodiscard]] ADVEST_HD Misfit misfit() const { return misfit_; }

 private:
  // The least of (g - J d)' V^-1 (g - J d) over d, which is chi-squared under a correct model.
  ADVEST_HD void test(State& search, const Means<K, P>& means) {
    Matrix<K, K> noise(means.k, means.k);
    Vector<K> g = means.g();
    for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = means.noise(i / means.k, i % means.k);
    std::size_t tested = means.k;
    for (std::size_t i = 0; i < means.k; ++i) {
      // The constant, and a feature of the covariates alone, are the same in both samples.
      if (i > 0 && noise(i, i) > search.scales.pivot_min * spread_[i]) continue;
      --tested;
      for (std::size_t l = 0; l < means.k; ++l) noise(i, l) = noise(l, i) = 0;
      for (std::size_t j = 0; j < means.p; ++j) jacobian_(i, j) = 0;
      noise(i, i) = 1;
      g[i] = 0;
    }
    search.stop(Status::converged);
    Factors<K>& weight = search.psi.hessian;
    Factors<P>& normal = search.theta.curvature;
    if (tested <= means.p || !weight.factor(noise, 0)) return;
    const Matrix<P, K> weighted = weight.solve(jacobian_).transposed();
    if (!normal.factor(weighted * jacobian_, 0)) return;
    const Vector<K> left = g - jacobian_ * normal.solve(weighted * g);
    misfit_ = {dot(left, weight.solve(left)), static_cast<std::uint32_t>(tested - means.p)};
  }

  Matrix<K, P> jacobian_;
  Vector<K> spread_;  // The order of each feature's noise, if it has any.
  Misfit misfit_;
};

}  // namespace advest

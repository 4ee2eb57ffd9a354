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
  ADVEST_HD Diagnosis(Size<K> k, Size<P> p)
      : jacobian_(k, p), weighted_(k, p), least_noise_(k), gap_(k), change_(p) {}

  // The first pass is a Jacobian pass. Leaves the metric in `search.covariance`.
  ADVEST_OUTLINE void advance(State& search, const Means<K, P>& means) {
    if (search.pass == Pass::variance) return test(search, means);
    if (!search.linearise(means, 0)) return search.stop(diagnose_first_pass(means));
    search.covariance = search.theta.metric;
    jacobian_ = means.psi_theta();
    for (std::size_t i = 0; i < means.k; ++i) {
      least_noise_[i] = search.scales.pivot_min * means.psi_psi()(i, i) * means.per_real;
    }
    search.check(Pass::variance);
  }

  [[nodiscard]] ADVEST_HD Misfit misfit() const { return misfit_; }

 private:
  // The least of (g - J d)' V^-1 (g - J d) over d, which is chi-squared under a correct model.
  ADVEST_HD void test(State& search, const Means<K, P>& means) {
    // The constant, and a feature of the covariates alone, are the same in both samples.
    const auto varies = [&](std::size_t i) { return i > 0 && means.noise(i, i) > least_noise_[i]; };
    gap_ = means.g();
    std::size_t tested = means.k;
    for (std::size_t i = 0; i < means.k; ++i) {
      if (varies(i)) continue;
      --tested;
      for (std::size_t j = 0; j < means.p; ++j) jacobian_(i, j) = 0;
      gap_[i] = 0;
    }
    const auto noise = matrix_of(means.k, means.k, [&](std::size_t i, std::size_t j) {
      return varies(i) && varies(j) ? means.noise(i, j) : i == j ? 1.0 : 0.0;
    });
    search.stop(Status::converged);
    Factors<K>& weight = search.psi.hessian;
    Factors<P>& normal = search.theta.curvature;
    if (tested <= means.p || !weight.factor(noise, 0)) return;
    weight.solve(weighted_, jacobian_);
    if (!normal.factor(transposed(weighted_) * jacobian_, 0)) return;
    normal.solve(change_, transposed(weighted_) * gap_);
    gap_ = gap_ - jacobian_ * change_;
    misfit_ = {weight.inverse_form(gap_), static_cast<std::uint32_t>(tested - means.p)};
  }

  Matrix<K, P> jacobian_;  // J
  Matrix<K, P> weighted_;  // V^-1 J
  Vector<K> least_noise_;  // A feature whose noise is below this has only rounding error.
  Vector<K> gap_;
  Vector<P> change_;  // d
  Misfit misfit_;
};

}  // namespace advest

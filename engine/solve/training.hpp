// Newton's method on psi alone, for fits in which the discriminator is the estimate.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "search.hpp"

namespace advest {

template <std::size_t K, std::size_t P>
class Training {
  using State = Search<K, P>;

 public:
  ADVEST_HD explicit Training(Size<K> k) : noise_(k, k), line_(k) {}

  ADVEST_HD void begin(State& search, const Vector<P>& theta, std::uint32_t subsample_level) {
    search.subsample_level = subsample_level;
    search.start_at(theta, Pass::gradient);
    warmed_up_ = subsample_level > 0;
    fresh_ = true;
    sample_passes_ = 0;
  }

  ADVEST_OUTLINE void advance(State& search, const Means<K, P>& means) {
    if (search.pass == Pass::variance) return confirm(search, means);
    const bool whole = search.subsample_level == 0;
    if (++sample_passes_ > (whole ? 100 : 20)) return give_up(search, Status::separable);
    if (!search.discriminate(means, 0, 0, search.scales.pivot_min)) {
      if (fresh_) return give_up(search, diagnose_first_pass(means));
      if (!search.retreat()) give_up(search, Status::separable);
      return;
    }
    fresh_ = false;
    search.gradient = means.h();
    search.step_in_psi();
    const double length = std::sqrt(search.psi.misfit());
    if (whole && length <= search.scales.linear_step_max()) {
      search.pass = Pass::variance;
    } else if (!whole && length <= Scales::rough_step_max) {
      --search.subsample_level;
      sample_passes_ = 0;
      search.jump(search.point, Move::restart);
    }
  }

  // The sandwich T H^-1 V H^-1 T', where `in_data_units` applies the linear map T. It takes the
  // place of V, so it can be asked for only once.
  template <class Map>
  [[nodiscard]] ADVEST_HD const Matrix<K, K>& covariance(const State& search, Map in_data_units) {
    const std::size_t k = noise_.rows();
    ADVEST_ROLLED
    for (std::size_t line = 0; line < 2 * k; ++line) {  // Each row, and then each column.
      const std::size_t first = line < k ? line * k : line - k;
      const std::size_t stride = line < k ? 1 : k;
      search.psi.hessian.solve(
          line_, matrix_of(k, 1, [&](auto i, auto) { return noise_[first + i * stride]; }));
      in_data_units(line_);
      for (std::size_t i = 0; i < k; ++i) noise_[first + i * stride] = line_[i];
    }
    return noise_;
  }

 private:
  // A subsample may be separable where the whole is not.
  ADVEST_HD void give_up(State& search, Status why) {
    if (warmed_up_) return begin(search, search.point.theta, 0);
    search.stop(why);
  }

  // The variance pass also gives g, so it doubles as a last step with the old Hessian.
  ADVEST_HD void confirm(State& search, const Means<K, P>& means) {
    noise_ = matrix_of(means.k, means.k, [&](auto i, auto j) { return means.noise(i, j); });
    if (!all_finite(noise_)) return search.stop(Status::not_finite);
    search.psi.gradient = means.g();
    search.psi.find_step();
    if (!(std::sqrt(search.psi.misfit()) <= search.scales.last_step_max())) {
      search.pass = Pass::gradient;
      return search.jump(search.point, Move::check);
    }
    search.step_in_psi();
    search.stop(Status::converged);
  }

  Matrix<K, K> noise_;  // The covariance V of g.
  Vector<K> line_;
  std::uint32_t sample_passes_ = 0;
  bool warmed_up_ = false;
  bool fresh_ = true;  // Still at psi = 0.
};

}  // namespace advest

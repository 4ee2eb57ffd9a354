// One Newton step on the likelihood from a pilot estimate, and the standard errors where it lands.
#pragma once

#include <cstddef>

#include "search.hpp"

namespace advest {

template <std::size_t K, std::size_t P>
class OneStep {
  using State = Search<K, P>;

 public:
  ADVEST_HD void begin(State& search, const Vector<P>& pilot) {
    search.jump_to_start(pilot, Move::restart);
    search.pass = Pass::jacobian;
  }

  ADVEST_OUTLINE void advance(State& search, const Means<K, P>& means) {
    if (search.pass == Pass::variance) {
      return search.stop(search.measure_noise(means) ? Status::converged : Status::not_finite);
    }
    if (!search.linearise(means, 0)) return search.stop(Status::not_finite);
    if (!search.theta.stable) return search.stop(Status::bad_pilot);
    if (stepped_) {
      search.pass = Pass::variance;
      search.move = Move::check;
      return;
    }
    stepped_ = true;
    search.jump_to_start(search.point.theta + search.theta_step, Move::generator);
    if (!search.admits(search.point.theta)) search.stop(Status::bad_pilot);
  }

 private:
  bool stepped_ = false;
};

}  // namespace advest

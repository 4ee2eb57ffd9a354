// Parameters that share no outcome can share a derivative, as in Curtis, Powell and Reid (1974). So
// a system of separate equations needs only as many as its longest has parameters.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/dual.hpp"
#include "../math/number.hpp"
#include "model.hpp"

namespace advest {

template <Model M>
struct Colouring {
  static constexpr std::size_t p = parameter_count_of<M>;
  static constexpr std::size_t d = outcome_count_of<M>;
  static_assert(d <= 64);

  std::array<std::uint64_t, p> outcomes{};  // A bit for each that the parameter can move.
  std::array<std::size_t, p> colours{};
  std::size_t count = 0;

  // Which derivatives are zero by construction does not depend on the values.
  ADVEST_INLINE Colouring() {
    using N = Scalar<double>;
    using T = Derived<N, 1, 1>;
    std::array<std::uint64_t, p> taken{};
    ADVEST_ROLLED_EVERYWHERE
    for (std::size_t j = 0; j < p; ++j) {
      std::array<T, p> theta;
      theta[j] = variable<T>(N(0.0), 0);
      const auto y = generate<M, T, N>(theta, {});
      for (std::size_t c = 0; c < d; ++c)
        outcomes[j] |= std::uint64_t{y[c].partials[0].present} << c;
      while ((taken[colours[j]] & outcomes[j]) != 0) ++colours[j];
      taken[colours[j]] |= outcomes[j];
      if (colours[j] == count) ++count;
    }
  }
};

}  // namespace advest

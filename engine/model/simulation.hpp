// A compiled model's work on a block, for one point or one SIMD pack of points at a time.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../math/dual.hpp"
#include "colouring.hpp"
#include "density.hpp"
#include "model.hpp"
#include "simulator.hpp"

namespace advest {

// Whether any outcome has a second derivative in theta that is not zero by construction. That does
// not depend on the values, so a compiler works it out.
template <Model M, class N>
ADVEST_INLINE bool has_curvature() {
  using T = Derived<N, 1, 2>;
  const auto theta =
      array_of<parameter_count_of<M>>([](std::size_t) { return variable<T>(N(0.0), 0); });
  bool curved = false;
  const auto outcomes = generate<M, T, N>(theta, {});
  ADVEST_UNROLL
  for (const T& y : outcomes) curved |= y.partials[0].value.partials[0].present;
  return curved;
}

template <Model M, class N>
class Simulation {
  using Real = typename N::Real;
  static constexpr std::size_t p = parameter_count_of<M>;
  static constexpr std::size_t d = outcome_count_of<M>;

 public:
  ADVEST_INLINE Simulation(const double* theta, const Block<Real>& block)
      : theta_(slice<N, p>(theta, 0)),
        block_{block.count,
               block.latents.by_member(),
               block.covariates.by_member(),
               block.outcomes.by_member(),
               block.slopes.by_member(),
               block.curvature.by_member(),
               block.outcome_weights.by_member()} {}

  // For the points from `at`, with derivatives up to the block's order.
  template <int order>
  ADVEST_INLINE void run(std::size_t at) const {
    if (order == 2 && !has_curvature<M, N>()) return;  // This spares compiling it.
    const auto inputs = with_covariates<latent_count_of<M>>(block_.latents, at);
    for_each_block<order>(
        theta_, [&](const auto& theta, std::size_t first, std::size_t second) ADVEST_FLATTEN {
          store<order>(generate<M>(theta, inputs), at, first, second);
        });
  }

  // As `run<1>`, for more parameters than one dual holds. It leaves the zero slopes as they are.
  ADVEST_INLINE void run_by_colour(const Colouring<M>& colouring, std::size_t at) const {
    using T = Dual<N, block_sizes<N, 1>(p, p)[0]>;
    const auto inputs = with_covariates<latent_count_of<M>>(block_.latents, at);
    ADVEST_ROLLED_EVERYWHERE
    for (std::size_t first = 0; first < colouring.count; first += T::size) {
      const auto place = [&](std::size_t j) ADVEST_FLATTEN { return colouring.colours[j] - first; };
      const auto y = generate<M>(array_of<p>([&](std::size_t j) ADVEST_FLATTEN {
                                   return T::weighted_variable(theta_[j], place(j));
                                 }),
                                 inputs);
      for (std::size_t c = 0; c < d; ++c) y[c].value.store(block_.outcomes[c] + at);
      ADVEST_ROLLED_EVERYWHERE
      for (std::size_t j = 0; j < p; ++j) {
        if (place(j) >= T::size) continue;
        for (std::uint64_t rest = colouring.outcomes[j]; rest != 0; rest &= rest - 1) {
          const auto c = static_cast<std::size_t>(std::countr_zero(rest));
          y[c].partials[place(j)].value.store(block_.slopes[c * p + j] + at);
        }
      }
    }
  }

  // Of the block's outcomes.
  [[nodiscard]] ADVEST_INLINE N log_density(std::size_t at) const {
    return M::log_density(theta_, with_covariates<d>(block_.outcomes, at));
  }

 private:
  template <std::size_t own>
  [[nodiscard]] ADVEST_INLINE auto with_covariates(Columns<const Real> leading,
                                                   std::size_t at) const {
    return array_of<own + covariate_count_of<M>>([&](std::size_t i) ADVEST_FLATTEN {
      return N::load((i < own ? leading[i] : block_.covariates[i - own]) + at);
    });
  }

  // The outcomes have derivatives in the runs of parameters from `first` and from `second`.
  template <int order, class T>
  ADVEST_INLINE void store(const std::array<T, d>& outcomes, std::size_t at,
                           [[maybe_unused]] std::size_t first,
                           [[maybe_unused]] std::size_t second) const {
    if constexpr (order == 2) {
      if (block_.outcome_weights) {
        T sum = 0.0;
        ADVEST_UNROLL
        for (std::size_t c = 0; c < d; ++c) {
          sum += T(N::load(block_.outcome_weights[c] + at)) * outcomes[c];
        }
        return store_curvature(sum, 0, at, first, second);
      }
    }
    ADVEST_UNROLL
    for (std::size_t c = 0; c < d; ++c) {
      plain<N>(outcomes[c]).store(block_.outcomes[c] + at);
      if constexpr (order > 0) {
        for_each_partial<p>(outcomes[c], first, [&](std::size_t j, const auto& slope) {
          plain<N>(slope).store(block_.slopes[c * p + j] + at);
        });
      }
      if constexpr (order == 2) store_curvature(outcomes[c], c, at, first, second);
    }
  }

  template <class T>
  ADVEST_INLINE void store_curvature(const T& number, std::size_t outcome, std::size_t at,
                                     std::size_t first, std::size_t second) const {
    for_each_second_partial<p>(number, first, second, [&](std::size_t j, std::size_t l, N value) {
      value.store(block_.curvature[outcome * triangle(p) + triangle(l) + j] + at);
    });
  }

  std::array<N, p> theta_;
  Block<Real> block_;  // A copy, which no store to the outputs can change.
};

}  // namespace advest

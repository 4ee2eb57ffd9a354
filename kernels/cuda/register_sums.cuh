// A thread's share of a sweep with few sums: it draws, simulates and adds, all in registers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../engine/model/simulation.hpp"
#include "../../engine/pass/registers.hpp"
#include "lanes.cuh"
#include "team_fit.cuh"

namespace advest::cuda {

template <Model M, Features kind>
struct Problem : FixedFeatures<kind, outcome_count_of<M>> {
  using Declared = M;
  static constexpr std::size_t latents = latent_count_of<M>;
  static constexpr std::size_t p = parameter_count_of<M>;

  static constexpr std::size_t sum_count(Pass pass, Side side) {
    return Layout{Problem::k, p}.used(pass, side == Side::real);
  }
};

template <class P>
inline constexpr std::size_t sum_count_max = P::sum_count(Pass::jacobian, Side::fake);

// With more than 128 running sums, a thread would run out of registers.
template <Model M, Features kind>
constexpr bool fits_registers() {
  using P = Problem<M, kind>;
  return P::plan().polynomial() && covariate_count_of<M> == 0 && P::k > P::p &&
         sum_count_max<P> <= 128;
}

// A thread's four points, as RegisterSums reads them. T has the outcomes' derivatives in theta.
template <class P, class N, class T>
struct PointGroup {
  static constexpr std::uint32_t capacity = group_size;
  static constexpr std::uint32_t register_count = sum_count_max<P>;

  const Loss<N>& loss;
  bool weighted = false;  // If not, every weight is 1.
  std::array<N, group_size> weights{1.0, 1.0, 1.0, 1.0};
  std::array<std::array<T, P::d>, group_size> y{};

  // Rows past the end get no weight.
  ADVEST_INLINE void load_weights(const Sample<typename N::Real>& sample, std::uint32_t group) {
    weighted = sample.weights != nullptr || is_ragged(group, sample.extent.rows);
    if (!weighted) return;
    ADVEST_UNROLL
    for (std::uint32_t i = 0; i < group_size; ++i) {
      const std::uint32_t row = draw_index(group, i);
      if (row >= sample.extent.rows) {
        weights[i] = 0.0;
      } else if (sample.weights != nullptr) {
        weights[i] = N::wrap(sample.weights[row]);
      }
    }
  }

  static constexpr std::size_t size() { return group_size; }
  static constexpr std::size_t parameter_count() { return P::p; }
  [[nodiscard]] ADVEST_INLINE N weight(std::size_t i) const { return weights[i]; }
  ADVEST_INLINE static bool curved() { return has_curvature<typename P::Declared, N>(); }

  [[nodiscard]] ADVEST_INLINE std::array<N, P::d> outcomes(std::size_t i) const {
    return array_of<P::d>([&](std::size_t c) { return plain<N>(y[i][c]); });
  }
  [[nodiscard]] ADVEST_INLINE N slope(std::size_t i, std::size_t c, std::size_t j) const {
    return plain<N>(y[i][c].partials[j].value);
  }
  [[nodiscard]] ADVEST_INLINE N curvature(std::size_t i, std::size_t c, std::size_t j,
                                          std::size_t l) const {
    return y[i][c].partials[j].value.partials[l].value;
  }

  template <Pass pass, Side side>
  ADVEST_INLINE void weigh(const N* logits, Weights<N>* out) const {
    loss.template weigh<side>(logits, group_size,
                              [&](std::size_t i, const Weights<N>& found) { out[i] = found; });
    if (!weighted) return;
    ADVEST_UNROLL
    for (std::uint32_t i = 0; i < group_size; ++i) {
      const N w = pass == Pass::variance ? N(1.0) : weights[i];
      out[i] = {{w * out[i].loss.first, w * out[i].loss.second},
                {w * out[i].scaling.first, w * out[i].scaling.second}};
    }
  }
};

// A group's outcomes on the real side, and its latents on the fake side.
template <class P, Side side, class Real>
__device__ __forceinline__ auto fetch_group(const Sample<Real>& sample, std::uint32_t group) {
  constexpr std::size_t count = side == Side::real ? P::d : P::latents;
  std::array<std::array<Value<Real>, count>, group_size> inputs;
  if (side == Side::real || sample.values) {
    load_group<0, count>(sample.values.first, sample.values.stride, sample.extent.rows, group,
                         inputs);
  } else if constexpr (side == Side::fake) {
    constexpr auto latents = P::Declared::latents;  // A copy, which device code can read.
    draw_group(latents, sample.stream, group, inputs);
  }
  return inputs;
}

template <class P, Pass pass, Side side, class Real>
__device__ __forceinline__ void add_groups(const Team team, const Sample<Real>& sample,
                                           const FitView& fit, double* totals) {
  using N = Value<Real>;
  using T = Derived<N, P::p, side == Side::real ? 0 : derivative_order(pass)>;
  // A thread adds at most 256 points in single precision before its sums go into double.
  constexpr std::uint32_t groups_per_flush = 64;
  constexpr std::size_t used = P::sum_count(pass, side);
  const FixedDiscriminator<P, N> discriminator(fit.psi, fit.table.bases);
  const auto theta = slice<N, P::p>(fit.theta, 0);
  const auto loss = Loss<N>::of(fit.loss, fit.lambda);
  const std::uint32_t groups = groups_covering(sample.extent.rows);  // Warps stay whole.
  const std::uint32_t stride = team.size();

  for (std::uint32_t group = team.rank(); group < groups;) {
    auto sums = array_of<used>([](std::size_t) { return N(0.0); });
    for (const std::uint32_t end = ::min(groups, group + groups_per_flush * stride); group < end;
         group += stride) {
      const auto inputs = fetch_group<P, side>(sample, group);
      PointGroup<P, N, T> points{loss};
      points.load_weights(sample, group);
      ADVEST_UNROLL
      for (std::uint32_t slot = 0; slot < group_size; ++slot) {
        if constexpr (side == Side::real) {
          points.y[slot] = inputs[slot];
        } else {
          points.y[slot] = generate<typename P::Declared>(variables<T>(theta), inputs[slot]);
        }
      }
      RegisterSums<P, pass, side, N, PointGroup<P, N, T>>(points, sums.data()).add(discriminator);
    }
    ADVEST_UNROLL
    for (std::size_t i = 0; i < used; ++i) {
      const Real sum = warp_sum(sums[i].raw);
      if (lane() == 0) totals[i] += sum;
    }
  }
}

// By the whole warp, into its totals, which have been cleared.
template <class P, class Real>
ADVEST_DEVICE_CALL void sum_in_registers(const TeamFit<Real> at, const Sweep sweep) {
  const Sample<Real> sample = at.sample(sweep.role);
  const FitView fit = at.fit().view();
  with_constant_sweep(sweep, [&]<Pass pass, Side side>() {
    add_groups<P, pass, side>(at.team(), sample, fit, at.totals());
  });
}

}  // namespace advest::cuda

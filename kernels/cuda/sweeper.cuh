// One thread's share of a pass: drawing, simulating and running sums, fused in registers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../engine/model/simulation.hpp"
#include "../../engine/pass/registers.hpp"
#include "../job.hpp"
#include "fused_fit.hpp"
#include "lanes.cuh"
#include "team.cuh"

namespace advest::cuda {

// The first `roles` of a fit's drawn samples, kept in shared memory and laid out like given ones.
template <class Real>
struct LatentCache {
  Real* values;
  std::uint32_t roles;
};

// A thread's four points, as RegisterSums reads them. T has the outcomes' derivatives in theta.
template <class P, class N, class T>
struct PointGroup {
  static constexpr std::uint32_t capacity = group_size;
  static constexpr std::uint32_t register_count = sum_count_max<P>;

  const Loss<N>& loss;
  std::uint32_t group;
  std::uint32_t rows;
  std::array<std::array<T, P::d>, group_size> y{};

  static constexpr std::size_t size() { return group_size; }
  static constexpr std::size_t parameter_count() { return P::p; }
  ADVEST_INLINE static N weight(std::size_t) { return 1.0; }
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

  // Rows past the end get no weight.
  template <Pass, Side side>
  ADVEST_INLINE void weigh(const N* logits, Weights<N>* weights) const {
    loss.template weigh<side>(logits, group_size,
                              [&](std::size_t i, const Weights<N>& found) { weights[i] = found; });
    if (!is_ragged(group, rows)) return;
    ADVEST_UNROLL
    for (std::uint32_t i = 0; i < group_size; ++i) {
      if (draw_index(group, i) >= rows) weights[i] = {{0.0, 0.0}, {0.0, 0.0}};
    }
  }
};

template <class P, class Real>
class Sweeper {
  using N = Value<Real>;
  // A group's outcomes on the real side, and its latents on the fake side.
  template <Side side>
  using Inputs = std::array<std::array<N, side == Side::real ? P::d : P::latents>, group_size>;

  // A thread adds at most 256 points in single precision before its sums go into double.
  static constexpr std::uint32_t groups_per_flush = 64;

 public:
  __device__ Sweeper(const Job<Real>& job, std::uint32_t index, const Team<sum_count_max<P>>& team,
                     LatentCache<Real> cache, const FusedFit<P>& fit, Totals<P>& totals)
      : job_(job), index_(index), team_(team), cache_(cache), fit_(fit), totals_(totals) {}

  // The block must synchronise between this and the first sweep.
  __device__ __forceinline__ void fill_cache() const {
    const std::uint32_t m = job_.plan.setup.m;
    for (std::size_t index = 1; index < role_count; ++index) {
      const auto role = static_cast<Role>(index);
      Real* const cached = cached_latents(role);
      if (cached == nullptr) continue;
      for (std::uint32_t group = threadIdx.x; group < groups_covering(m); group += blockDim.x) {
        const Inputs<Side::fake> latents = fetch<Side::fake>(role, nullptr, m, group);
        ADVEST_UNROLL
        for (std::uint32_t slot = 0; slot < group_size; ++slot) {
          const std::uint32_t row = draw_index(group, slot);
          ADVEST_UNROLL
          for (std::size_t c = 0; c < P::latents; ++c) {
            if (row < m) cached[c * m + row] = latents[slot][c].raw;
          }
        }
      }
    }
  }

  // By the whole team. The sums end in `totals[role]`.
  template <Pass pass, Side side>
  __device__ __forceinline__ void sum(Role role) const {
    constexpr std::size_t used = P::sum_count(pass, side);
    constexpr int order = side == Side::real ? 0 : derivative_order(pass);
    using T = Derived<N, P::p, order>;
    const auto& solver = fit_.solver();
    const FixedDiscriminator<P, N> discriminator(solver.search().point.psi.data(), fit_.bases());
    const auto theta = slice<N, P::p>(solver.search().point.theta, 0);
    const auto loss = Loss<N>::of(solver.loss(), job_.plan.setup.lambda());
    const std::uint32_t rows = side == Side::real ? job_.plan.setup.n : solver.generated().rows;
    const Real* const stored = stored_values(role);
    const std::uint32_t groups = groups_covering(rows);  // A multiple of 32: warps stay whole.
    const std::uint32_t stride = team_.thread_count();

    team_.template clear<used>();
    for (std::uint32_t group = team_.rank(); group < groups;) {
      auto sums = array_of<used>([](std::size_t) { return N(0.0); });
      for (const std::uint32_t end = ::min(groups, group + groups_per_flush * stride); group < end;
           group += stride) {
        const Inputs<side> inputs = fetch<side>(role, stored, rows, group);
        if constexpr (pass == Pass::moments) {
          add_moments(sums, inputs, group, rows);
        } else {
          PointGroup<P, N, T> points{loss, group, rows};
          ADVEST_UNROLL
          for (std::uint32_t slot = 0; slot < group_size; ++slot) {
            if constexpr (side == Side::real) {
              points.y[slot] = inputs[slot];
            } else {
              points.y[slot] = generate<typename P::Declared>(variables<T>(theta), inputs[slot]);
            }
          }
          RegisterSums<P, pass, side, N, PointGroup<P, N, T>>(points, sums.data())
              .add(discriminator);
        }
      }
      team_.flush(sums);
    }
    team_.gather(used, totals_[static_cast<std::size_t>(role)]);
  }

 private:
  __device__ __forceinline__ void add_moments(std::array<N, 2 * P::d>& sums,
                                              const Inputs<Side::real>& outcomes,
                                              std::uint32_t group, std::uint32_t rows) const {
    ADVEST_UNROLL
    for (std::uint32_t slot = 0; slot < group_size; ++slot) {
      if (draw_index(group, slot) >= rows) continue;
      ADVEST_UNROLL
      for (std::size_t c = 0; c < P::d; ++c) {
        const N deviation = outcomes[slot][c] - fit_.origin(c);
        sums[c] += deviation;
        sums[P::d + c] += deviation * deviation;
      }
    }
  }

  [[nodiscard]] __device__ __forceinline__ Real* cached_latents(Role role) const {
    const std::uint32_t place = role == Role::second && job_.draws(Role::fake) ? 1 : 0;
    if (!job_.draws(role) || place >= cache_.roles) return nullptr;
    return cache_.values + place * P::latents * job_.plan.setup.m;
  }

  // Null for latents that are drawn again on each pass.
  [[nodiscard]] __device__ __forceinline__ const Real* stored_values(Role role) const {
    return job_.draws(role) ? cached_latents(role) : job_.sample(index_, role).values.first;
  }

  template <Side side>
  [[nodiscard]] __device__ __forceinline__ Inputs<side> fetch(Role role, const Real* stored,
                                                              std::uint32_t rows,
                                                              std::uint32_t group) const {
    Inputs<side> inputs;
    if constexpr (side == Side::real) {
      load_group<0, P::d>(stored, job_.plan.setup.n, rows, group, inputs);
    } else if (stored != nullptr) {
      load_group<0, P::latents>(stored, job_.plan.setup.m, rows, group, inputs);
    } else {
      constexpr auto latents = P::Declared::latents;  // A copy, which device code can read.
      draw_group(latents, job_.stream(index_, role), group, inputs);
    }
    return inputs;
  }

  const Job<Real>& job_;
  std::uint32_t index_;
  Team<sum_count_max<P>> team_;
  LatentCache<Real> cache_;
  const FusedFit<P>& fit_;  // In shared memory, like the totals.
  Totals<P>& totals_;
};

}  // namespace advest::cuda

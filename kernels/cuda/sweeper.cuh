// One thread's share of a pass: sampling, weights and running sums, fused in registers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../engine/pass/sums.hpp"
#include "../job.hpp"
#include "lanes.cuh"
#include "team.cuh"

namespace advest::cuda {

// The first `roles` of a fit's drawn samples, kept in shared memory and laid out like given ones.
template <class Real>
struct LatentCache {
  Real* values;
  std::uint32_t roles;
};

template <class P, class Real>
class Sweeper {
  using N = Value<Real>;
  template <Side side>
  using Group = std::array<Sample<P, side, N>, group_size>;

  template <Pass pass, Side side>
  struct Weighed {
    std::array<typename Evaluator<P, N>::template Result<pass, side>, group_size> at;
    std::array<Weights<N>, group_size> weights;
  };

  // A thread adds at most 256 samples in single precision before its sums go into double.
  static constexpr std::uint32_t groups_per_flush = 64;

 public:
  __device__ Sweeper(const Job<P, Real>& job, std::uint32_t fit, const Team<sum_count_max<P>>& team,
                     LatentCache<Real> cache, const Request<P>& request, Totals<P>& totals)
      : job_(job), fit_(fit), team_(team), cache_(cache), request_(request), totals_(totals) {}

  // The block must synchronise between this and the first sweep.
  __device__ __forceinline__ void fill_cache() const {
    const std::uint32_t m = job_.setup.m;
    for (std::size_t index = 1; index <= generated_role_count(job_.setup.options); ++index) {
      const auto role = static_cast<Role>(index);
      Real* const cached = cached_latents(role);
      if (cached == nullptr) continue;
      for (std::uint32_t group = threadIdx.x; group < groups_covering(m); group += blockDim.x) {
        const Group<Side::fake> samples = fetch<Side::fake>(role, nullptr, m, group);
        ADVEST_UNROLL
        for (std::uint32_t slot = 0; slot < group_size; ++slot) {
          const std::uint32_t row = draw_index(group, slot);
          ADVEST_UNROLL
          for (std::size_t c = 0; c < P::latents; ++c) {
            if (row < m) cached[c * m + row] = samples[slot][c].raw;
          }
        }
      }
    }
  }

  // By the whole team. The sums end in `totals[role]`.
  template <Pass pass, Side side>
  __device__ __forceinline__ void sweep(Role role) const {
    constexpr std::size_t used = sum_count<P>(pass, side);
    const Evaluator<P, N> evaluator(request_);
    const auto loss = Loss<N>::of(request_.loss, request_.lambda);
    const std::uint32_t rows = side == Side::real ? job_.setup.n : request_.generated.rows;
    const Real* const stored = side == Side::real ? nullptr : stored_latents(role);
    const std::uint32_t groups = groups_covering(rows);  // A multiple of 32: warps stay whole.
    const std::uint32_t stride = team_.thread_count();

    team_.template clear<used>();
    for (std::uint32_t group = team_.rank(); group < groups;) {
      auto sums = zeros<N, used>();
      for (const std::uint32_t end = ::min(groups, group + groups_per_flush * stride); group < end;
           group += stride) {
        const auto samples = fetch<side>(role, stored, rows, group);
        if constexpr (pass == Pass::moments) {
          ADVEST_UNROLL
          for (std::uint32_t slot = 0; slot < group_size; ++slot) {
            if (draw_index(group, slot) < rows) evaluator.add_moments(sums, samples[slot], 1.0);
          }
        } else {
          const auto [at, weights] = weigh<pass, side>(evaluator, loss, samples, group, rows);
          ADVEST_UNROLL
          for (std::uint32_t slot = 0; slot < group_size; ++slot) {
            add_leading_sums<pass>(sums, at[slot], weights[slot]);
            if constexpr (pass == Pass::jacobian) {
              ADVEST_UNROLL
              for (std::size_t j = 0; j < P::p; ++j)
                add_theta_derivatives(sums, at[slot], weights[slot], j);
            }
          }
        }
      }
      team_.flush(sums);
    }
    team_.gather(used, totals_[static_cast<std::size_t>(role)]);
  }

 private:
  [[nodiscard]] __device__ __forceinline__ Real* cached_latents(Role role) const {
    const std::uint32_t place = role == Role::second && job_.z == nullptr ? 1 : 0;
    if (job_.given_latents(fit_, role) != nullptr || place >= cache_.roles) return nullptr;
    return cache_.values + place * P::latents * job_.setup.m;
  }

  // Null if they are drawn again on each pass.
  [[nodiscard]] __device__ __forceinline__ const Real* stored_latents(Role role) const {
    const Real* const given = job_.given_latents(fit_, role);
    return given != nullptr ? given : cached_latents(role);
  }

  template <Side side>
  [[nodiscard]] __device__ __forceinline__ Group<side> fetch(Role role, const Real* stored,
                                                             std::uint32_t rows,
                                                             std::uint32_t group) const {
    Group<side> samples;
    if constexpr (side == Side::real) {
      load_group<0, P::outcomes>(job_.real_sample(fit_), job_.setup.n, rows, group, samples);
    } else if (stored != nullptr) {
      load_group<0, P::latents>(stored, job_.setup.m, rows, group, samples);
    } else {
      constexpr auto latents = P::Declared::latents;  // A copy, which device code can read.
      draw_group(latents, job_.stream(fit_, role), group, samples);
    }
    return samples;
  }

  // Rows past the end get no weight.
  template <Pass pass, Side side>
  [[nodiscard]] __device__ __forceinline__ static Weighed<pass, side> weigh(
      const Evaluator<P, N>& evaluator, const Loss<N>& loss, const Group<side>& samples,
      std::uint32_t group, std::uint32_t rows) {
    Weighed<pass, side> result;
    std::array<N, group_size> logits;
    ADVEST_UNROLL
    for (std::uint32_t slot = 0; slot < group_size; ++slot) {
      logits[slot] = evaluator.template evaluate<side>(samples[slot], result.at[slot]);
    }
    loss.template weigh<side>(
        logits.data(), group_size,
        [&](std::size_t slot, const Weights<N>& weights) { result.weights[slot] = weights; });
    if (is_ragged(group, rows)) {
      ADVEST_UNROLL
      for (std::uint32_t slot = 0; slot < group_size; ++slot) {
        if (draw_index(group, slot) >= rows) result.weights[slot] = {{0.0, 0.0}, {0.0, 0.0}};
      }
    }
    return result;
  }

  const Job<P, Real>& job_;
  std::uint32_t fit_;
  Team<sum_count_max<P>> team_;
  LatentCache<Real> cache_;
  const Request<P>& request_;  // In shared memory, like the totals.
  Totals<P>& totals_;
};

}  // namespace advest::cuda

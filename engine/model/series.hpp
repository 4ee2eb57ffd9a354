// A time series that is written as one step. In the place of `generate`, its model has
//   state:                       a std::array of the values that the state begins with;
//   step(theta, state, latent)   or step(theta, state, latent, covariate), which returns the
//                                period's outcomes and changes `state` for the next;
//   burn:                        optionally, the number of periods to throw away first.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "model.hpp"

namespace advest {

template <class M>
concept SeriesModel = Model<M> && requires(std::array<Scalar<double>, M::parameters.size()> theta,
                                           std::array<Scalar<double>, M::state.size()> state,
                                           std::array<Scalar<double>, M::latents.size()> latent,
                                           std::array<Scalar<double>, covariate_count_of<M>> x) {
  requires requires { M::step(theta, state, latent); } ||
               requires { M::step(theta, state, latent, x); };
};

// The step as an ordinary model, whose latents and outcomes are each followed by the state.
template <SeriesModel M>
struct OneStep : M {
  static constexpr std::size_t state_count = M::state.size();
  static constexpr auto latents = [] {
    std::array<Latent, latent_count_of<M> + state_count> all{};
    std::ranges::copy(M::latents, all.begin());
    return all;
  }();

  template <class T, std::size_t p, std::size_t count>
  ADVEST_INLINE static auto generate(const std::array<T, p>& theta,
                                     const std::array<T, count>& inputs,
                                     const auto&... covariates) {
    auto state = slice<T, state_count>(inputs, latent_count_of<M>);
    const auto y = detail::as_array(
        M::step(theta, state, slice<T, latent_count_of<M>>(inputs, 0), covariates...));
    constexpr std::size_t d = std::tuple_size_v<decltype(y)>;
    return array_of<d + state_count>([&](std::size_t i)
                                         ADVEST_FLATTEN { return i < d ? T(y[i]) : state[i - d]; });
  }
};

}  // namespace advest

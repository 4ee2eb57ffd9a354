// The features and the logit at one sample, with the derivatives in theta that a pass needs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../math/dual.hpp"
#include "loss.hpp"
#include "problem.hpp"

namespace advest {

// Outcomes on the real side, and latents on the fake side.
template <class P, Side side>
inline constexpr std::size_t sample_columns = side == Side::real ? P::outcomes : P::latents;

template <class P, Side side, class N>
using Sample = std::array<N, sample_columns<P, side>>;

// All that the sums need of a sample, besides its weights. The constant feature is not stored.
template <std::size_t k, std::size_t p, int order, class N>
struct Evaluation {
  static constexpr std::size_t feature(std::size_t i) { return i - 1; }
  static constexpr std::size_t logit_slope(std::size_t j) { return k - 1 + j; }
  static constexpr std::size_t feature_slope(std::size_t i, std::size_t j) {
    return k - 1 + i * p + j;
  }
  static constexpr std::size_t logit_curvature(std::size_t j, std::size_t l) {  // j <= l
    return k - 1 + k * p + triangle(l) + j;
  }

  std::array<N, k - 1 + (order == 2 ? k * p + triangle(p) : order * p)> values;

  // `weight` times feature i.
  [[nodiscard]] ADVEST_INLINE N times_feature(N weight, std::size_t i) const {
    return i == 0 ? weight : weight * values[feature(i)];
  }
};

// A request's point, in the number type N.
template <class P, class N>
class Evaluator {
  static constexpr std::size_t k = P::k;
  static constexpr std::size_t p = P::p;

 public:
  template <Pass pass, Side side>
  using Result = Evaluation<k, p, side == Side::real ? 0 : derivative_order(pass), N>;

  ADVEST_INLINE explicit Evaluator(const Request<P>& request)
      : psi_(slice<N, k>(request.psi, 0)),
        theta_(slice<N, p>(request.theta, 0)),
        centre_(slice<N, P::placings>(request.centre, 0)),
        inverse_scale_(slice<N, P::placings>(request.inverse_scale, 0)) {}

  // In a moments pass, the centre is the sample's first row.
  ADVEST_INLINE void add_moments(std::array<N, 2 * P::outcomes>& sums,
                                 const Sample<P, Side::real, N>& sample, N weight) const {
    ADVEST_UNROLL
    for (std::size_t i = 0; i < P::outcomes; ++i) {
      const N deviation = weight * (sample[i] - centre_[i]);
      sums[i] += deviation;
      sums[P::outcomes + i] += deviation * deviation;
    }
  }

  // For a polynomial. Returns the logit D.
  template <Side side, int order>
  ADVEST_INLINE N evaluate(const Sample<P, side, N>& sample,
                           Evaluation<k, p, order, N>& out) const {
    using T = Derived<N, p, order>;
    std::array<T, P::outcomes> outcomes = outcomes_of<T, side>(sample);
    ADVEST_UNROLL
    for (std::size_t i = 0; i < P::outcomes; ++i) {
      if constexpr (P::plan().centred()) outcomes[i] = outcomes[i] - T(centre_[i]);
      outcomes[i] = outcomes[i] * T(inverse_scale_[i]);
    }
    const std::array<T, k> phi = products(outcomes, std::make_index_sequence<k>());
    T logit = T(psi_[0]);
    ADVEST_UNROLL
    for (std::size_t i = 1; i < k; ++i) {
      logit = logit + T(psi_[i]) * phi[i];
      out.values[out.feature(i)] = plain<N>(phi[i]);
      if constexpr (order == 2) {
        ADVEST_UNROLL
        for (std::size_t j = 0; j < p; ++j) {
          out.values[out.feature_slope(i, j)] = plain<N>(phi[i].partials[j].value);
        }
      }
    }
    return split(logit, out);
  }

  // Soft steps come in two halves, which are each short enough for a processor to overlap their
  // samples. This returns the outcome, and leaves its derivatives where the logit's belong.
  template <Side side, int order>
  ADVEST_INLINE N simulate(const Sample<P, side, N>& sample,
                           Evaluation<k, p, order, N>& out) const {
    return split(outcomes_of<Derived<N, p, order>, side>(sample)[0], out);
  }

  // Differentiates the steps in the outcome alone, chains the two, and returns the logit.
  template <int order>
  ADVEST_INLINE N evaluate_steps(N outcome, Evaluation<k, p, order, N>& out) const {
    using T = Derived<N, 1, order>;
    const auto slopes = slice<N, order == 0 ? 0 : p>(out.values, out.logit_slope(0));
    T logit = T(psi_[0]);
    ADVEST_UNROLL
    for (std::size_t i = 1; i < k; ++i) {
      const T step = curve_at(
          Curve::step, (variable<T>(outcome, 0) - T(centre_[i - 1])) * T(inverse_scale_[i - 1]));
      logit = logit + T(psi_[i]) * step;
      out.values[out.feature(i)] = plain<N>(step);
      if constexpr (order == 2) {
        ADVEST_UNROLL
        for (std::size_t j = 0; j < p; ++j) {
          out.values[out.feature_slope(i, j)] = expansion<order, N>(step)[1] * slopes[j];
        }
      }
    }
    const auto [value, slope, bend] = expansion<order, N>(logit);
    ADVEST_UNROLL
    for (std::size_t j = 0; j < p; ++j) {
      if constexpr (order > 0) out.values[out.logit_slope(j)] = slope * slopes[j];
      if constexpr (order == 2) {
        ADVEST_UNROLL
        for (std::size_t l = j; l < p; ++l) {
          N& curvature = out.values[out.logit_curvature(j, l)];
          curvature = slope * curvature + bend * slopes[j] * slopes[l];
        }
      }
    }
    return value;
  }

 private:
  template <class T, Side side>
  [[nodiscard]] ADVEST_INLINE std::array<T, P::outcomes> outcomes_of(
      const Sample<P, side, N>& sample) const {
    if constexpr (side == Side::real) {
      return slice<T, P::outcomes>(sample, 0);
    } else {
      return generate<typename P::Declared>(variables<T>(theta_), sample);
    }
  }

  // Returns the number's value, and stores its derivatives as the logit's.
  template <class T, int order>
  ADVEST_INLINE static N split(const T& number, [[maybe_unused]] Evaluation<k, p, order, N>& out) {
    ADVEST_UNROLL
    for (std::size_t j = 0; j < p; ++j) {
      if constexpr (order > 0) out.values[out.logit_slope(j)] = plain<N>(number.partials[j].value);
      if constexpr (order == 2) {
        ADVEST_UNROLL
        for (std::size_t l = j; l < p; ++l) {
          out.values[out.logit_curvature(j, l)] = number.partials[j].value.partials[l].value;
        }
      }
    }
    return plain<N>(number);
  }

  static constexpr Term term(std::size_t feature) {
    Term found;
    P::plan().for_each_term([&](Term each) {
      if (feature-- == 0) found = each;
    });
    return found;
  }

  template <std::uint32_t first, std::uint32_t second, class T>
  ADVEST_INLINE static T product(const std::array<T, P::outcomes>& u) {
    if constexpr (second != 0) {
      return product<first, 0>(u) * product<second, 0>(u);
    } else if constexpr (first != 0) {
      constexpr Curve curve = P::plan().curve(first);
      constexpr std::size_t column = P::plan().column_of(first);
      return curve == Curve::line ? u[column] : abs(u[column]);
    } else {
      return 1.0;
    }
  }

  template <class T, std::size_t... feature>
  ADVEST_INLINE static std::array<T, k> products(const std::array<T, P::outcomes>& u,
                                                 std::index_sequence<feature...>) {
    return {product<term(feature).first, term(feature).second>(u)...};
  }

  std::array<N, k> psi_;
  std::array<N, p> theta_;
  std::array<N, P::placings> centre_;
  std::array<N, P::placings> inverse_scale_;
};

}  // namespace advest

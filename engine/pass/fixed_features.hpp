// Built-in features whose number is fixed at compile time, so that they stay in registers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../features/table.hpp"
#include "../math/dual.hpp"
#include "../model/model.hpp"
#include "../model/simulator.hpp"

namespace advest {

template <Features kind, std::uint32_t outcomes = 1, std::uint32_t steps = Steps{}.count>
struct FixedFeatures {
  static constexpr FeaturePlan plan() { return {kind, outcomes, 0, {steps}}; }
  static constexpr std::size_t k = plan().count();
  static constexpr std::size_t d = outcomes;

  static constexpr bool match(const FeaturePlan& other) {
    return other.kind == kind && other.outcomes == outcomes && other.covariates == 0 &&
           (!other.soft() || (other.steps.count == steps && other.steps.tied == 0));
  }

  static constexpr Term term(std::size_t feature) {
    Term found;
    plan().for_each_term([&](Term each) {
      if (feature-- == 0) found = each;
    });
    return found;
  }

  // Bit i * d + c says whether feature i depends on outcome c.
  static constexpr std::uint64_t dependence() {
    static_assert(k * d <= 64);
    std::uint64_t bits = 0;
    for (std::uint32_t i = 0; i < k * d; ++i) {
      if (plan().involves(term(i / d), i % d)) bits |= std::uint64_t{1} << i;
    }
    return bits;
  }
};

// The features phi and the logit D at one point, with their derivatives in its outcomes y up to
// `order`. A first-order pass needs none of the features' own.
template <class F, int order, class N>
class Evaluation {
  static constexpr std::size_t k = F::k;
  static constexpr std::size_t d = F::d;

 public:
  ADVEST_INLINE N& feature(std::size_t i) { return values_[i - 1]; }  // After the constant.
  ADVEST_INLINE N& logit_slope(std::size_t c) { return values_[k - 1 + c]; }
  ADVEST_INLINE N& feature_slope(std::size_t i, std::size_t c) {
    return values_[k - 1 + i * d + c];
  }
  ADVEST_INLINE N& logit_curvature(std::size_t b, std::size_t c) {
    return values_[k - 1 + k * d + in_triangle(b, c)];
  }

  [[nodiscard]] ADVEST_INLINE N times_feature(N factor, std::size_t i) {
    return i == 0 ? factor : factor * feature(i);
  }

 private:
  std::array<N, k - 1 + (order == 2 ? k * d + triangle(d) : order * d)> values_;
};

// D = psi . phi, in the number type N.
template <class F, class N>
class FixedDiscriminator {
  static constexpr std::size_t basis_count = F::plan().basis_count();

 public:
  ADVEST_INLINE FixedDiscriminator(const double* psi, const Basis* bases)
      : psi_(slice<N, F::k>(psi, 0)),
        centre_(array_of<basis_count>([&](std::size_t i) { return N(bases[i].centre); })),
        inverse_scale_(
            array_of<basis_count>([&](std::size_t i) { return N(bases[i].inverse_scale); })) {}

  // Returns the logit.
  template <int order>
  ADVEST_INLINE N evaluate(const std::array<N, F::d>& outcomes,
                           Evaluation<F, order, N>& out) const {
    using T = Derived<N, F::d, order>;
    const auto phi = features(variables<T>(outcomes), std::make_index_sequence<F::k>());
    T logit = T(psi_[0]);
    ADVEST_UNROLL
    for (std::size_t i = 1; i < F::k; ++i) {
      logit = logit + T(psi_[i]) * phi[i];
      out.feature(i) = plain<N>(phi[i]);
      if constexpr (order == 2) {
        for_each_partial<F::d>(phi[i].value, 0,
                               [&](std::size_t c, N slope) { out.feature_slope(i, c) = slope; });
      }
    }
    if constexpr (order > 0) {
      for_each_partial<F::d>(logit, 0, [&](std::size_t c, const auto& slope) {
        out.logit_slope(c) = plain<N>(slope);
      });
    }
    if constexpr (order == 2) {
      for_each_second_partial<F::d>(logit, 0, 0, [&](std::size_t b, std::size_t c, N value) {
        out.logit_curvature(b, c) = value;
      });
    }
    return plain<N>(logit);
  }

 private:
  template <std::uint32_t first, std::uint32_t second, class T>
  [[nodiscard]] ADVEST_INLINE T product(const std::array<T, F::d>& outcomes) const {
    if constexpr (second != 0) {
      return product<first, 0>(outcomes) * product<second, 0>(outcomes);
    } else if constexpr (first != 0) {
      constexpr FeaturePlan plan = F::plan();
      constexpr std::uint32_t column = plan.column_of(first);
      // A polynomial's bases of one column share its centre and scale.
      constexpr std::uint32_t placed = plan.soft() ? first : plan.basis(column, 0);
      constexpr Curve curve = plan.curve(first);
      constexpr bool centred = plan.centred();
      const T shifted = centred ? outcomes[column] - T(centre_[placed]) : outcomes[column];
      return curve_at(curve, shifted * T(inverse_scale_[placed]));
    } else {
      return 1.0;
    }
  }

  template <class T, std::size_t... i>
  [[nodiscard]] ADVEST_INLINE std::array<T, F::k> features(const std::array<T, F::d>& outcomes,
                                                           std::index_sequence<i...>) const {
    return {product<F::term(i).first, F::term(i).second>(outcomes)...};
  }

  std::array<N, F::k> psi_;
  std::array<N, basis_count> centre_;
  std::array<N, basis_count> inverse_scale_;
};

}  // namespace advest

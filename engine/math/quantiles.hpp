// Quantiles of the gamma and t distributions, with derivatives in the probability and the shape.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "functions.hpp"
#include "normal_quantile.hpp"
#include "shape_families.hpp"

namespace advest {
namespace special {

// Here the expansion in z is as exact as the series, which would take ever more terms.
template <class N>
ADVEST_INLINE Condition<N> is_nearly_normal(N z, N shape) {
  return z * z + 4.0 < (is_single<N> ? 0.2 : 0.008) * shape;
}

// The ratio of the tail that is computed at x: the upper where `far`, and otherwise the lower.
template <class Family, class N>
ADVEST_INLINE auto tail_ratio(const Family& family, N x, Condition<N> far, Condition<N> wanted) {
  const auto lower = family.lower_ratio(x, wanted && !far);
  if (!anywhere(wanted && far)) return lower;
  return blend(far.holds, family.upper_ratio(x, wanted && far), lower);
}

// Solves g = ln(tail at x) - ln(tail wanted) = 0 for ln x, by Householder's method of the fourth
// order. Only g takes a series, since its derivatives follow from the density. Two steps are usual.
template <class Family, class N>
ADVEST_INLINE N refine(const Family& family, N x, N log_lower, N log_upper, Condition<N> wanted) {
  ADVEST_ROLLED
  for (int step = 0; step < 30 && anywhere(wanted); ++step) {
    const Condition<N> far = family.is_far(x);
    const N ratio = tail_ratio(family, x, far, wanted);
    const N g = family.log_density(x) + log(ratio) - select(far, log_upper, log_lower);
    const N run = select(far, -ratio, ratio);  // 1 / g'
    const N newton = -g * run;
    // With c = g'' / g', these are c and c', in units of Newton's step.
    const N second = family.slope(x) * newton + g;
    const N third = family.bend(x) * (newton * newton) + g * second;
    const N change =
        newton * (1.0 + 0.5 * second) / (1.0 + second + (second * second + third) * (1.0 / 6));
    const N unevenness = second * second + abs(third);
    x = select(wanted, x * exp(select(unevenness < 0.5, change, newton / max(second, 1))), x);
    wanted = wanted && unevenness + newton * newton > (is_single<N> ? 1e-3 : 3e-8);
  }
  return select(wanted, not_a_number, x);
}

// The functions that are not inlined are static, so that the linker cannot put a copy for a wider
// instruction set in the place of another.
template <template <class> class Family, class N>
ADVEST_PURE_CALL static N plain_quantile(N p, N shape) {
  constexpr bool symmetric = Family<N>::symmetric;
  const N tail = min(p, 1.0 - p);
  const Condition<N> valid = tail >= 0 && shape > 0;
  Condition<N> wanted = valid && tail > 0 && (symmetric ? p != 0.5 : valid);
  const auto oriented = [&](N z) { return symmetric ? abs(z) : copysign(z, p - 0.5); };
  const N z = oriented(normal_size(max(tail, smallest_of<N>)));

  N x = select(symmetric ? tail == 0 : p == 1, infinity, 0);
  const Condition<N> normal = wanted && is_nearly_normal(z, shape);
  if (anywhere(normal))
    x = select(normal, Family<N>::expansion(oriented(full_normal_quantile(tail)), shape), x);
  wanted = wanted && !normal;
  if (anywhere(wanted)) {
    const Family<N> family(shape);
    const N log_lower = log(symmetric ? 0.5 - tail : p);
    const N log_upper = log(symmetric ? tail : 1.0 - p);
    const Guess<N> guess = family.guess(z, log_lower, log_upper);
    x = select(wanted, refine(family, guess.x, log_lower, log_upper, wanted && !guess.exact), x);
  }
  return select(valid, symmetric ? copysign(x, p - 0.5) : x, not_a_number);
}

// A quantile x and its derivatives, in the order x, x_p, x_a, x_pp, x_pa, x_aa for a shape a.
template <class N>
using QuantileTerms = std::array<N, 6>;

constexpr std::size_t term_index(std::size_t order_in_p, std::size_t order_in_shape) {
  const std::size_t order = order_in_p + order_in_shape;
  return order * (order + 1) / 2 + order_in_shape;
}

// Given the quantile. The tail R e^h stays the same as the shape
// moves, so S = d ln x / da = -(R_a + R h_a) for a lower tail, and minus that for an upper.
template <template <class> class Family, class N>
ADVEST_PURE_CALL static QuantileTerms<N> quantile_terms(N p, N shape, N quantile) {
  using T = Derived<N, 1, 2>;
  constexpr bool symmetric = Family<N>::symmetric;
  const N sign = symmetric ? copysign(N(1.0), quantile) : N(1.0);
  const N x = symmetric ? max(abs(quantile), 1e-18) : quantile;
  const T a = variable<T>(min(shape, 1e18), 0);
  const Family<T> family(a);

  const N z = sign * copysign(normal_size(max(min(p, 1.0 - p), smallest_of<N>)), p - 0.5);
  const Condition<N> normal = is_nearly_normal(z, shape);
  const Condition<N> far = family.is_far(x);
  const auto [h, h_a, h_aa] = expansion<2, N>(family.log_density(x));
  const auto [r, r_a, r_aa] = expansion<2, N>(tail_ratio(family, x, far, !normal));
  const N side = select(far, 1, -1);
  N s = side * (r_a + r * h_a);
  const auto s_slope = [&] { return -h_a - family.slope(x) * s; };  // In ln x.
  N x_aa = x * (s * (s + s_slope()) + side * (r_aa + r_a * h_a + r * h_aa));
  if (anywhere(normal)) {
    const auto terms = expansion<2, N>(Family<T>::expansion(z, a));
    s = select(normal, terms[1] / x, s);
    x_aa = select(normal, terms[2], x_aa);
  }

  const N x_p = exp(log(x) - h);
  // A quantile that has underflowed does not move.
  const auto term = [&](N value) { return select(x < smallest_of<N>, 0, value); };
  return {quantile,
          term(x_p),
          term(sign * x * s),
          term(sign * x_p * (x_p * ((1.0 - family.slope(x)) / x))),
          term(x_p * (s + s_slope())),
          term(sign * x_aa)};
}

// The chain rule, for the term with these orders.
template <std::size_t in_p, std::size_t in_shape, class N, class T>
ADVEST_INLINE T chained(const QuantileTerms<N>& terms, const T& p, const T& shape) {
  if constexpr (std::is_same_v<T, N>) {
    static_assert(in_p + in_shape <= 2, "a quantile has derivatives up to the second");
    return terms[term_index(in_p, in_shape)];
  } else {
    return p.chain(chained<in_p, in_shape>(terms, p.value, shape.value),
                   chained<in_p + 1, in_shape>(terms, p.value, shape.value)) +
           shape.chain(0.0, chained<in_p, in_shape + 1>(terms, p.value, shape.value));
  }
}

template <template <class> class Family, class T>
ADVEST_INLINE T quantile(const T& p, const T& shape) {
  using N = typename T::Plain;
  const N x = plain_quantile<Family>(plain<N>(p), plain<N>(shape));
  if constexpr (dual_depth<T> == 0) {
    return x;
  } else {
    auto terms = quantile_terms<Family>(plain<N>(p), plain<N>(shape), x);
    terms[0] = x;  // So the call is dropped if neither argument has derivatives.
    return chained<0, 0>(terms, p, shape);
  }
}

}  // namespace special

// With a scale of 1. It is NaN unless the shape is positive and the probability in [0, 1].
template <class A, class B, class T = Common<A, B>>
ADVEST_INLINE T gamma_quantile(A probability, B shape) {
  return special::quantile<special::Gamma>(T(probability), T(shape));
}

// Of Student's t, for any positive degrees of freedom.
template <class A, class B, class T = Common<A, B>>
ADVEST_INLINE T t_quantile(A probability, B degrees_of_freedom) {
  return special::quantile<special::Student>(T(probability), T(degrees_of_freedom));
}

}  // namespace advest

// What a model's formula may use besides the functions that every number type has. An argument may
// be a plain literal, provided that another is not.
#pragma once

#include <limits>
#include <numbers>
#include <type_traits>

#include "dual.hpp"
#include "number.hpp"

namespace advest {

template <class T>
concept Numeric = requires { typename T::Plain; };

template <class A, class B>
  requires(Numeric<A> || Numeric<B>)
using Common = std::conditional_t<Numeric<A> && !(is_unknown<A> && Numeric<B>), A, B>;

template <class N>
inline constexpr bool is_single = sizeof(typename N::Real) == sizeof(float);

// These two are constants, which device code may use.
template <class N>
inline constexpr double epsilon_of = std::numeric_limits<typename N::Real>::epsilon();
template <class N>
inline constexpr double smallest_of = std::numeric_limits<typename N::Real>::min();

// The result of a comparison, for each sample in a T.
template <class T>
struct Condition {
  typename T::Mask holds;

  ADVEST_INLINE friend Condition operator&&(Condition a, Condition b) {
    return {a.holds && b.holds};
  }
  ADVEST_INLINE friend Condition operator||(Condition a, Condition b) {
    return {a.holds || b.holds};
  }
  ADVEST_INLINE friend Condition operator!(Condition a) { return {!a.holds}; }
  ADVEST_INLINE explicit operator bool() const {
    static_assert(!Numeric<T>,
                  "a formula runs on many samples at once, so it cannot branch on a value: write "
                  "select(condition, a, b) in place of `if` or `?:`");
    return false;
  }
};

// Whether it holds for any sample. A sample's result must not depend on the answer.
template <class T>
ADVEST_INLINE bool anywhere(Condition<T> condition) {
  if constexpr (std::is_same_v<typename T::Mask, bool>) {
    return condition.holds;
  } else {
    return any(condition.holds);
  }
}

template <class T>
ADVEST_INLINE auto raw_value(const T& number) {
  return plain<typename T::Plain>(number).raw;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ADVEST_COMPARISON(sign)                        \
  template <class A, class B, class T = Common<A, B>>  \
  ADVEST_INLINE Condition<T> operator sign(A a, B b) { \
    return {raw_value(T(a)) sign raw_value(T(b))};     \
  }
ADVEST_COMPARISON(<)
ADVEST_COMPARISON(<=)
ADVEST_COMPARISON(>)
ADVEST_COMPARISON(>=)
ADVEST_COMPARISON(==)
#undef ADVEST_COMPARISON

// By negation, since xsimd's own `!=` is false for a NaN on AVX.
template <class A, class B, class T = Common<A, B>>
ADVEST_INLINE Condition<T> operator!=(A a, B b) {
  return !(T(a) == T(b));
}

#define ADVEST_ASSIGNMENT(name, sign)  \
  template <Numeric T, class B>        \
  ADVEST_INLINE void name(T& a, B b) { \
    a = a sign T(b);                   \
  }
ADVEST_ASSIGNMENT(operator+=, +)
ADVEST_ASSIGNMENT(operator-=, -)
ADVEST_ASSIGNMENT(operator*=, *)
ADVEST_ASSIGNMENT(operator/=, /)
#undef ADVEST_ASSIGNMENT
// NOLINTEND(bugprone-macro-parentheses)

// Both values are computed, and the one that is not chosen may be NaN.
template <class T, class A, class B>
ADVEST_INLINE T select(Condition<T> condition, A if_true, B if_false) {
  return blend(condition.holds, T(if_true), T(if_false));
}

// Like every other function here, these two pass on a NaN, which then fails the fit.
template <class A, class B, class T = Common<A, B>>
ADVEST_INLINE T max(A a, B b) {
  return select(T(a) > T(b) || T(a) != T(a), a, b);
}

template <class A, class B, class T = Common<A, B>>
ADVEST_INLINE T min(A a, B b) {
  return select(T(a) < T(b) || T(a) != T(a), a, b);
}

// A whole exponent, such as 2 but not 2.0, takes any base.
template <class A, class B, class T = Common<A, B>>
ADVEST_INLINE T pow(A base, B exponent) {
  if constexpr (std::is_integral_v<B>) {
    T power = 1.0;
    for (B i = 0; i < (exponent < 0 ? -exponent : exponent); ++i) power = power * base;
    return exponent < 0 ? 1.0 / power : power;
  } else {
    return exp(T(exponent) * log(T(base)));
  }
}

// What the special functions are built from, apart from the names that a model's header sees.
namespace special {

// The highest power's coefficient comes first.
template <Numeric T, class First, class... Others>
ADVEST_INLINE T polynomial(const T& x, First first, Others... others) {
  T sum = first;
  ((sum = sum * x + T(others)), ...);
  return sum;
}

}  // namespace special

template <Numeric T>
ADVEST_INLINE T logistic(const T& a) {
  const T small = exp(select(a < 0, a, -a));
  return select(a < 0, small, 1) / (1.0 + small);
}

template <Numeric T>
ADVEST_INLINE T softplus(const T& a) {
  return select(a < 0, 0, a) + log1p(exp(select(a < 0, a, -a)));
}

template <Numeric T>
ADVEST_INLINE T erf(const T& a) {
  return 1.0 - erfc(a);
}

template <Numeric T>
ADVEST_INLINE T normal_pdf(const T& z) {
  return std::numbers::inv_sqrtpi / std::numbers::sqrt2 * exp(-0.5 * (z * z));
}

template <Numeric T>
ADVEST_INLINE T normal_cdf(const T& z) {
  return 0.5 * erfc(-1 / std::numbers::sqrt2 * z);
}

template <Numeric T>
ADVEST_INLINE T normal_quantile(const T& probability) {
  if constexpr (std::is_same_v<T, typename T::Plain>) {
    // Abramowitz and Stegun's 26.2.23 is within 4.5e-4, and each Halley step cubes the error.
    const T tail = min(probability, 1.0 - probability);
    const T t = sqrt(-2.0 * log(tail));
    T z = (2.515517 + t * (0.802853 + t * 0.010328)) /
              (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
          t;
    for (int step = 0; step < 2; ++step) {
      const T error = (normal_cdf(z) - tail) / normal_pdf(z);
      z = z - error / (1.0 + 0.5 * z * error);
    }
    return select(probability < 0.5, z, -z);
  } else {
    const auto z = normal_quantile(probability.value);
    return probability.chain(z, 1.0 / normal_pdf(z));
  }
}

}  // namespace advest

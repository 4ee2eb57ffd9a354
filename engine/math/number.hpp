// The number type that per-sample formulas run on: one value, or one SIMD pack of them.
#pragma once

#include <cmath>
#include <limits>

#include "portability.hpp"

namespace advest {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// True of the number that `solve` tries a formula on, only to learn its type.
template <class T>
inline constexpr bool is_unknown = false;

// `Lanes` holds a back end's storage and elementary functions; ScalarLanes shows what it needs.
// A literal narrows on the way in, so `0.8 * z` cannot turn a float formula into a double one.
template <class Lanes>
struct Number {
  using Plain = Number;  // Without derivatives.
  using Mask = typename Lanes::Mask;
  using Real = typename Lanes::Real;
  using Raw = typename Lanes::Raw;
  Raw raw;

  Number() = default;
  ADVEST_INLINE Number(double literal) : raw(static_cast<Real>(literal)) {}
  // An unknown gives way to any other number that it meets. This never runs.
  template <class Other>
    requires(is_unknown<Other> != is_unknown<Number> && requires { typename Other::Plain; })
  ADVEST_INLINE explicit(is_unknown<Number>) Number(const Other&) : Number(0.0) {}
  ADVEST_INLINE static Number wrap(Raw value) {
    Number number;
    number.raw = value;
    return number;
  }

  ADVEST_INLINE static Number load(const Real* values) { return wrap(Lanes::load(values)); }
  ADVEST_INLINE void store(Real* values) const { Lanes::store(values, raw); }

  ADVEST_INLINE friend Number operator+(Number a, Number b) { return wrap(a.raw + b.raw); }
  ADVEST_INLINE friend Number operator-(Number a, Number b) { return wrap(a.raw - b.raw); }
  ADVEST_INLINE friend Number operator*(Number a, Number b) { return wrap(a.raw * b.raw); }
  ADVEST_INLINE friend Number operator/(Number a, Number b) { return wrap(a.raw / b.raw); }
  // As a product, which folds into a fused multiply-add where a flipped sign bit would not.
  ADVEST_INLINE friend Number operator-(Number a) { return wrap(Real(-1) * a.raw); }
  ADVEST_INLINE void operator+=(Number other) { raw = raw + other.raw; }

  ADVEST_INLINE friend Number abs(Number a) { return wrap(Lanes::abs(a.raw)); }
  ADVEST_INLINE friend Number sqrt(Number a) { return wrap(Lanes::sqrt(a.raw)); }
  ADVEST_INLINE friend Number exp(Number a) { return wrap(Lanes::exp(a.raw)); }
  ADVEST_INLINE friend Number log(Number a) { return wrap(Lanes::log(a.raw)); }
  ADVEST_INLINE friend Number expm1(Number a) { return wrap(Lanes::expm1(a.raw)); }
  ADVEST_INLINE friend Number log1p(Number a) { return wrap(Lanes::log1p(a.raw)); }
  ADVEST_INLINE friend Number sin(Number a) { return wrap(Lanes::sin(a.raw)); }
  ADVEST_INLINE friend Number cos(Number a) { return wrap(Lanes::cos(a.raw)); }
  ADVEST_INLINE friend Number atan(Number a) { return wrap(Lanes::atan(a.raw)); }
  ADVEST_INLINE friend Number tanh(Number a) { return wrap(Lanes::tanh(a.raw)); }
  ADVEST_INLINE friend Number erfc(Number a) { return wrap(Lanes::erfc(a.raw)); }
  ADVEST_INLINE friend Number floor(Number a) { return wrap(Lanes::floor(a.raw)); }
  // For positive, finite values.
  ADVEST_INLINE friend Number inverse_sqrt(Number a) { return wrap(Lanes::inverse_sqrt(a.raw)); }
  ADVEST_INLINE friend Number soft_step(Number a) { return a * inverse_sqrt(1.0 + a * a); }
  ADVEST_INLINE friend Number blend(Mask first, Number a, Number b) {
    return wrap(Lanes::blend(first, a.raw, b.raw));
  }
  ADVEST_INLINE friend Number copysign(Number magnitude, Number sign) {
    return wrap(Lanes::copysign(magnitude.raw, sign.raw));
  }
  // For values in (0, 1]. The result is never positive.
  ADVEST_INLINE friend Number log_probability(Number a) {
    return wrap(Lanes::log_probability(a.raw));
  }
  // For angles in [-pi, pi].
  ADVEST_INLINE friend void sine_cosine(Number angle, Number& sine, Number& cosine) {
    Lanes::sine_cosine(angle.raw, sine.raw, cosine.raw);
  }

  // exp, held within e^±60 (single) or e^±400 (double), which keeps a saturated logistic term
  // exact. Any other term at the upper limit overflows when the variance pass squares it, so the
  // limit never shapes a converged fit.
  ADVEST_INLINE friend Number bounded_exp(Number a) {
    constexpr Real limit = sizeof(Real) == sizeof(float) ? 60 : 400;
    return wrap(Lanes::moderate_exp(Lanes::clamp(a.raw, -limit, limit)));
  }
  // a / b, for b in the range of bounded_exp.
  ADVEST_INLINE friend Number bounded_quotient(Number a, Number b) {
    return wrap(Lanes::moderate_quotient(a.raw, b.raw));
  }
};

template <class RealType>
struct ScalarLanes {
  using Real = RealType;
  using Raw = RealType;
  using Mask = bool;

  ADVEST_INLINE static Raw load(const Real* values) { return *values; }
  ADVEST_INLINE static void store(Real* values, Raw a) { *values = a; }
  ADVEST_INLINE static Raw blend(Mask first, Raw a, Raw b) { return first ? a : b; }
  ADVEST_INLINE static Raw abs(Raw a) { return std::abs(a); }
  ADVEST_INLINE static Raw sqrt(Raw a) { return std::sqrt(a); }
  ADVEST_INLINE static Raw inverse_sqrt(Raw a) { return 1 / std::sqrt(a); }
  ADVEST_INLINE static Raw exp(Raw a) { return std::exp(a); }
  ADVEST_INLINE static Raw log(Raw a) { return std::log(a); }
  ADVEST_INLINE static Raw expm1(Raw a) { return std::expm1(a); }
  ADVEST_INLINE static Raw log1p(Raw a) { return std::log1p(a); }
  ADVEST_INLINE static Raw sin(Raw a) { return std::sin(a); }
  ADVEST_INLINE static Raw cos(Raw a) { return std::cos(a); }
  ADVEST_INLINE static Raw atan(Raw a) { return std::atan(a); }
  ADVEST_INLINE static Raw tanh(Raw a) { return std::tanh(a); }
  ADVEST_INLINE static Raw erfc(Raw a) { return std::erfc(a); }
  ADVEST_INLINE static Raw floor(Raw a) { return std::floor(a); }
  ADVEST_INLINE static Raw copysign(Raw a, Raw b) { return std::copysign(a, b); }
  ADVEST_INLINE static Raw clamp(Raw a, Real low, Real high) {
    return std::fmin(std::fmax(a, low), high);
  }

  // These never meet overflow, underflow or NaN, so a back end can make them cheap.
  ADVEST_INLINE static void sine_cosine(Raw angle, Raw& sine, Raw& cosine) {
    sine = std::sin(angle);
    cosine = std::cos(angle);
  }
  ADVEST_INLINE static Raw log_probability(Raw a) { return std::log(a); }
  ADVEST_INLINE static Raw moderate_exp(Raw a) { return std::exp(a); }
  ADVEST_INLINE static Raw moderate_quotient(Raw a, Raw b) { return a / b; }
};

template <class Real>
using Scalar = Number<ScalarLanes<Real>>;

struct UnknownLanes : ScalarLanes<double> {};
template <>
inline constexpr bool is_unknown<Number<UnknownLanes>> = true;

}  // namespace advest

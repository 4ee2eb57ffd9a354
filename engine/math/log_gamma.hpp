// The logarithm of the gamma function, and the normalisers that come from it.
#pragma once

#include "functions.hpp"

namespace advest {

inline constexpr double half_log_two_pi = 0.91893853320467274178;

namespace special {

// From here up, Stirling's series is exact in double precision.
inline constexpr double stirling_start = 9;

// ln Gamma(a) - (a - 1/2) ln a + a - ln(2 pi) / 2.
template <class T>
ADVEST_INLINE T stirling_error(const T& a) {
  const T inverse = 1.0 / a;
  return inverse * polynomial(inverse * inverse, 1.0 / 156, -691.0 / 360360, 1.0 / 1188,
                              -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12);
}

// ln Gamma(1 + a) for a moderate a, with an error that shrinks with a. It is
// ln Gamma(9 + a) - ln Gamma(9) - ln((1 + a)(1 + a/2) ... (1 + a/8)).
template <class T>
ADVEST_INLINE T log_factorial(const T& a) {
  constexpr double log_start = 2.1972245773362193828;
  T excess = a;  // Of the product over 1.
  ADVEST_UNROLL
  for (int k = 2; k < 9; ++k) excess += (1.0 + excess) * (a * (1.0 / k));
  return (a + (stirling_start - 0.5)) * log1p(a * (1 / stirling_start)) + (log_start - 1) * a +
         (stirling_error(a + stirling_start) - stirling_error(T(stirling_start))) - log1p(excess);
}

// ln(Gamma(a + 1/2) / (Gamma(a) sqrt a)), which tends to 0. The series is taken at a + 10.
template <class T>
ADVEST_INLINE T log_half_step(const T& a) {
  T product = 1.0;
  ADVEST_ROLLED_EVERYWHERE
  for (int k = 0; k < 10; ++k) product *= 1.0 - 0.5 / (a + (k + 0.5));
  const T inverse = 1.0 / (a + 10.0);
  return 0.5 * log((1.0 + 10.0 / a) * (product * product)) +
         inverse * polynomial(inverse * inverse, -5461.0 / 425984, 691.0 / 180224, -31.0 / 18432,
                              17.0 / 14336, -1.0 / 640, 1.0 / 192, -1.0 / 8);
}

}  // namespace special

// NaN for a negative argument.
template <Numeric T>
ADVEST_INLINE T log_gamma(const T& a) {
  const T log_a = log(a);
  return select(a < special::stirling_start, special::log_factorial(a) - log_a,
                (a - 0.5) * log_a - a + half_log_two_pi + special::stirling_error(a));
}

}  // namespace advest

// The normal quantile of a plain number: quickly, or in full.
#pragma once

#include <numbers>

#include "functions.hpp"

namespace advest {

// Minus the normal quantile of a tail probability, by Acklam's rational functions. They are within
// 1.2e-9 of it, which is enough for a draw, and take a fifth of the time of `normal_quantile`.
template <class N>
ADVEST_INLINE N normal_size(N tail) {
  using special::polynomial;
  const N u = 0.5 - tail;
  const N t = sqrt(-2.0 * log_probability(tail));
  const N inner = u * polynomial(u * u, -39.69683028665376, 220.9460984245205, -275.9285104469687,
                                 138.3577518672690, -30.66479806614716, 2.506628277459239);
  const N inner_below = polynomial(u * u, -54.47609879822406, 161.5858368580409, -155.6989798598866,
                                   66.80131188771972, -13.28068155288572, 1.0);
  const N outer = polynomial(t, 0.007784894002430293, 0.3223964580411365, 2.400758277161838,
                             2.549732539343734, -4.374664141464968, -2.938163982698783);
  const N outer_below = polynomial(t, 0.007784695709041462, 0.3224671290700398, 2.445134137142996,
                                   3.754408661907416, 1.0);
  return select(tail < 0.02425, outer, inner) / select(tail < 0.02425, outer_below, inner_below);
}

// For probabilities so small that erfc underflows. With w = z^2 and Mills' ratio,
// w = -2 ln p - ln(2 pi w) + 2 ln(1 - 1/w + 3/w^2 - 15/w^3 + 105/w^4).
template <class N>
ADVEST_INLINE N far_normal_quantile(N p) {
  const N level = -2.0 * (log(0x1p64 * p) - 64 * std::numbers::ln2);
  N w = level;
  ADVEST_ROLLED_EVERYWHERE
  for (int step = 0; step < 5; ++step) {
    const N ratio = 1.0 - (1.0 - (3.0 - (15.0 - 105.0 / w) / w) / w) / w;
    w = level - log(2 * std::numbers::pi * w / (ratio * ratio));
  }
  return -sqrt(w);
}

// For all of [0, 1], and to full relative precision beside the median.
template <class N>
ADVEST_INLINE N full_normal_quantile(N p) {
  const N q = std::numbers::sqrt2 / std::numbers::inv_sqrtpi * (p - 0.5);
  const N central = q * (1.0 + (q * q) * (1.0 / 6 + 7.0 / 120 * (q * q)));
  N z = select(abs(q) < (is_single<N> ? 0.1 : 0.003), central, normal_quantile(p));
  const Condition<N> far = p < (is_single<N> ? 1e-30 : 1e-290);
  if (anywhere(far)) z = select(far, select(p == 0, -infinity, far_normal_quantile(p)), z);
  return select(p == 1, infinity, z);
}

}  // namespace advest

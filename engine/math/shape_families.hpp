// The gamma and t distributions, in the terms that quantiles.hpp inverts them in.
//
// Each is a law of x > 0, which for the t is its upper half. The shape is a T, which may carry
// derivatives, and x is plain. With f the density, a family gives
//   log_density    h = ln(x f(x)), the log density of ln x, which is concave in ln x;
//   slope, bend    the first two derivatives of h in ln x;
//   is_far         whether x is in the upper tail, where a continued fraction takes over;
//   lower_ratio    the probability between 0 and x, over x f(x), by a series;
//   upper_ratio    the probability above x, over x f(x), by that fraction;
//   expansion      Cornish and Fisher's, in the normal quantile z;
//   guess          a first value of the quantile.
#pragma once

#include "functions.hpp"
#include "log_gamma.hpp"

namespace advest::special {

// Of a number and its derivatives together.
template <class T>
ADVEST_INLINE typename T::Plain magnitude(const T& a) {
  if constexpr (std::is_same_v<T, typename T::Plain>) {
    return abs(a);
  } else {
    return magnitude(a.value) + magnitude(a.partials[0].value);
  }
}

// Adds `term`, next(term, 1) and so on, where `wanted`. Each sample stops at its own last term, so
// its bits do not depend on its neighbours.
template <class T, class N, class Next>
ADVEST_INLINE T sum_series(Condition<N> wanted, T term, Next next) {
  constexpr int round_size = std::is_same_v<T, N> ? 4 : 1;
  constexpr int term_count_max = 1000;  // Three times what any shape needs.
  T sum = term;
  N n = 0.0;
  ADVEST_ROLLED
  for (int count = 0; count < term_count_max && anywhere(wanted); count += round_size) {
    T longer = sum;
    ADVEST_UNROLL
    for (int i = 0; i < round_size; ++i) {
      n += 1.0;
      term = next(term, n);
      longer += term;
    }
    sum = blend(wanted.holds, longer, sum);
    wanted = wanted && magnitude(term) > 0.25 * epsilon_of<N> * abs(plain<N>(sum));
    term = blend(wanted.holds, term, T(0.0));  // Or it would dwindle into slow, subnormal numbers.
  }
  return sum;
}

// 1 / (first + a_1 / (b_1 + a_2 / (b_2 + ...))) by Steed's method, where elements(n) is {a_n, b_n}.
template <class T, class N, class Elements>
ADVEST_INLINE T sum_fraction(Condition<N> wanted, const T& first, Elements elements) {
  T ratio = 1.0 / first;
  return sum_series(wanted, ratio, [&](const T& term, N n) {
    const auto [a, b] = elements(n);
    const T carried = a * ratio;
    ratio = 1.0 / (b + carried);
    return -(carried * ratio) * term;
  });
}

// A first value of a quantile. So far out that it may overflow or vanish, it is already exact.
template <class N>
struct Guess {
  N x;
  Condition<N> exact;
};

template <class T>
class Gamma {
  using N = typename T::Plain;

 public:
  static constexpr bool symmetric = false;

  ADVEST_INLINE explicit Gamma(const T& shape) : a_(shape), log_a_(log(shape)) {
    const Condition<T> small = a_ < stirling_start;
    peak_ = 0.5 * log_a_ - half_log_two_pi - stirling_error(a_);
    log_factorial_ = (a_ + 1.0) * log_a_ - a_ - peak_;
    if (!anywhere(small)) return;
    log_factorial_ = select(small, log_factorial(a_), log_factorial_);
    peak_ = select(small, (a_ + 1.0) * log_a_ - a_ - log_factorial_, peak_);
  }

  // a ln x - x - ln Gamma(a), measured from its peak so that large terms do not cancel.
  [[nodiscard]] ADVEST_INLINE T log_density(N x) const {
    // The second term only carries derivatives, which would overflow in log(x / a).
    const T log_ratio = T(log(x / plain<N>(a_))) + (T(plain<N>(log_a_)) - log_a_);
    return peak_ + a_ * (log_ratio - (T(x) / a_ - 1.0));
  }
  [[nodiscard]] ADVEST_INLINE N slope(N x) const { return plain<N>(a_) - x; }
  [[nodiscard]] ADVEST_INLINE N bend(N x) const { return -x; }

  // The series is the faster, but loses the digits of a small upper tail.
  [[nodiscard]] ADVEST_INLINE Condition<N> is_far(N x) const {
    const N a = plain<N>(a_);
    return x > (is_single<N> ? a + sqrt(a) + 0.75 : a + 2.5 * sqrt(a) + 2.0);
  }
  // 1/a + x / (a (a + 1)) + x^2 / (a (a + 1) (a + 2)) + ...
  [[nodiscard]] ADVEST_INLINE T lower_ratio(N x, Condition<N> wanted) const {
    return sum_series(wanted, 1.0 / a_,
                      [&](const T& term, N n) { return term * (T(x) / (a_ + T(n))); });
  }
  // Legendre's fraction.
  [[nodiscard]] ADVEST_INLINE T upper_ratio(N x, Condition<N> wanted) const {
    const T first = T(x + 1.0) - a_;
    return sum_fraction(wanted, first,
                        [&](N n) { return std::array{T(n) * (a_ - T(n)), first + T(2.0 * n)}; });
  }

  ADVEST_INLINE static T expansion(N z, const T& a) {
    const N s = z * z;
    const T root = sqrt(a);
    return a + root * polynomial(1.0 / root,
                                 z * polynomial(s, -3753, -4353, 289517, 289717) * (1 / 146966400.),
                                 polynomial(s, 12, -243, -923, 1472) * (1.0 / 204120),
                                 z * polynomial(s, 9, 256, -433) * (1.0 / 38880),
                                 polynomial(s, -3, -7, 16) * (1.0 / 810),
                                 z * (s - 7.0) * (1.0 / 36), (s - 1.0) * (1.0 / 3), z);
  }

  // y = -ln(1 - p^(1/a)) is the quantile if a = 1. For any a, x / y tends to Gamma(1 + a)^(1/a) in
  // the lower tail and to 1 in the upper. A fitted curve joins the two, within a few per cent.
  [[nodiscard]] ADVEST_INLINE Guess<N> guess(N z, N log_lower, N) const {
    const N x = expansion(z, a_);
    const Condition<N> central = a_ > 1 && z * z < 2.0 * a_;
    if (!anywhere(!central)) return {x, !central};
    const N rest = -expm1(log_lower / a_);
    const N least = exp((log_lower + log_factorial_) / a_);
    const N scale = exp(log_factorial_ / a_);
    const N y = select(rest > 0.999, least / scale, -log(rest));
    const N turn = 4.0 + 6.5 / (1.0 + 0.1 * a_);
    const Condition<N> exact = !central && least < epsilon_of<N>;
    return {select(central, x, select(exact, least, y * (scale * turn + y) / (turn + y))), exact};
  }

 private:
  T a_;
  T log_a_;
  T peak_;           // The log density at x = a.
  T log_factorial_;  // ln Gamma(1 + a)
};

template <class T>
class Student {
  using N = typename T::Plain;

 public:
  static constexpr bool symmetric = true;

  ADVEST_INLINE explicit Student(const T& df)
      : df_(df), log_df_(log(df)), log_peak_(log_half_step(0.5 * df) - half_log_two_pi) {}

  [[nodiscard]] ADVEST_INLINE T log_density(N x) const {
    const N log_x = log(x);
    const T ratio = T(x * x) / df_;  // It may overflow.
    const T fall = select(ratio < 1 / epsilon_of<N>, log1p(ratio), T(2.0 * log_x) - log_df_);
    return T(log_x) + log_peak_ - 0.5 * (df_ + 1.0) * fall;
  }
  [[nodiscard]] ADVEST_INLINE N slope(N x) const { return 1.0 - (plain<N>(df_) + 1.0) * share(x); }
  [[nodiscard]] ADVEST_INLINE N bend(N x) const {
    return -2.0 * (plain<N>(df_) + 1.0) * share(x) * (1.0 - share(x));
  }

  [[nodiscard]] ADVEST_INLINE Condition<N> is_far(N x) const {
    return x * x * (3.0 / plain<N>(df_) + (is_single<N> ? 0.4 : 0.125)) > 1;
  }
  // The hypergeometric function F(1, (df + 1)/2; 3/2; x^2 / (df + x^2)).
  [[nodiscard]] ADVEST_INLINE T lower_ratio(N x, Condition<N> wanted) const {
    const T y = T(x * x) / (df_ + T(x * x));
    return sum_series(wanted, T(1.0) + 0.0 * y, [&](const T& term, N n) {
      return term * (y * (df_ + T(2.0 * n - 1.0)) * T(1.0 / (2.0 * n + 1.0)));
    });
  }
  // (1/df + 1/x^2) F(1, 1/2; df/2 + 1; -r) with r = df / x^2. Gauss's fraction for that,
  // 1 / (1 + k_1 r / (1 + k_2 r / ...)), is taken two steps at a time.
  [[nodiscard]] ADVEST_INLINE T upper_ratio(N x, Condition<N> wanted) const {
    const T inverse_square = 1.0 / (x * x);
    const T r = df_ * inverse_square;
    const T a = 0.5 * df_;
    T odd = 0.5 * r / (a + 1.0);
    const T fraction = sum_fraction(wanted, 1.0 + odd, [&](N n) {
      const T middle = a + T(2.0 * n);
      const T common = r / middle;
      const T even = T(n) * (a + T(n - 0.5)) / (middle - 1.0) * common;
      const T numerator = -(odd * even);
      odd = T(n + 0.5) * (a + T(n)) / (middle + 1.0) * common;
      return std::array{numerator, 1.0 + even + odd};
    });
    return (1.0 / df_ + inverse_square) * fraction;
  }

  ADVEST_INLINE static T expansion(N z, const T& df) {
    const N s = z * z;
    return T(z) * polynomial(1.0 / df, polynomial(s, 79, 776, 1482, -1920, -945) * (1.0 / 92160),
                             polynomial(s, 3, 19, 17, -15) * (1.0 / 384),
                             polynomial(s, 5, 16, 3) * (1.0 / 96), 0.25 * (s + 1.0), 1.0);
  }

  // Far out the tail is a power law, which alone would put x at e sqrt(df). Near 0, x is Taylor's
  // series in the probability.
  [[nodiscard]] ADVEST_INLINE Guess<N> guess(N z, N log_lower, N log_upper) const {
    const N e = exp((log_peak_ - 0.5 * log_df_ - log_upper) / df_);
    const N far = e * sqrt(df_ * (1.0 - (df_ + 1.0) / ((df_ + 2.0) * (e * e))));
    N near = expansion(z, df_);
    if (anywhere(df_ < 1.5)) {
      const N linear = exp(log_lower - log_peak_);
      near = select(df_ < 1.5, linear * (1.0 + (1.0 + 1.0 / df_) * (linear * linear) / 6.0), near);
    }
    return {select(e * e > 2, far, near), e * e > 1 / epsilon_of<N>};
  }

 private:
  // x^2 / (df + x^2), even if x^2 overflows.
  [[nodiscard]] ADVEST_INLINE N share(N x) const { return 1.0 / (1.0 + plain<N>(df_) / (x * x)); }

  T df_;
  T log_df_;
  T log_peak_;  // ln f(0)
};

}  // namespace advest::special

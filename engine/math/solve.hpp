// The root of a function of one number, with the derivatives that its equation implies.
#pragma once

#include <cstddef>
#include <type_traits>

#include "functions.hpp"

namespace advest {

// Chandrupatla's (1997) method: inverse quadratic interpolation where that is safe, and bisection
// elsewhere. The caller evaluates f at `x` and hands it to `advance`, until that returns false.
// Then `x` is the root to full precision, or NaN if f was ever NaN or has one sign at both ends.
template <class N>
struct Bracket {
  // Enough to halve the widest interval down to the smallest number, twice over.
  static constexpr int pass_count_max = 4200;

  N x;
  N a;  // The newer end.
  N b;
  N f_a;
  N f_b;

  ADVEST_INLINE static Bracket between(N low, N high) { return {low, high, low, 0.0, 0.0}; }

  // Passes count from 0. A sample that has finished keeps its root while the others go on.
  ADVEST_INLINE bool advance(int pass, N f) {
    if (pass == 0) {
      f_b = f;
      x = a;
      return true;
    }
    if (pass == 1) {
      f_a = f;
      const Condition<N> crosses = (f_a <= 0 && f_b >= 0) || (f_a >= 0 && f_b <= 0);
      return move(0.5, !(crosses && abs(b - a) < infinity), false);
    }
    const Condition<N> open = abs(b - a) > 0;
    if (!anywhere(open)) return false;
    const Condition<N> keeps_b = !open || (f > 0 && f_a > 0) || (f < 0 && f_a < 0);
    const N c = select(keeps_b, a, b);
    const N f_c = select(keeps_b, f_a, f_b);
    b = select(keeps_b, b, a);
    f_b = select(keeps_b, f_b, f_a);
    a = x;
    f_a = f;

    const N place = (a - b) / (c - b);
    const N height = (f_a - f_b) / (f_c - f_b);
    const Condition<N> safe =
        height * height < place && (1.0 - height) * (1.0 - height) < 1.0 - place;
    const N share = f_a / (f_c - f_b) * (f_c / (f_a - f_b) + (c - a) / (b - a) * f_b / (f_c - f_a));
    return move(select(safe && share == share, share, 0.5), open && f != f, pass == pass_count_max);
  }

 private:
  // Puts x this share of the way from a to b, or closes the bracket on its result.
  ADVEST_INLINE bool move(N share, Condition<N> failed, bool last) {
    const N best = select(abs(f_a) < abs(f_b), a, b);
    const N margin = epsilon_of<N> * abs(best) + smallest_of<N>;
    const Condition<N> open = abs(b - a) > 2.0 * margin && f_a != 0 && f_b != 0;
    const Condition<N> goes_on = open && !failed && N(last ? 1.0 : 0.0) == 0;
    const N inside = min(max(a + share * (b - a), min(a, b) + margin), max(a, b) - margin);
    x = select(goes_on, inside, select(open || failed, not_a_number, best));
    a = select(goes_on, a, x);
    b = select(goes_on, b, x);
    return anywhere(goes_on);
  }
};

namespace detail {

// With plain numbers for both bounds, only f's result tells which number type is in use.
template <class F, class A, class B>
ADVEST_HD auto root_type([[maybe_unused]] const F& f) {
  if constexpr (Numeric<A> || Numeric<B>) {
    return Common<A, B>{};
  } else {
    return decltype(f(Number<UnknownLanes>{})){};
  }
}

template <class T, class N>
ADVEST_INLINE void set_value(T& number, N value) {
  if constexpr (std::is_same_v<T, N>) {
    number = value;
  } else {
    set_value(number.value, value);
  }
}

}  // namespace detail

// The x between low and high at which f(x) = 0. f must be continuous there, and the result is NaN
// if its sign is the same at both ends.
template <class F, class A, class B>
ADVEST_INLINE auto solve(const F& f, A low, B high) {
  using T = decltype(detail::root_type<F, A, B>(f));
  static_assert(Numeric<T> && !is_unknown<T>,
                "solve cannot tell which numbers its function works on: let the function use a "
                "parameter or a latent outside `select`, or write a bound as `0 * theta[0] + 10`");
  using N = typename T::Plain;
  auto bracket = Bracket<N>::between(plain<N>(T(low)), plain<N>(T(high)));
  for (int pass = 0; bracket.advance(pass, plain<N>(T(f(T(bracket.x)))));) ++pass;

  T root = bracket.x;
  if constexpr (dual_depth<T> > 0) {
    // f's slope in x borrows the first variable's place. Its weight there is so large that f's own
    // derivative in that variable, which is taken off again, costs no digits.
    constexpr double weight = is_single<N> ? 0x1p30 : 0x1p100;
    const auto first = [](const T& number) { return plain<N>(number.partials[0].value); };
    const N marked = first(f(root + weight * variable<T>(N(0.0), 0)));
    T residual = f(root);
    const T run = weight / (marked - first(residual));
    // Each of these Newton steps leaves the value alone, and makes one more order exact.
    root -= run * (residual - T(plain<N>(residual)));
    ADVEST_UNROLL
    for (int order = 1; order < dual_depth<T>; ++order) {
      residual = f(root);
      root -= run * (residual - T(plain<N>(residual)));
    }
    detail::set_value(root, bracket.x);  // Even if the slope is 0.
  }
  return root;
}

}  // namespace advest

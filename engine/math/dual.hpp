// Forward-mode derivatives. A Dual of Duals carries second derivatives.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <numbers>
#include <type_traits>
#include <utility>

#include "portability.hpp"

namespace advest {

// One partial derivative, which knows when it is zero by construction. IEEE rules forbid a
// compiler to drop `0 * x`, but it does fold this flag once a formula is inlined.
template <class T>
struct Partial {
  T value;
  bool present;

  ADVEST_INLINE Partial() : value(0.0), present(false) {}
  ADVEST_INLINE Partial(const T& derivative) : value(derivative), present(true) {}
  // Member by member: g++ would move a trivially copyable one through memory, padding and all.
  ADVEST_INLINE Partial(const Partial& other) : value(other.value), present(other.present) {}
  ADVEST_INLINE Partial& operator=(const Partial& other) {
    value = other.value;
    present = other.present;
    return *this;
  }

  ADVEST_INLINE friend Partial operator+(const Partial& a, const Partial& b) {
    if (!a.present) return b;
    if (!b.present) return a;
    return a.value + b.value;
  }
  ADVEST_INLINE friend Partial operator-(const Partial& a) {
    if (!a.present) return {};
    return -a.value;
  }
  ADVEST_INLINE friend Partial operator*(const T& factor, const Partial& a) {
    if (!a.present) return {};
    return factor * a.value;
  }
  ADVEST_INLINE friend Partial blend(typename T::Mask first, const Partial& a, const Partial& b) {
    if (!a.present && !b.present) return {};
    return blend(first, a.value, b.value);
  }
};

// Each partial is named by a constant and built in place. With loops, g++ leaves them in memory,
// and the formula is ten times as slow.
template <class T, std::size_t... i>
struct DualOf {
  using Plain = typename T::Plain;
  using Mask = typename T::Mask;
  static constexpr std::size_t size = sizeof...(i);
  T value;
  Partial<T> partials[size];

  ADVEST_INLINE DualOf() : DualOf(0.0) {}
  // By value, since device code cannot refer to a constant such as std::numbers::pi.
  ADVEST_INLINE DualOf(double literal) : DualOf(T(literal), PartialAt<i>()...) {}
  template <std::convertible_to<T> Constant>
    requires(!std::is_arithmetic_v<Constant>)
  ADVEST_INLINE DualOf(const Constant& constant)
      : DualOf(static_cast<T>(constant), PartialAt<i>()...) {}
  ADVEST_INLINE DualOf(const DualOf& other) : DualOf(other.value, other.partials[i]...) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  ADVEST_INLINE DualOf& operator=(const DualOf& other) {
    value = other.value;
    ((partials[i] = other.partials[i]), ...);
    return *this;
  }

  ADVEST_INLINE static DualOf variable(const T& at, std::size_t index) {
    return {at, (i == index ? Partial<T>(T(1.0)) : Partial<T>())...};
  }
  // For an index that is known only at run time: it has a weight of 1 or 0 in every place.
  ADVEST_INLINE static DualOf weighted_variable(const T& at, std::size_t index) {
    return {at, Partial<T>(T(i == index ? 1.0 : 0.0))...};
  }

  // f(*this), given f and its derivative at `value`.
  [[nodiscard]] ADVEST_INLINE DualOf chain(const T& f, const T& slope) const {
    return {f, slope * partials[i]...};
  }

  ADVEST_INLINE friend DualOf operator+(const DualOf& a, const DualOf& b) {
    return {a.value + b.value, a.partials[i] + b.partials[i]...};
  }
  ADVEST_INLINE friend DualOf operator*(const DualOf& a, const DualOf& b) {
    return {a.value * b.value, b.value * a.partials[i] + a.value * b.partials[i]...};
  }
  ADVEST_INLINE friend DualOf operator-(const DualOf& a) { return {-a.value, -a.partials[i]...}; }
  ADVEST_INLINE friend DualOf operator-(const DualOf& a, const DualOf& b) { return a + -b; }
  ADVEST_INLINE friend DualOf operator/(const DualOf& a, const DualOf& b) {
    const T inverse = 1.0 / b.value;
    return a * b.chain(inverse, -(inverse * inverse));
  }

  ADVEST_INLINE friend DualOf exp(const DualOf& a) {
    const T power = exp(a.value);
    return a.chain(power, power);
  }
  ADVEST_INLINE friend DualOf log(const DualOf& a) { return a.chain(log(a.value), 1.0 / a.value); }
  ADVEST_INLINE friend DualOf sqrt(const DualOf& a) {
    const T root = sqrt(a.value);
    return a.chain(root, 0.5 / root);
  }
  ADVEST_INLINE friend DualOf abs(const DualOf& a) { return a.chain(abs(a.value), sign(a.value)); }
  ADVEST_INLINE friend DualOf inverse_sqrt(const DualOf& a) {
    const T root = inverse_sqrt(a.value);
    return a.chain(root, -0.5 * root * (root * root));
  }
  ADVEST_INLINE friend DualOf soft_step(const DualOf& a) {
    const T root = inverse_sqrt(1.0 + a.value * a.value);
    return a.chain(soft_step(a.value), root * (root * root));
  }
  ADVEST_INLINE friend DualOf expm1(const DualOf& a) {
    return a.chain(expm1(a.value), exp(a.value));
  }
  ADVEST_INLINE friend DualOf log1p(const DualOf& a) {
    return a.chain(log1p(a.value), 1.0 / (1.0 + a.value));
  }
  ADVEST_INLINE friend DualOf sin(const DualOf& a) { return a.chain(sin(a.value), cos(a.value)); }
  ADVEST_INLINE friend DualOf cos(const DualOf& a) { return a.chain(cos(a.value), -sin(a.value)); }
  ADVEST_INLINE friend DualOf atan(const DualOf& a) {
    return a.chain(atan(a.value), 1.0 / (1.0 + a.value * a.value));
  }
  ADVEST_INLINE friend DualOf tanh(const DualOf& a) {
    const T height = tanh(a.value);
    return a.chain(height, 1.0 - height * height);
  }
  ADVEST_INLINE friend DualOf erfc(const DualOf& a) {
    return a.chain(erfc(a.value), -2 * std::numbers::inv_sqrtpi * exp(-(a.value * a.value)));
  }
  ADVEST_INLINE friend DualOf floor(const DualOf& a) { return DualOf(floor(a.value)); }

  // Nothing of the other number comes through, not even a NaN.
  ADVEST_INLINE friend DualOf blend(Mask first, const DualOf& a, const DualOf& b) {
    return {blend(first, a.value, b.value), blend(first, a.partials[i], b.partials[i])...};
  }

 private:
  template <std::size_t>
  using PartialAt = Partial<T>;

  ADVEST_INLINE DualOf(const T& at, const PartialAt<i>&... slopes)
      : value(at), partials{slopes...} {}

  // Constant on either side of zero, so it has no derivatives of its own.
  ADVEST_INLINE static T sign(const T& a) {
    if constexpr (requires { a.partials; }) {
      return T(T::sign(a.value));
    } else {
      return copysign(T(1.0), a);
    }
  }
  template <class, std::size_t...>
  friend struct DualOf;
};

// An index_sequence among its arguments would bring std::max and the like into users' formulas.
template <class T, std::size_t... i>
DualOf<T, i...> dual_of(std::index_sequence<i...>);
template <class T, std::size_t count>
using Dual = decltype(dual_of<T>(std::make_index_sequence<count>()));

// N with its derivatives in `count` variables, up to this order.
template <class N, std::size_t count, int order>
using Derived =
    std::conditional_t<order == 0, N,
                       std::conditional_t<order == 1, Dual<N, count>, Dual<Dual<N, count>, count>>>;

template <class T>
inline constexpr int dual_depth = 0;
template <class T, std::size_t... i>
inline constexpr int dual_depth<DualOf<T, i...>> = 1 + dual_depth<T>;

// Without its derivatives.
template <class N, class T>
ADVEST_INLINE N plain(const T& number) {
  if constexpr (std::is_same_v<T, N>) {
    return number;
  } else {
    return plain<N>(number.value);
  }
}

template <class T, class N>
ADVEST_INLINE T variable(const N& at, [[maybe_unused]] std::size_t index) {
  if constexpr (std::is_same_v<T, N>) {
    return at;
  } else {
    return T::variable(variable<decltype(T::value)>(at, index), index);
  }
}

// A function of one variable: its value, and two derivatives. Those beyond `order` are 0.
template <int order, class N>
ADVEST_INLINE std::array<N, 3> expansion(const Derived<N, 1, order>& number) {
  std::array<N, 3> terms{plain<N>(number), 0.0, 0.0};
  if constexpr (order > 0) terms[1] = plain<N>(number.partials[0].value);
  if constexpr (order > 1) terms[2] = number.partials[0].value.partials[0].value;
  return terms;
}

// {make(0), make(1), ...}, with no loop.
template <std::size_t... i, class Make>
ADVEST_INLINE auto array_of(std::index_sequence<i...>, [[maybe_unused]] Make make) {
  return std::array<decltype(make(std::size_t{})), sizeof...(i)>{make(i)...};
}
template <std::size_t count, class Make>
ADVEST_INLINE auto array_of(Make make) {
  return array_of(std::make_index_sequence<count>(), make);
}

// The variables that T's derivatives are taken in, at these values.
template <class T, class N, std::size_t count>
ADVEST_INLINE std::array<T, count> variables(const std::array<N, count>& at) {
  return array_of<count>([&](std::size_t j) ADVEST_FLATTEN { return variable<T>(at[j], j); });
}

// Derivatives in many variables are taken a few at a time, which bounds the size of the code. These
// are the sizes of the blocks from `first` and from `second`. Only a block that holds every
// variable knows which derivatives are zero. A CPU's packs have room for larger ones than a GPU's
// threads.
template <class N, int order>
constexpr std::array<std::size_t, 2> block_sizes(std::size_t count, std::size_t size_max) {
  const bool roomy = sizeof(N) > sizeof(double) && count <= 16;
  if (order == 2 && count > 4) return {1, roomy ? 4U : 1U};
  const std::size_t size = count <= 8 || roomy ? count : 4;
  return {size < size_max ? size : size_max, count};
}

// Variable j of `count`. T has derivatives in the block from `first`, and T's own number type in
// the block from `second`.
template <class T, std::size_t count, class N>
ADVEST_INLINE T block_variable(const N& at, [[maybe_unused]] std::size_t j,
                               [[maybe_unused]] std::size_t first,
                               [[maybe_unused]] std::size_t second) {
  if constexpr (std::is_same_v<T, N>) {
    return at;
  } else {
    const auto inner = block_variable<decltype(T::value), count>(at, j, second, second);
    return T::size == count ? T::variable(inner, j) : T::weighted_variable(inner, j - first);
  }
}

// Calls `formula(variables, first, second)` for each block of variables or, for second derivatives,
// each pair of blocks that holds some j <= l.
template <int order, std::size_t size_max = 16, class N, std::size_t count, class Formula>
ADVEST_INLINE void for_each_block(const std::array<N, count>& at, Formula formula) {
  constexpr auto sizes = block_sizes<N, order>(count, size_max);
  constexpr std::size_t outer = sizes[0];
  constexpr std::size_t inner = sizes[1];
  using T = std::conditional_t<order == 2, Dual<Dual<N, inner>, outer>, Derived<N, outer, order>>;
  ADVEST_ROLLED_EVERYWHERE
  for (std::size_t first = 0; first < (order == 0 ? 1 : count); first += outer) {
    ADVEST_ROLLED_EVERYWHERE
    for (std::size_t second = first / inner * inner; second < count; second += inner) {
      const auto each = [&](std::size_t j) ADVEST_FLATTEN {
        return block_variable<T, count>(at[j], j, first, second);
      };
      formula(array_of<count>(each), first, second);
    }
  }
}

// Calls `use(j, derivative)` for each of the `count` variables in the block from `first`.
template <std::size_t count, class T, std::size_t... i, class Use>
ADVEST_INLINE void for_each_partial(const DualOf<T, i...>& number, std::size_t first, Use use) {
  ((first + i < count ? use(first + i, number.partials[i].value) : void()), ...);
}

// Calls `use(j, l, derivative)` for each second derivative with j <= l in a pair of blocks.
template <std::size_t count, class T, class Use>
ADVEST_INLINE void for_each_second_partial(const T& number, std::size_t first, std::size_t second,
                                           Use use) {
  for_each_partial<count>(number, first, [&](std::size_t j, const auto& slope) ADVEST_FLATTEN {
    for_each_partial<count>(slope, second,
                            [&](std::size_t l, const auto& curvature) ADVEST_FLATTEN {
                              if (j <= l) use(j, l, curvature);
                            });
  });
}

}  // namespace advest

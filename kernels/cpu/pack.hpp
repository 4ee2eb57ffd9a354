// The engine's number type on the widest SIMD pack that this file's compiler flags allow.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "../../engine/math/number.hpp"
#include "../../engine/math/random.hpp"

// For functions so long that a call costs little, and a copy for each use would slow every
// compilation. Only a call on a bare register can be shared, or moved out of a loop.
#define ADVEST_CALLED(name, function)                                                          \
  ADVEST_PURE_CALL static Register name##_of(Register a) noexcept { return function(Raw(a)); } \
  ADVEST_INLINE static Raw name(Raw a) { return name##_of(a); }

namespace advest::cpu {

// 2^f on [-1/2, 1/2], highest power first, from interpolation at Chebyshev nodes. The relative
// errors are 2e-7 and 2e-17.
inline constexpr std::array exp2_single{0.0013381302538865284, 0.009666368515385448,
                                        0.05550381013791631,   0.2402234903802036,
                                        0.6931471805599483,    1.0};
inline constexpr std::array exp2_double{
    4.454960598443769e-10,  7.072585949269223e-09, 1.0178062445844005e-07, 1.321544258792169e-06,
    1.5252733829836123e-05, 0.0001540353044173605, 0.0013333558146416936,  0.009618129107606888,
    0.0555041086648216,     0.24022650695910097,   0.6931471805599453,     1.0};

// Taylor's coefficients in x^2, highest first: of cos x from power 0, of sin(x) / x from power 1.
template <std::size_t count>
consteval std::array<double, count> alternating_series(double power) {
  std::array<double, count> coefficients{};
  double term = 1;
  for (std::size_t i = count; i-- > 0; power += 2) {
    coefficients[i] = term;
    term /= -(power + 1) * (power + 2);
  }
  return coefficients;
}

// Likewise, of 2 atanh(x) / x.
template <std::size_t count>
consteval std::array<double, count> twice_atanh_series() {
  std::array<double, count> coefficients{};
  for (std::size_t i = 0; i < count; ++i) coefficients[count - 1 - i] = 2.0 / double(2 * i + 1);
  return coefficients;
}

// `Arch` is in the name of everything built on this, which keeps the linker from merging code
// compiled for different instruction sets.
template <class RealType, class Arch>
struct PackLanes {
  using Real = RealType;
  using Raw = xsimd::batch<Real, Arch>;
  using Register = typename Raw::register_type;
  using Mask = xsimd::batch_bool<Real, Arch>;
  static constexpr bool single = std::is_same_v<Real, float>;
  static constexpr int mantissa_bits = single ? 23 : 52;
  using Bits = xsimd::batch<std::conditional_t<single, std::uint32_t, std::uint64_t>, Arch>;

  ADVEST_INLINE static Raw abs(Raw a) { return xsimd::abs(a); }
  ADVEST_INLINE static Raw sqrt(Raw a) {
#ifdef __aarch64__
    if constexpr (single) return vsqrtq_f32(a);  // xsimd's is an estimate, and NaN at infinity.
#endif
    return xsimd::sqrt(a);
  }
  ADVEST_INLINE static Raw inverse_sqrt(Raw a) {
#ifdef __AVX512F__
    if constexpr (single) {  // One Newton step doubles the estimate's 14 bits.
      const Raw rough = _mm512_rsqrt14_ps(a);
      return xsimd::fma(xsimd::fnma(a * rough, rough, Raw(1)), Real(0.5) * rough, rough);
    }
#endif
    return Raw(1) / sqrt(a);
  }
  ADVEST_INLINE static Raw load(const Real* values) { return Raw::load_unaligned(values); }
  ADVEST_INLINE static void store(Real* values, Raw a) { a.store_unaligned(values); }
  ADVEST_INLINE static Raw blend(Mask first, Raw a, Raw b) { return xsimd::select(first, a, b); }
  ADVEST_INLINE static Raw floor(Raw a) { return xsimd::floor(a); }
  ADVEST_CALLED(exp, quick_exp)
  ADVEST_CALLED(log, quick_log)
  ADVEST_CALLED(expm1, xsimd::expm1)
  ADVEST_CALLED(log1p, xsimd::log1p)
  ADVEST_CALLED(sin, xsimd::sin)
  ADVEST_CALLED(cos, xsimd::cos)
  ADVEST_CALLED(atan, xsimd::atan)
  ADVEST_CALLED(tanh, quick_tanh)
  ADVEST_CALLED(erfc, precise_erfc)
  ADVEST_INLINE static Raw copysign(Raw a, Raw b) { return xsimd::copysign(a, b); }
  ADVEST_INLINE static Raw clamp(Raw a, Real low, Real high) {
    return xsimd::min(xsimd::max(a, Raw(low)), Raw(high));
  }
  // From the half angle, which needs no range reduction and so no branches.
  ADVEST_INLINE static void sine_cosine(Raw angle, Raw& sine, Raw& cosine) {
    constexpr std::size_t terms = single ? 6 : 11;
    constexpr auto odd = alternating_series<terms>(1);
    constexpr auto even = alternating_series<terms + 1>(0);
    const Raw half = Real(0.5) * angle;
    const Raw half_sine = half * polynomial<odd>(half * half);
    const Raw half_cosine = polynomial<even>(half * half);
    sine = (half_sine + half_sine) * half_cosine;
    cosine = (half_cosine - half_sine) * (half_cosine + half_sine);
  }
  ADVEST_INLINE static Raw moderate_quotient(Raw a, Raw b) { return a / b; }

  // With no special cases to handle, this takes half the instructions of xsimd::exp.
  ADVEST_INLINE static Raw moderate_exp(Raw a) {
    // Adding this rounds to a whole number, which is left in the lowest bits.
    const Raw rounder(single ? Real(0x1.8p23) : Real(0x1.8p52));
    const Raw log2e(std::numbers::log2e_v<Real>);
    const Raw whole = xsimd::fma(a, log2e, rounder);
    const Raw fraction = xsimd::fms(a, log2e, whole - rounder);
    const Raw power =
        single ? polynomial<exp2_single>(fraction) : polynomial<exp2_double>(fraction);
    return std::bit_cast<Raw>(bits(power) + (bits(whole) << mantissa_bits));
  }

  // a = 2^e m with m within a factor of sqrt 2 of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
  ADVEST_INLINE static Raw log_probability(Raw a) {
    constexpr Real bias = single ? 127 : 1023;
    constexpr Real integers = single ? Real(0x1p23) : Real(0x1p52);  // Its lowest bit is worth 1.
    const Raw one(1);
    const Raw lowest(std::numbers::sqrt2_v<Real> / 2);
    const Bits biased = (bits(a) + (bits(one) - bits(lowest))) >> mantissa_bits;
    const Raw exponent = std::bit_cast<Raw>(biased | bits(Raw(integers))) - Raw(integers + bias);
    const auto m = std::bit_cast<Raw>(bits(a) + bits(one) - (biased << mantissa_bits));
    const Raw ratio = (m - one) / (m + one);
    const Raw series = polynomial<twice_atanh_series<single ? 4 : 10>()>(ratio * ratio);
    return xsimd::fma(exponent, Raw(std::numbers::ln2_v<Real>), ratio * series);
  }

 private:
  ADVEST_INLINE static Bits bits(Raw a) { return std::bit_cast<Bits>(a); }

  // xsimd's loses digits in double precision as it gets small.
  ADVEST_INLINE static Raw precise_erfc(Raw a) {
    const Raw rough = xsimd::erfc(a);
    if constexpr (!single) {
      const Mask far = a > Raw(2.2) && a < Raw(28);
      if (xsimd::any(far)) return blend(far, far_erfc(a), rough);
    }
    return rough;
  }

  // In double precision, xsimd's next three take over twice as long as these do on ordinary values.
  ADVEST_INLINE static Raw quick_log(Raw a) {
    if constexpr (single) return xsimd::log(a);
    const Mask ordinary =
        a >= Raw(std::numeric_limits<Real>::min()) && a <= Raw(std::numeric_limits<Real>::max());
    const Raw quick = log_probability(a);
    return xsimd::all(ordinary) ? quick : blend(ordinary, quick, xsimd::log(a));
  }

  ADVEST_INLINE static Raw quick_exp(Raw a) {
    if constexpr (single) return xsimd::exp(a);
    const Mask ordinary = abs(a) < Raw(700);
    const auto [power, rest] = split_exp(a);
    const Raw quick = xsimd::fma(power, rest, power);
    return xsimd::all(ordinary) ? quick : blend(ordinary, quick, xsimd::exp(a));
  }

  // tanh a = m / (m + 2), where m = exp(2 a) - 1.
  ADVEST_INLINE static Raw quick_tanh(Raw a) {
    if constexpr (single) return xsimd::tanh(a);
    const auto [power, rest] = split_exp(blend(abs(a) > Raw(20), Raw(40), abs(a + a)));
    const Raw m = xsimd::fma(power, rest, power - Raw(1));
    return copysign(m / (m + Raw(2)), a);
  }

  // exp a = power (1 + rest), where the first is a power of 2. It is for double precision.
  ADVEST_INLINE static std::array<Raw, 2> split_exp(Raw a) {
    const Raw rounder(0x1.8p52);
    const Raw log2e(std::numbers::log2e_v<Real>);
    const Raw rounded = xsimd::fma(a, log2e, rounder);
    const Raw whole = rounded - rounder;
    // The first part of ln 2 has so few bits that its product is exact.
    const Raw left =
        xsimd::fnma(whole, Raw(0x1.a39ef35793c76p-33), xsimd::fnma(whole, Raw(0x1.62e42feep-1), a));
    const Raw fraction = left * log2e;
    return {std::bit_cast<Raw>(bits(Raw(1)) + (bits(rounded) << mantissa_bits)),
            fraction * polynomial<exp2_double, exp2_double.size() - 2>(fraction)};
  }

  // Laplace's continued fraction. With s = a^2,
  // sqrt(pi) exp(s) erfc(a) / a = 1 / (s + 1/2 - (1 * 1/2) / (s + 5/2 - (2 * 3/2) / ...)).
  ADVEST_INLINE static Raw far_erfc(Raw a) {
    constexpr int depth = 18;
    const Raw s = a * a;
    Raw above = s + (2 * depth + 0.5);
    Raw below(1);
    for (int k = depth; k > 0; --k) {
      const Raw next = (s + (2 * k - 1.5)) * above - k * (k - 0.5) * below;
      below = above;
      above = next;
    }
    return std::numbers::inv_sqrtpi * a * exp(-s) * (below / above);
  }

  // A long one is split into its even and its odd terms, which are summed side by side.
  template <std::array coefficients, std::size_t degree = coefficients.size() - 1>
  ADVEST_INLINE static Raw polynomial(Raw x) {
    if constexpr (degree < 8) {
      return horner<coefficients, degree, 1>(x);
    } else {
      const Raw square = x * x;
      return xsimd::fma(horner<coefficients, degree - 1, 2>(square), x,
                        horner<coefficients, degree, 2>(square));
    }
  }

  // With one coefficient in `step`, up to number `last`.
  template <std::array coefficients, std::size_t last, std::size_t step>
  ADVEST_INLINE static Raw horner(Raw x) {
    constexpr auto constant = static_cast<Real>(coefficients[last]);
    if constexpr (last < step) {
      return Raw(constant);
    } else {
      return xsimd::fma(horner<coefficients, last - step, step>(x), x, Raw(constant));
    }
  }
};

template <class Real>
using Pack = Number<PackLanes<Real, xsimd::default_arch>>;

template <class Real>
constexpr std::uint32_t width = Pack<Real>::Raw::size;

using Words = xsimd::batch<std::uint64_t>;

// Each 32-bit word has a 64-bit lane, whose upper half is ignored. That suits the one instruction
// that Philox needs and xsimd does not offer.
ADVEST_INLINE Words multiply_words(Words a, Words b) {
#if defined(__AVX512F__)
  return _mm512_mul_epu32(a, b);
#elif defined(__AVX2__)
  return _mm256_mul_epu32(a, b);
#elif defined(__SSE2__) && !defined(__AVX__)
  return _mm_mul_epu32(a, b);
#elif defined(__aarch64__)
  return vmull_u32(vmovn_u64(a), vmovn_u64(b));
#else
  return (a & Words(0xFFFFFFFF)) * (b & Words(0xFFFFFFFF));
#endif
}

}  // namespace advest::cpu

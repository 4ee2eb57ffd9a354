// The operations of a traced model's graph. Each has NumPy's meaning, and truth is 1 or 0.
#pragma once

#include <cstdint>
#include <numbers>

#include "../math/functions.hpp"
#include "../math/names.hpp"
#include "../math/normal_quantile.hpp"
#include "parameter.hpp"

namespace advest::traced {

enum class Operation : std::uint8_t {
  negative,
  abs,
  sign,
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tanh,
  arctan,
  erf,
  erfc,
  ndtr,
  ndtri,
  expit,
  floor,
  rint,
  add,
  subtract,
  multiply,
  divide,
  power,
  maximum,
  minimum,
  less,
  less_equal,
  equal,
  where,
  stdtrit,
  gammaincinv,
  // No file has the rest. A power is split into these, so that its derivatives share its logarithm.
  log_magnitude,
  power_from_log,
  // The ends of a root-finder's loop: trial(low, high) is the point at which f is wanted next, and
  // root(trial, f) goes round again until it has the root.
  trial,
  root,
  // A quantile's derivatives in its probability p and its shape a, in the order of QuantileTerms.
  // Their operands are a, p and the quantile.
  stdtrit_p,
  stdtrit_a,
  stdtrit_pp,
  stdtrit_pa,
  stdtrit_aa,
  gammaincinv_p,
  gammaincinv_a,
  gammaincinv_pp,
  gammaincinv_pa,
  gammaincinv_aa,
};

constexpr Names<32> names(Operation) {
  return {"negative", "abs",    "sign",    "sqrt",       "exp",     "expm1", "log",
          "log1p",    "sin",    "cos",     "tanh",       "arctan",  "erf",   "erfc",
          "ndtr",     "ndtri",  "expit",   "floor",      "rint",    "add",   "subtract",
          "multiply", "divide", "power",   "maximum",    "minimum", "less",  "less_equal",
          "equal",    "where",  "stdtrit", "gammaincinv"};
}

constexpr std::uint32_t operand_count(Operation operation) {
  if (operation < Operation::add || operation == Operation::log_magnitude) return 1;
  const bool takes_three = operation == Operation::where ||
                           operation == Operation::power_from_log || operation > Operation::root;
  return takes_three ? 3 : 2;
}

// These are long, so they are compiled only for rows: a graph neither folds nor hoists them.
constexpr bool is_quantile(Operation operation) {
  return operation == Operation::stdtrit || operation == Operation::gammaincinv ||
         operation >= Operation::stdtrit_p;
}

namespace operations {

// Halves go to the even neighbour.
template <class N>
ADVEST_INLINE N nearest_whole(N a) {
  const N spaced_by_one = is_single<N> ? 0x1p23 : 0x1p52;
  return select(abs(a) < spaced_by_one, copysign(abs(a) + spaced_by_one - spaced_by_one, a), a);
}

// Near 0, 1 - erfc has no digits left, and Taylor's series takes over.
template <class N>
ADVEST_INLINE N precise_erf(N a) {
  N series = 1.0;
  ADVEST_UNROLL
  for (int n = 6; n > 0; --n) series = 1.0 - (2.0 * n - 1) / (n * (2 * n + 1)) * (a * a) * series;
  return select(abs(a) < 0.125, 2 * std::numbers::inv_sqrtpi * a * series, erf(a));
}

// ln |a|, but 0 at 0, where a power does not move with its exponent.
template <class N>
ADVEST_INLINE N log_magnitude(N a) {
  return log(select(a == 0, 1, abs(a)));
}

// a^b, given log_magnitude(a).
template <class N>
ADVEST_INLINE N power_from_log(N a, N b, N logarithm) {
  const Condition<N> whole = floor(b) == b;
  const N power = exp(b * logarithm);
  if (!anywhere(whole || a <= 0 || b != b)) return power;

  N size = select(b == 0 || abs(a) == 1, 1, power);
  size = select(a == 0, select(b > 0, 0, select(b < 0, infinity, size)), size);
  // So that 2^3 is 8, which a floor or a comparison may rely on.
  size = select(whole && b > 0 && floor(a) == a, nearest_whole(size), size);
  const Condition<N> odd = whole && 2.0 * floor(0.5 * b) != b;
  return select(!whole && a < 0 && a > -infinity, not_a_number,
                select(odd, copysign(size, a), size));
}

}  // namespace operations

// Hands `use` the operation as a function of three numbers, of which it ignores any that it does
// not take. A graph has rewritten negative, subtract and power as other operations, and the
// interpreter itself sees to quantiles and roots.
ADVEST_HOST_OR_DEVICE
template <class N, class Use>
ADVEST_INLINE void with_function(Operation operation, Use use) {
  using namespace operations;
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ADVEST_CASE(name, formula) \
  case Operation::name:            \
    return use([](N a, [[maybe_unused]] N b, [[maybe_unused]] N c) -> N { return formula; })
  switch (operation) {
    ADVEST_CASE(abs, abs(a));
    ADVEST_CASE(sign, select(a > 0, 1, select(a < 0, -1, a)));
    ADVEST_CASE(sqrt, sqrt(a));
    ADVEST_CASE(exp, exp(a));
    ADVEST_CASE(expm1, expm1(a));
    ADVEST_CASE(log, log(a));
    ADVEST_CASE(log1p, log1p(a));
    ADVEST_CASE(sin, sin(a));
    ADVEST_CASE(cos, cos(a));
    ADVEST_CASE(tanh, tanh(a));
    ADVEST_CASE(arctan, atan(a));
    ADVEST_CASE(erf, precise_erf(a));
    ADVEST_CASE(erfc, erfc(a));
    ADVEST_CASE(ndtr, normal_cdf(a));
    ADVEST_CASE(ndtri, full_normal_quantile(a));
    ADVEST_CASE(expit, logistic(a));
    ADVEST_CASE(floor, floor(a));
    ADVEST_CASE(rint, nearest_whole(a));
    ADVEST_CASE(add, a + b);
    ADVEST_CASE(multiply, (a * b));
    ADVEST_CASE(divide, a / b);
    ADVEST_CASE(maximum, max(a, b));
    ADVEST_CASE(minimum, min(a, b));
    ADVEST_CASE(less, select(a < b, 1, 0));
    ADVEST_CASE(less_equal, select(a <= b, 1, 0));
    ADVEST_CASE(equal, select(a == b, 1, 0));
    ADVEST_CASE(where, select(a == 0, c, b));
    ADVEST_CASE(log_magnitude, log_magnitude(a));
    ADVEST_CASE(power_from_log, power_from_log(a, b, c));
    default:
      return;
  }
#undef ADVEST_CASE
}

ADVEST_INLINE double evaluate(Operation operation, double a, double b, double c) {
  double result = not_a_number;
  with_function<Scalar<double>>(operation, [&](auto function) { result = function(a, b, c).raw; });
  return result;
}

}  // namespace advest::traced

// Long sums, in an order that lets a compiler add several terms at once.
#pragma once

#include <array>
#include <cstddef>

#include "portability.hpp"

namespace advest {

// Of `term(i)` for each i below `count`, in the terms' own precision.
template <class Term>
ADVEST_INLINE auto sum_of(std::size_t count, Term term) {
  constexpr std::size_t lanes = 8;
  std::array<decltype(term(count)), lanes> sums{};
  const std::size_t whole = count - count % lanes;
  ADVEST_ROLLED_EVERYWHERE
  for (std::size_t first = 0; first < whole; first += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += term(first + lane);
  }
  auto sum =
      ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  for (std::size_t i = 0; i < count % lanes; ++i) sum += term(whole + i);
  return sum;
}

template <class Real>
ADVEST_CALL Real sum_of_products(const Real* a, const Real* b, std::size_t count) {
  return sum_of(count, [a, b](std::size_t i) { return a[i] * b[i]; });
}

}  // namespace advest

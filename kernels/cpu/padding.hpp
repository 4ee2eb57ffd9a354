// SIMD loops read whole packs, so a column that ends within one repeats its last value.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "../../engine/model/simulator.hpp"

namespace advest::cpu {

// `to` may be `values` itself.
template <class Real>
void copy_padded(const Real* values, std::uint32_t count, Real* to) {
  std::memmove(to, values, count * sizeof(Real));
  std::fill_n(to + count, padded_count(count) - count, values[count - 1]);
}

}  // namespace advest::cpu

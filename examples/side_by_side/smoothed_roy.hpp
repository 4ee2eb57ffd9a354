// Roy's model with a smooth choice, since AGE needs the outcomes' derivatives.
#pragma once

#include "roy_model.hpp"

struct SmoothedRoy : RoyModel<true> {
  // AGE's default steps do not suit a binary outcome. These are each wage's first three powers in
  // each sector, and the ways in which the second period depends on the first.
  ADVEST_HD static auto features(const auto& x) {
    const auto& [w1, d1, w2, d2] = x;
    return std::array{
        d1,      w1,      w1 * w1,     w1 * w1 * w1, d1 * w1, d1 * w1 * w1, d1 * w1 * w1 * w1,
        d2,      w2,      w2 * w2,     w2 * w2 * w2, d2 * w2, d2 * w2 * w2, d2 * w2 * w2 * w2,
        d1 * d2, d1 * w2, d1 * d2 * w2};
  }
};
static_assert(Model<SmoothedRoy>);

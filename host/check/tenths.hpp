// Ten ranges of an outcome, each of which holds a tenth of its ordinary real values.
#pragma once

#include <cstddef>
#include <vector>

#include "host/check/copies.hpp"

namespace advest::check {

// Both ends belong to it.
struct Range {
  double low = 0;
  double high = 0;
};

class Tenths {
 public:
  Tenths(const Copies& copies, std::size_t outcome);

  [[nodiscard]] Range range(std::size_t tenth) const;
  // For each point: 1 if it is ordinary and in that range, NaN if it is unobserved, and else 0.
  [[nodiscard]] std::vector<float> flags(std::size_t tenth) const;

 private:
  Values values_;  // One on a heap is infinite, and so in no range.
  std::vector<double> sorted_;
};

}  // namespace advest::check

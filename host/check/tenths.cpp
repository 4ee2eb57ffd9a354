#include "host/check/tenths.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>

#include "host/check/clones.hpp"

namespace advest::check {
namespace {

// It has no branch, which would be mispredicted.
ADVEST_CLONED void flag_within(Range ends, const Values& values, float* flags) {
  for (const double y : values) {
    const double inside = (y >= ends.low ? 1 : 0.0) - (y > ends.high ? 1 : 0.0);
    *flags++ = static_cast<float>(std::isnan(y) ? y : inside);
  }
}

}  // namespace

Tenths::Tenths(const Copies& copies, std::size_t outcome)
    : values_(copies.outcomes[outcome].values) {
  for (double& y : values_) {
    if (!std::isnan(y) && !copies.outcomes[outcome].is_ordinary(y)) y = infinity;
  }
  for (std::size_t at = 0; at < values_.size(); at += copies.width) {
    if (std::isfinite(values_[at])) sorted_.push_back(values_[at]);
  }
  boost::sort::pdqsort_branchless(sorted_.begin(), sorted_.end());
}

Range Tenths::range(std::size_t tenth) const {
  const std::size_t count = sorted_.size();
  if (count < 10) return {};
  return {sorted_[tenth * count / 10], sorted_[(tenth + 1) * count / 10 - 1]};
}

std::vector<float> Tenths::flags(std::size_t tenth) const {
  std::vector<float> found(values_.size());
  flag_within(range(tenth), values_, found.data());
  return found;
}

}  // namespace advest::check

#include "host/data/given_rows.hpp"

#include <algorithm>
#include <numeric>

#include "engine/math/random.hpp"

namespace advest {

GivenRows GivenRows::in_blocks(RealSample sample, std::uint32_t length) {
  GivenRows rows(std::move(sample));
  rows.block_length_ = length;
  return rows;
}

GivenRows GivenRows::in_groups(RealSample sample, std::span<const std::uint32_t> groups) {
  GivenRows rows(std::move(sample));
  rows.order_.resize(groups.size());
  std::iota(rows.order_.begin(), rows.order_.end(), 0);
  std::ranges::sort(rows.order_, {},
                    [&](std::uint32_t row) { return std::pair(groups[row], row); });
  rows.group_ends_.resize(std::ranges::max(groups) + 2);
  for (const std::uint32_t group : groups) ++rows.group_ends_[group + 1];
  std::partial_sum(rows.group_ends_.begin(), rows.group_ends_.end(), rows.group_ends_.begin());
  return rows;
}

std::pair<std::size_t, std::size_t> GivenRows::run(std::uint64_t seed, std::uint32_t replication,
                                                   std::uint32_t draw) const {
  if (block_length_ == 0 && order_.empty()) return {0, sample_.rows};
  const auto words = random_words({seed, replication, Role::real}, 0, 0, draw, ScalarMultiply{});
  const std::uint64_t bits = std::uint64_t{words[0]} << 32 | words[1];
  if (order_.empty()) return {bits % sample_.rows, block_length_};
  const std::size_t group = bits % (group_ends_.size() - 1);
  return {group_ends_[group], group_ends_[group + 1] - group_ends_[group]};
}

}  // namespace advest

#include "host/data/given_rows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/math/random.hpp"
#include "host/base/bad_input.hpp"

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

RealSample read_covariates(const std::filesystem::path& path,
                           std::span<const std::string_view> own_names,
                           std::span<const std::string> headings, Data* in_memory) {
  const std::vector<std::string> own(own_names.begin(), own_names.end());
  if (!headings.empty() && headings.size() != own.size()) {
    throw BadInput("the model has {} covariates ({}), but {} columns are named", own.size(),
                   fmt::join(own, ", "), headings.size());
  }
  if (headings.empty()) headings = own;
  const std::unique_ptr<Data> file = in_memory == nullptr ? open_data(path, headings) : nullptr;
  Data& data = in_memory == nullptr ? *file : *in_memory;
  return data.read({data.find_all(headings)}).sample;
}

}  // namespace advest

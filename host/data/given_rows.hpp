// Columns of a replication's real sample that come from data: a truth's covariates, or a resample.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "host/types/table.hpp"

namespace advest {

class GivenRows {
 public:
  // The rows in order, from the first again if a sample is longer.
  explicit GivenRows(RealSample sample) : sample_(std::move(sample)) {}

  // Runs of `length` rows from random starts, which wrap round the end. The last is cut to fit.
  static GivenRows in_blocks(RealSample sample, std::uint32_t length);
  // Random whole groups, where `groups` numbers each row's. The last is cut to fit.
  static GivenRows in_groups(RealSample sample, std::span<const std::uint32_t> groups);

  [[nodiscard]] const RealSample& sample() const { return sample_; }

  // Fills the last columns of one real sample of n rows, and its weights if it has any.
  template <class Real>
  void fill(std::uint64_t seed, std::uint32_t replication, std::size_t n, std::span<Real> x,
            std::span<Real> weights = {}) const {
    const std::size_t columns = sample_.columns();
    const std::span<Real> last = x.last(columns * n);
    std::size_t next = 0;
    for (std::uint32_t draw = 0; next < n; ++draw) {
      const auto [first, count] = run(seed, replication, draw);
      for (std::size_t i = first; i < first + count && next < n; ++i, ++next) {
        const std::size_t row = order_.empty() ? i % sample_.rows : order_[i];
        for (std::size_t c = 0; c < columns; ++c)
          last[c * n + next] = static_cast<Real>(sample_.column(c)[row]);
        if (!weights.empty()) weights[next] = static_cast<Real>(sample_.weights[row]);
      }
    }
  }

 private:
  // The first position and the length of a replication's next run of rows.
  [[nodiscard]] std::pair<std::size_t, std::size_t> run(std::uint64_t seed,
                                                        std::uint32_t replication,
                                                        std::uint32_t draw) const;

  RealSample sample_;
  std::uint32_t block_length_ = 0;
  std::vector<std::uint32_t> order_;  // The rows, group by group.
  std::vector<std::size_t> group_ends_;
};

}  // namespace advest

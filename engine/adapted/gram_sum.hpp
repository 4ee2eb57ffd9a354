// The sum over many points of the products of k variables. Points are gathered into a tile, whose
// products are taken in single precision and added up in double.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sweeper.hpp"

namespace advest::adapted {

class GramSum {
  // Only the lower triangle is summed.
  [[nodiscard]] ADVEST_HD auto whole() const {
    return matrix_of(totals_.rows(), totals_.rows(), [this](std::size_t i, std::size_t j) {
      return i < j ? totals_(j, i) : totals_(i, j);
    });
  }

 public:
  ADVEST_HD GramSum(const Machine& machine, Arena& arena, std::size_t capacity)
      : machine_(machine),
        tile_(reserve_rows<float>(arena, capacity)),
        products_(arena.take<float>(capacity * capacity).data()),
        totals_(reserve_square(arena, capacity)) {}

  ADVEST_HD void begin(std::uint32_t k) {
    totals_.reshape(k, k).clear();
    for (std::size_t i = 0; i < totals_.size() && k <= small; ++i) products_[i] = 0;
    filled_ = 0;
  }

  // Where the next `count` points are to be written. Outside a series, they are whole groups.
  ADVEST_HD Columns<float> room(std::uint32_t count) {
    if (filled_ + count > tile_size) flush();
    filled_ += count;
    return {tile_.first + filled_ - count, tile_stride};
  }

  // Turns the sum into a mean.
  ADVEST_CALL void end(double count) {
    flush();
    totals_ = 1 / count * whole();
  }

  [[nodiscard]] ADVEST_HD const Dense& mean() const { return totals_; }

  // In the place of `end`, for a sum that is one of several.
  ADVEST_CALL void flush() {
    const auto k = static_cast<std::uint32_t>(totals_.rows());
    if (filled_ == 0 || k == 0) return;
    machine_.stages.multiply({0, k, 0, k}, tile_.first, filled_, products_);
    if (k <= small) {
      machine_.stages.add_sums(products_, totals_.size(), &totals_[0]);
    } else {
      for (std::size_t j = 0; j < k; ++j)
        machine_.stages.add_sums(products_ + j * k, j + 1, &totals_(j, 0));
    }
    filled_ = 0;
  }

  ADVEST_HD void add_to(Dense& sum) const { sum = sum + whole(); }

 private:
  static constexpr std::uint32_t small = 32;  // So few whole rows are added sooner than halves.

  const Machine& machine_;
  Columns<float> tile_;
  float* products_;
  Dense totals_;
  std::uint32_t filled_ = 0;
};

}  // namespace advest::adapted

// Some of a large sample's rows, which stand in for it during a search.
#pragma once

#include <cmath>
#include <cstdint>

#include "packs.hpp"

namespace advest::adapted {

class Thinned {
 public:
  // It leaves a sample alone that has no more than `least` rows.
  ADVEST_HD Thinned(const Plan& plan, std::uint32_t count, std::uint32_t least, Arena& arena)
      : plan_(plan),
        count_(count),
        least_(least),
        width_(plan.d() + plan.q()),
        columns_(take_rows<double>(arena, plan.setup.n > least ? width_ : 0, count)) {}

  // Evenly spread by mass but never periodic, and with each covariate's extremes, which keeps a
  // rare dummy. A series keeps its first periods.
  ADVEST_CALL RealRows of(const RealRows& rows) {
    if (rows.n <= least_) return rows;
    if (plan_.series) return {{rows.columns, count_}};
    std::uint32_t row = 0;
    double passed = 0;
    for (std::uint32_t place = 0; place < count_; ++place) {
      const double turns = 0.618034 * place;
      const double target = (place + turns - std::floor(turns)) * rows.n / count_;
      if (rows.masses == nullptr) row = static_cast<std::uint32_t>(target);
      while (rows.masses != nullptr && row + 1 < rows.n && passed + rows.masses[row] <= target)
        passed += rows.masses[row++];
      take(rows, place, row);
    }
    for (std::uint32_t c = plan_.d(); c < width_; ++c) {
      keep_extreme(rows, c, -1);
      keep_extreme(rows, c, 1);
    }
    RealRows found{{columns_, count_}};
    found.sketch = rows.sketch;
    return found;
  }

  // Whether its rows would hold only a few of some covariate's unusual values.
  [[nodiscard]] ADVEST_CALL bool would_miss(const RealRows& rows) const {
    bool misses = false;
    for (std::uint32_t c = plan_.d(); c < width_; ++c) {
      const double* const values = rows.columns[c];
      const double middle = values[rows.n / 2];
      const double usual = middle == values[0] || middle == values[rows.n - 1] ? middle : values[0];
      double unusual = 0;
      for (std::uint32_t row = 0; row < rows.n; ++row) unusual += values[row] != usual ? 1 : 0;
      misses |= unusual * count_ < 8.0 * rows.n;
    }
    return misses;
  }

 private:
  ADVEST_HD void take(const RealRows& rows, std::uint32_t place, std::uint32_t row) {
    for (std::uint32_t c = 0; c < width_; ++c) columns_[c][place] = rows.columns[c][row];
  }

  ADVEST_CALL void keep_extreme(const RealRows& rows, std::uint32_t c, double side) {
    const double* const values = rows.columns[c];
    std::uint32_t found = 0;
    double most = side * values[0];
    for (std::uint32_t row = 0; row < rows.n; ++row) {
      if (side * values[row] > most) most = side * values[found = row];
    }
    bool kept = false;
    for (std::uint32_t place = 0; place < count_; ++place)
      kept |= columns_[c][place] == values[found];
    if (!kept) take(rows, (2 * c + (side > 0 ? 1 : 0)) * count_ / (2 * width_), found);
  }

  const Plan& plan_;
  std::uint32_t count_;
  std::uint32_t least_;
  std::uint32_t width_;
  Columns<double> columns_;
};

}  // namespace advest::adapted

// The product of two quadratic features is a monomial of degree up to 4, and most monomials are
// three such products. With many columns, a Gram matrix needs only a staircase of its entries.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../engine/pass/products.hpp"
#include "../catalog.hpp"

namespace advest::cpu {

// The features are 1, each column, each square, and then each pair (b, c) with b < c, in order of
// c.
class Quartics {
 public:
  // A variance pass has other rows, and with few columns the steps would save nothing.
  static bool serves(const Shape& shape, Sweep sweep) {
    return shape.form == Form::features && shape.plan.kind == Features::quadratic &&
           shape.plan.columns() >= 6 && sweep.pass != Pass::variance;
  }

  Quartics(const Shape& shape, const RowProduct& gram)
      : columns_(shape.plan.columns()), gram_(gram) {
    for (std::uint32_t j = 0; j < gram.right_count; ++j) heights_.at(j) = j + 1;
    for_each_pair([&](std::uint32_t b, std::uint32_t c) { heights_[feature(b, c)] = pairs(b); });
  }

  // For each column of the Gram matrix, how many of its leading entries must be summed.
  [[nodiscard]] const std::uint32_t* heights() const { return heights_.data(); }

  // Copies those to the rest of the upper triangle.
  void complete(double* products) const {
    for_each_pair([&](std::uint32_t c, std::uint32_t e) {
      for_each_pair([&](std::uint32_t a, std::uint32_t b) {
        if (b < c || feature(a, b) > feature(c, e)) return;
        // This sorts them, since a < b and c < e.
        std::array all{std::min(a, c), std::max(a, c), std::min(b, e), std::max(b, e)};
        if (all[1] > all[2]) std::swap(all[1], all[2]);
        if (all[1] == all[2]) all = {all[1], all[2], all[0], all[3]};
        const std::uint32_t first = feature(all[0], all[1]);
        const std::uint32_t second = feature(all[2], all[3]);
        products[gram_.at(feature(a, b), feature(c, e))] =
            products[gram_.at(std::min(first, second), std::max(first, second))];
      });
    });
  }

 private:
  // The first of those whose larger column is c.
  [[nodiscard]] std::uint32_t pairs(std::uint32_t c) const {
    return 1 + 2 * columns_ + c * (c - 1) / 2;
  }
  [[nodiscard]] std::uint32_t feature(std::uint32_t b, std::uint32_t c) const {
    return b == c ? 1 + columns_ + c : pairs(c) + b;
  }

  template <class Visit>
  void for_each_pair(const Visit& visit) const {
    for (std::uint32_t c = 1; c < columns_; ++c) {
      for (std::uint32_t b = 0; b < c; ++b) visit(b, c);
    }
  }

  std::uint32_t columns_;
  RowProduct gram_;
  std::array<std::uint32_t, feature_count_max + parameter_count_max> heights_{};
};

}  // namespace advest::cpu

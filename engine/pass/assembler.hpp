// Where the entries of a tile's products go among a pass's sums.
#pragma once

#include <cstddef>
#include <cstdint>

#include "products.hpp"

namespace advest {

// Turns a sweep's products into its sums, for the parameters that are not held.
class Assembler {
 public:
  ADVEST_HD Assembler(const Shape& shape, const FitView& fit)
      : shape_(shape), table_(fit.table), free_(fit.free), at_{shape.k, fit.free_count} {}

  // `sums` begin at zero.
  ADVEST_OUTLINE void assemble(Sweep sweep, const double* values, double* sums) const {
    const Products products(shape_, sweep);
    if (sweep.pass == Pass::training) {
      for (std::size_t i = products.size(); i-- > 0;) sums[i] = values[i];
    } else if (sweep.pass == Pass::steering) {
      copy_steering(products, values, sums);
    } else if (sweep.pass == Pass::variance) {
      copy_products_of_terms(products.gram, values, sums);
    } else {
      copy_gradient(products, values, sums);
      if (sweep.order(shape_.form) == 2) copy_theta_derivatives(products, values, sums);
    }
    if (shape_.form != Form::scores) return;
    // Local GAN has no constant feature, so its coefficient is held at 0.
    sums[at_.equation(0)] = 0;
    for (std::size_t i = 1; i < at_.k + at_.p; ++i)
      sums[at_.entry(0, i)] = sums[at_.entry(i, 0)] = 0;
  }

 private:
  // The place of an unknown among the rows of phi and S.
  [[nodiscard]] ADVEST_HD std::size_t row(std::size_t unknown) const {
    return unknown < at_.k ? unknown : at_.k + free_[unknown - at_.k];
  }

  ADVEST_HD void copy_steering(const Products& products, const double* values, double* sums) const {
    const SteeringLayout at{at_.p};
    sums[at.scaling] = values[products.weighted.at(0, 0)];
    sums[at.overlap] = values[products.weighted.at(1, 0)];
    for (std::uint32_t c = 0; c < products.series_size(); ++c) {
      const RowProduct product = products.in_series(c);
      for (std::size_t l = 0; l < at.p; ++l) {
        sums[at.h(l)] -= values[product.at(free_[l], shape_.p)];
        for (std::size_t j = 0; j <= l; ++j) {
          sums[at.metric(l, j)] = sums[at.metric(j, l)] += values[product.at(free_[j], free_[l])];
        }
      }
    }
  }

  ADVEST_HD void copy_products_of_terms(const RowProduct& gram, const double* values,
                                        double* sums) const {
    for (std::size_t j = 0; j < at_.k + at_.p; ++j) {
      sums[at_.equation(j)] = values[gram.at(row(j), shape_.k + shape_.p)];
      for (std::size_t i = 0; i <= j; ++i) sums[at_.entry(i, j)] = values[gram.at(row(i), row(j))];
    }
  }

  ADVEST_HD void copy_gradient(const Products& products, const double* values, double* sums) const {
    for (std::size_t j = 0; j < at_.k; ++j) {
      sums[at_.equation(j)] = values[products.weighted.at(j, 0)];
      for (std::size_t i = 0; i <= j; ++i) sums[at_.entry(i, j)] = values[products.gram.at(i, j)];
    }
    for (std::size_t j = at_.k; j < at_.k + at_.p; ++j) {
      sums[at_.equation(j)] = -values[products.weighted.at(row(j), 1)];
    }
  }

  ADVEST_HD void copy_theta_derivatives(const Products& products, const double* values,
                                        double* sums) const {
    const std::size_t k = at_.k;
    for (std::size_t l = 0; l < at_.p; ++l) {
      const std::size_t column = free_[l];
      for (std::size_t j = 0; j <= l; ++j) {
        double& entry = sums[at_.entry(k + j, k + l)];
        entry = -values[products.weighted.at(row(k + j), 2 + column)] -
                values[products.curvature.at(triangle(column) + free_[j], 0)];
        for (std::uint32_t c = 0; c < products.series_size(); ++c) {
          entry -= values[products.in_series(c).at(shape_.involved + free_[j], shape_.p + column)];
        }
        if (k == 1) sums[at_.metric(j, l)] = values[products.gram.at(row(k + j), row(k + l))];
      }
      if (k == 1) continue;
      for (std::size_t i = 0; i < k; ++i) {
        sums[at_.entry(i, k + l)] = values[products.gram.at(i, k + column)];
        sums[at_.entry(k + l, i)] = -values[products.weighted.at(i, 2 + column)];
      }
      for (std::uint32_t c = 0; c < products.series_size(); ++c) {
        const RowProduct through = products.in_series(c);
        for (std::size_t place = 0; place < shape_.involved; ++place) {
          const std::size_t i =
              shape_.plan.tabled()
                  ? table_.involvements[std::size_t{c} * shape_.involved + place].feature
                  : 1 + place;
          if (i == 0) break;
          sums[at_.entry(i, k + l)] += values[through.at(place, column)];
          sums[at_.entry(k + l, i)] -= values[through.at(place, shape_.p + column)];
        }
      }
    }
  }

  const Shape& shape_;
  FeatureTable table_;
  const std::uint8_t* free_;
  Layout at_;
};

}  // namespace advest

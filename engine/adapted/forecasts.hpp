// Fits a series' filter by least squares: each outcome on the levels, and then the size of its
// residual on its sizes. A poor filter would cost precision, but could bias nothing.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "gram_sum.hpp"

namespace advest::adapted {

class Forecasts {
 public:
  ADVEST_HD Forecasts(Sweeper& sweeper, Arena& arena)
      : sweeper_(sweeper),
        history_(sweeper.list.history),
        gram_(sweeper.machine, arena, 1 + history_.count() + history_.d),
        factor_(dense(arena, 1 + history_.count(), 1 + history_.count())),
        weights_(dense(arena, factor_.rows(), 1)),
        scratch_(column(arena, factor_.rows())) {}

  // To the paths of the sweeper's one variant, or to the real one.
  ADVEST_HD void fit(Purpose design) {
    const std::uint32_t levels = history_.level_count();
    for (std::uint32_t c = 0; c < history_.d; ++c) {
      for (std::uint32_t i = 0; i <= levels; ++i) history_.forecast(c)[i] = 0;
      for (std::uint32_t i = 0; i <= Summaries::size_count; ++i) history_.scale(c)[i] = 1;
      history_.units[c] = 1;
    }
    sum_products(design, 0, levels, [](float residual) { return residual; });
    for (std::uint32_t i = 0; i < levels; ++i) history_.summaries[i] = standard(1 + i);
    for (std::uint32_t c = 0; c < history_.d; ++c) {
      const double left = regress(1 + levels + c, 1, levels, 0, history_.forecast(c));
      history_.units[c] = 1.25 / std::sqrt(std::fmax(left, 1e-8));
    }

    const std::uint32_t sizes = history_.count() - levels;
    sum_products(design, levels, sizes, [](float residual) { return std::abs(residual); });
    for (std::uint32_t i = 0; i < sizes; ++i) history_.summaries[levels + i] = log_standard(1 + i);
    for (std::uint32_t c = 0; c < history_.d; ++c) fit_scale(c, 1 + sizes + c);
  }

 private:
  // Of 1, `count` summaries from `first`, and each outcome's `target(residual)`.
  template <class Target>
  ADVEST_HD void sum_products(Purpose design, std::uint32_t first, std::uint32_t count,
                              Target target) {
    // Heavy tails would leave the weights to a few periods.
    const auto limited = [](float value) { return value < -12 ? -12 : value > 12 ? 12 : value; };
    double count_so_far = 0;
    const auto add = [&](std::uint32_t points) {
      const Columns<const float> past = sweeper_.paths.past();
      const Columns<float> to = gram_.room(points);
      count_so_far += points;
      for (std::uint32_t at = 0; at < points; ++at) to[0][at] = 1;
      for (std::uint32_t i = 0; i < count; ++i) {
        for (std::uint32_t at = 0; at < points; ++at) to[1 + i][at] = limited(past[first + i][at]);
      }
      for (std::uint32_t c = 0; c < history_.d; ++c) {
        for (std::uint32_t at = 0; at < points; ++at)
          to[1 + count + c][at] = limited(target(past[history_.count() + c][at]));
      }
    };
    gram_.begin(1 + count + history_.d);
    sweeper_.for_each_group([&](std::uint32_t) {
      if (sweeper_.filters_by_data)
        return sweeper_.for_each_real_block([&](std::uint32_t, std::uint32_t rows) {
          if (rows >= group_rows || count_so_far == 0)
            add(clamped(rows - rows % group_rows, group_rows, tile_size));
        });
      sweeper_.for_each_block(design, [&](std::uint32_t, std::uint32_t, std::uint32_t copies) {
        add(copies * group_rows);
      });
    });
    gram_.end(count_so_far);
  }

  [[nodiscard]] ADVEST_HD Standard standard(std::size_t i) const {
    const Dense& gram = gram_.mean();
    return {gram(0, i), 1 / std::sqrt(std::fmax(gram(i, i) - gram(0, i) * gram(0, i), 1e-6))};
  }

  // Of the log of a positive variable, as if that were normal.
  [[nodiscard]] ADVEST_HD Standard log_standard(std::size_t i) const {
    const double mean = gram_.mean()(0, i) + 1e-3;
    const double variance = std::log1p(std::pow(mean * standard(i).unit, -2));
    return {std::log(mean) - variance / 2, 1 / std::sqrt(variance)};
  }

  // On 1 and the `count` variables from `first`, less those whose bits are in `dropped`. It returns
  // the residual variance.
  ADVEST_HD double regress(std::size_t target, std::size_t first, std::size_t count,
                           std::uint32_t dropped, double* to) {
    const Dense& gram = gram_.mean();
    const auto product = [&](std::size_t i, std::size_t variable) {
      if (i == 0) return gram(0, variable);
      return i <= 32 && (dropped >> (i - 1) & 1) != 0 ? 0 : gram(first + i - 1, variable);
    };
    factor_.reshape(1 + count, 1 + count) = matrix_of(0, 0, [&](std::size_t i, std::size_t j) {
      return j == 0                           ? product(i, 0)
             : product(j, first + j - 1) == 0 ? 0
                                              : product(i, first + j - 1);
    });
    weights_.reshape(1 + count, 1) =
        matrix_of(0, 0, [&](std::size_t i, std::size_t) { return product(i, target); });
    cholesky(factor_, 1e-5, scratch_.reshape(1 + count));
    decorrelate(factor_, weights_);
    const double left = gram(target, target) - squared_norm(weights_);
    back_substitute(factor_, weights_);
    for (std::size_t i = 0; i <= count; ++i) to[i] = weights_[i];
    return left;
  }

  // No weight is negative, so the scale is always positive.
  ADVEST_HD void fit_scale(std::uint32_t c, std::size_t target) {
    double* const weights = history_.scale(c);
    std::uint32_t dropped = 0;
    for (std::uint32_t round = 0; round <= Summaries::size_count; ++round) {
      regress(target, 1 + c * Summaries::size_count, Summaries::size_count, dropped, weights);
      std::uint32_t least = 1;
      for (std::uint32_t i = 2; i <= Summaries::size_count; ++i)
        least = weights[i] < weights[least] ? i : least;
      if (!(weights[least] < 0)) break;
      dropped |= 1U << (least - 1);
    }
    weights[0] = std::fmax(weights[0], 0.05 * gram_.mean()(0, target) + 1e-6);
  }

  Sweeper& sweeper_;
  const History& history_;
  GramSum gram_;
  Dense factor_;
  Dense weights_;
  Column scratch_;
};

}  // namespace advest::adapted

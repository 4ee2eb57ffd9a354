// Tests the part of the gap that the scores do not span. Each row's product with itself is left
// out, since with many features those alone would make a chi-squared test reject too often. A
// series has no independent rows, so its gap is judged by the model's long-run covariance.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "scores.hpp"

namespace advest::adapted {

// As a standard normal deviate, by Wilson and Hilferty's cube root. A misfit with no test is 0.
ADVEST_CALL inline double normal_deviate(const Misfit& misfit) {
  if (misfit.degrees_of_freedom == 0) return 0;
  const double variance = 2.0 / (9 * misfit.degrees_of_freedom);
  return (std::cbrt(misfit.statistic / misfit.degrees_of_freedom) - 1 + variance) /
         std::sqrt(variance);
}

class TestOfFit {
 public:
  ADVEST_HD TestOfFit(const Adaptation& adaptation, Arena& arena)
      : adaptation_(adaptation),
        sweeper_(adaptation.sweeper),
        rest_(reserve_square(arena, sweeper_.list.capacity)),
        whitened_(reserve_square(arena, sweeper_.list.capacity)),
        spanned_(dense(arena, adaptation.plan().p(), sweeper_.list.capacity)),
        gap_(column(arena, sweeper_.list.capacity)),
        scratch_(column(arena, sweeper_.list.capacity)),
        mix_{arena.take<float>(gap_.size() * gap_.size()).data()},
        rows_(reserve_rows<float>(arena, sweeper_.plan.threads, gap_.size() * tile_stride)),
        lengths_(arena.take<float>(padded_count(sweeper_.plan.setup.n)).data()) {}

  ADVEST_HD void begin(const Scores& scores) {
    const std::size_t k = scores.span.rows();
    whiten_beyond(scores.span, rest_.reshape(k, k) = 1.0 / sweeper_.n() * identity(k));
    mix_.set(rest_);
  }

  // For each block of real rows, as they are compared with the solving draws.
  ADVEST_CALL void add(std::uint32_t thread, std::uint32_t first, std::uint32_t count,
                       Columns<const float> gaps) {
    const Columns<float> rows{rows_[thread], tile_stride};
    sweeper_.machine.stages.combine(mix_, gaps, padded_count(count), rows);
    for (std::size_t at = 0; at < count; at += group_rows) {
      std::array<float, group_rows> squares{};
      for (std::size_t i = 0; i < mix_.rows; ++i) {
        ADVEST_ROLLED_EVERYWHERE
        for (std::size_t lane = 0; lane < group_rows; ++lane)
          squares[lane] += rows[i][at + lane] * rows[i][at + lane];
      }
      copy_group(squares.data(), lengths_ + first + at);
    }
  }

  ADVEST_CALL Misfit end(const Scores& scores) {
    const Moments& moments = adaptation_.moments;
    const double n = sweeper_.n();
    gap_.reshape(rest_.rows()) = n * (rest_ * moments.gap());
    whiten_moment(scores.span, moments.covariance());
    const Expected expected =
        sweeper_.plan.series ? temper() : Expected{trace(whitened_), squared_norm(whitened_)};
    if (!(expected.mean > 0.1 && expected.squares > 0)) return {};

    double products = squared_norm(gap_);
    double squares = expected.squares;
    if (sweeper_.plan.series) {
      products -= expected.mean;
    } else {
      // The rows' own figure serves, since the model's is too large where a few decide a feature.
      products -= trace(whiten_moment(scores.span, moments.gaps()));
      const double fourth = sum_of(
          sweeper_.n(), [&](std::size_t row) { return 1.0 * lengths_[row] * lengths_[row]; });
      squares = std::fmax(squared_norm(whitened_) - fourth, 0.2 * squares);
    }
    // Without covariates the rows share their draws, whose noise is then in every product.
    const double noise = sweeper_.list.q > 0 ? 0 : sweeper_.noise(Purpose::solving);
    products = (products - noise * expected.mean) / (1 + noise);
    const double freedom =
        std::fmax(1, std::round(expected.mean * expected.mean / expected.squares));
    return {std::fmax(0, freedom + products * std::sqrt(freedom / squares)),
            static_cast<std::uint32_t>(freedom)};
  }

 private:
  // Of the gap's squared length: its mean, and half its variance.
  struct Expected {
    double mean;
    double squares;
  };

  // A slow direction's long-run variance would drown the others, so it is scaled down to 10 at
  // most. The figures allow for the noise in that variance.
  ADVEST_CALL Expected temper() {
    constexpr double most = 10;
    const std::size_t k = gap_.size();
    Dense& factor = rest_;
    factor = identity(k) + 1 / most * whitened_;
    cholesky(factor, 0, scratch_.reshape(k));
    decorrelate(factor, gap_);
    decorrelate(factor, whitened_);
    transpose(whitened_);
    decorrelate(factor, whitened_);
    const double batches = adaptation_.moments.long_run().degrees_of_freedom();
    const double mean = trace(whitened_);
    return {mean + mean * mean / (most * batches),
            (squared_norm(whitened_) - mean * mean / batches) / (1 + 1 / batches)};
  }

  // Whitens each column, and takes out its part in the span.
  ADVEST_HD void whiten_beyond(const Dense& span, Dense& columns) {
    adaptation_.whiten(columns);
    spanned_.reshape(span.columns(), span.rows()).clear();
    add_product(spanned_, transposed(span), columns);
    add_product(columns, -span, spanned_);
  }

  ADVEST_CALL const Dense& whiten_moment(const Dense& span, const Dense& moment) {
    whiten_beyond(span, whitened_.reshape(span.rows(), span.rows()) = 1.0 / sweeper_.n() * moment);
    transpose(whitened_);
    whiten_beyond(span, whitened_);
    return whitened_;
  }

  const Adaptation& adaptation_;
  const Sweeper& sweeper_;
  Dense rest_;  // It turns a row's gaps into that row's share of what is tested.
  Dense whitened_;
  Dense spanned_;
  Column gap_;
  Column scratch_;
  Mix mix_;              // `rest_`, in single precision.
  Columns<float> rows_;  // A block of those shares for each thread.
  float* lengths_;       // Each share's squared length.
};

}  // namespace advest::adapted

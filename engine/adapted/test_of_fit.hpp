// Tests the part of the gap that the scores do not span. Each row's product with itself is left
// out, since with many features those alone would make a chi-squared test reject too often.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "scores.hpp"

namespace advest::adapted {

// As a standard normal deviate, by Wilson and Hilferty's cube root. A misfit with no test is 0.
ADVEST_HD inline double normal_deviate(const Misfit& misfit) {
  if (misfit.degrees_of_freedom == 0) return 0;
  const double variance = 2.0 / (9 * misfit.degrees_of_freedom);
  return (std::cbrt(misfit.statistic / misfit.degrees_of_freedom) - 1 + variance) /
         std::sqrt(variance);
}

class TestOfFit {
 public:
  ADVEST_HD TestOfFit(const Adaptation& adaptation, Arena& arena)
      : adaptation_(adaptation),
        whitened_(dense(arena, adaptation.sweeper.list.capacity, adaptation.sweeper.list.capacity)),
        spanned_(dense(arena, whitened_.rows(), adaptation.plan().p())),
        gap_(column(arena, whitened_.rows())) {}

  // After the data have been compared with the solving draws.
  ADVEST_HD Misfit run(const Scores& scores) {
    const Sweeper& sweeper = adaptation_.sweeper;
    const Dense& span = scores.span;
    adaptation_.whiten(gap_.reshape(span.rows()) = adaptation_.moments.gap());
    double statistic = squared_norm(gap_) - squared_norm(transposed(span) * gap_);
    statistic -= trace_beyond(span, adaptation_.moments.gaps());

    const double mean = trace_beyond(span, adaptation_.moments.spread());
    const double squares = squared_norm(whitened_) - 2 * squared_norm(spanned_) +
                           squared_norm(transposed(span) * spanned_);
    if (!(mean > 0.1 && squares > 0)) return {};
    // Without covariates the rows share their draws, whose noise is then in every product.
    const double noise = sweeper.plan.noise(sweeper.n(), sweeper.copies(Purpose::solving));
    if (sweeper.list.q == 0) statistic -= noise * mean;
    const double freedom = std::fmax(1, std::round(mean * mean / squares));
    // Fitting p parameters shrinks the rows' gaps, as it does a regression's residuals.
    const double shrinkage = 1 - (sweeper.plan.p() + 1.0) / (sweeper.n() + 1.0);
    const double scaled = statistic / ((1 + noise) * shrinkage) * std::sqrt(freedom / squares);
    return {std::fmax(0, freedom + scaled), static_cast<std::uint32_t>(freedom)};
  }

 private:
  // Whitens a second moment, and gives its trace outside the span.
  ADVEST_HD double trace_beyond(const Dense& span, const Dense& moment) {
    const std::size_t k = span.rows();
    adaptation_.whiten(whitened_.reshape(k, k) = 1.0 / adaptation_.sweeper.n() * moment);
    transpose(whitened_);
    adaptation_.whiten(whitened_);
    spanned_.reshape(k, span.columns()) = whitened_ * span;
    return trace(whitened_) - trace(transposed(span) * spanned_);
  }

  const Adaptation& adaptation_;
  Dense whitened_;
  Dense spanned_;
  Column gap_;
};

}  // namespace advest::adapted

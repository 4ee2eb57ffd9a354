// Standard errors and 95% intervals in eta, which hold for a wrong model too.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "influences.hpp"
#include "test_of_fit.hpp"

namespace advest::adapted {

// Student's 97.5% quantile, by Fisher's series. It is within 0.3% from two degrees of freedom.
ADVEST_CALL inline double student_quantile(double freedom) {
  const double x = 1 / std::fmax(freedom, 1);
  return 1.959964 +
         x * (2.372272 +
              x * (2.822499 + x * (2.555850 + x * (1.589534 + x * (0.732898 + x * 0.673)))));
}

class Errors {
 public:
  Dense covariance;
  Dense intervals;  // A row for each parameter.

  ADVEST_HD Errors(Adaptation& adaptation, const Scores& scores, Influences& influences,
                   Arena& arena)
      : covariance(dense(arena, adaptation.plan().p(), adaptation.plan().p())),
        intervals(dense(arena, covariance.rows(), 2)),
        adaptation_(adaptation),
        scores_(scores),
        influences_(influences),
        p_(adaptation.plan().p()),
        excess_(dense(arena, p_, p_)),
        bread_(dense(arena, p_, p_)),
        model_(dense(arena, p_, p_)),
        scratch_(dense(arena, p_, p_)),
        inverse_(dense(arena, p_, p_)),
        spectrum_(arena, p_),
        fourth_(column(arena, p_)),
        point_(column(arena, p_)),
        move_(column(arena, p_)),
        sum_(column(arena, p_)),
        bend_(column(arena, p_)) {}

  ADVEST_HD void clear_excess() {
    weight_ = 0;
    excess_.clear();
  }

  // Under a wrong model the estimate moves the scores as well as their gap. That adds to the gap's
  // slopes in proportion to the misfit, so it is measured only where there is a hint of one.
  ADVEST_CALL void find_excess(const Column& eta, const Recipe& recipe, const Misfit& misfit) {
    // It would double a black box's calls, so that needs a stronger hint.
    const double margin = adaptation_.plan().black_box ? 0.5 : 0;
    const double by_test = (normal_deviate(misfit) - 0.84 - margin) / 0.8;  // From p = 0.2 to 0.05.
    weight_ = std::fmax(by_test, 0);
    // The model gives the scores unit variance, so a much larger one in the data is a hint too.
    // It often arises by chance, which a black box cannot afford, and always does in a series.
    const RealRows& real = adaptation_.sweeper.real();
    double by_scores = 0;
    if (!adaptation_.plan().whole()) {
      spectrum_.find(1 / real.design_effect * influences_.products());
      for (std::size_t j = 0; j < p_; ++j)
        by_scores = std::fmax(by_scores, (spectrum_.value(j) - 1.5) / 0.5);
    }
    weight_ = std::fmin(std::fmax(weight_, by_scores), 1);
    // The test of a large sample sees a misfit that is too small to move the errors.
    const double by_row =
        real.design_effect * (misfit.statistic - misfit.degrees_of_freedom) / real.n;
    const double share = std::fmin(weight_, std::fmax(by_scores, (by_row - 0.005) / 0.01));
    for (std::size_t j = 0; j < p_ && share > 0 && is_adapted(); ++j) {
      double length = 2;
      while (length > 0.2 && !find_secant(eta, recipe, j, length)) length /= 2;
      if (length < 0.2) continue;
      // Noise, or a bend on one side, shows as much in the two sides' mean as in their difference.
      sum_ = sum_ - column_of(identity(p_), j);
      const double size = squared_norm(sum_);
      if (size > 0) set_column(excess_, j, share * size / (size + squared_norm(bend_)) * sum_);
    }
    // In eta, it carries over to a larger sample of the same rows.
    scratch_ = adaptation_.probes * scores_.inverse;
    model_ = scratch_ * excess_;
    if (!invert(scratch_, inverse_)) inverse_.clear();
    excess_ = model_ * inverse_;
  }

  // Each variance is the larger of two. The sandwich is too small when a few rows decide a
  // parameter, and the model's own when the model is wrong.
  ADVEST_CALL void find(const Column& eta, const Recipe& recipe) {
    const Sweeper& sweeper = adaptation_.sweeper;
    const double noise = sweeper.noise(Purpose::solving);
    scratch_ = influences_.slopes;
    invert(scratch_, inverse_);
    bread_ = adaptation_.probes * inverse_;
    scratch_ = bread_ * influences_.model;
    model_ = scratch_ * transposed(bread_);

    scratch_ = identity(p_) + excess_;
    if (invert(scratch_, inverse_)) bread_ = scratch_ = inverse_ * bread_;
    sum_influences();
    // A series' few stretches make a noisy sandwich, which counts only if the model is in doubt.
    if (sweeper.plan.series) {
      covariance = weight_ * covariance + (1 - weight_) * model_;
      fourth_ = weight_ * weight_ * fourth_;
    }
    // Rows with covariates have draws of their own, whose noise is in their gaps already.
    if (sweeper.list.q == 0) covariance = covariance + noise * model_;
    model_ = (1 + noise) * model_;
    fourth_ = 1 / ((1 + noise) * (1 + noise)) * fourth_;

    const bool clustered = sweeper.real().clusters != nullptr;
    const auto units = static_cast<double>(influences_.count);
    for (std::size_t j = 0; j < p_; ++j)
      find_interval(eta, recipe, j, clustered ? units - 1 : units - static_cast<double>(p_));

    const bool by_sandwich = (clustered || sweeper.plan.weighted || weight_ >= 1) &&
                             units > 2.0 * static_cast<double>(p_);
    scratch_ = by_sandwich ? covariance : model_;
    sum_ = matrix_of(p_, 1, [&](std::size_t j, std::size_t) {
      return std::sqrt(std::fmax(covariance(j, j), model_(j, j)) / scratch_(j, j));
    });
    covariance = matrix_of(
        p_, p_, [&](std::size_t i, std::size_t j) { return sum_[i] * scratch_(i, j) * sum_[j]; });
  }

 private:
  // Simulated moments keep their features and weights as the estimate moves.
  [[nodiscard]] ADVEST_HD bool is_adapted() const {
    return adaptation_.plan().setup.options.method == Method::adapted;
  }

  // Of the gap, with the scores made anew on each side, along one standard error.
  ADVEST_CALL bool find_secant(const Column& eta, const Recipe& recipe, std::size_t j,
                               double length) {
    sum_.clear();
    bend_.clear();
    for (const double side : {1.0, -1.0}) {
      point_ = eta + side * length * (adaptation_.probes * column_of(scores_.inverse, j));
      if (!adaptation_.measure(point_, recipe)) return false;
      move_ = transposed(adaptation_.jacobian) * adaptation_.gap;
      point_ = scores_.inverse * move_;
      if (!(norm(point_) < 3 * length)) return false;
      sum_ = sum_ + side / (2 * length) * point_;
      bend_ = bend_ + 1 / (2 * length) * point_;
    }
    return true;
  }

  ADVEST_CALL void sum_influences() {
    scratch_ = bread_ * influences_.products();
    covariance = scratch_ * transposed(bread_);
    // Scaled, since a fourth power may leave the range of a double.
    influences_.sum_fourth_powers(matrix_of(p_, p_,
                                            [&](std::size_t i, std::size_t j) {
                                              return bread_(i, j) / std::sqrt(model_(i, i));
                                            }),
                                  fourth_);
  }

  ADVEST_CALL void find_interval(const Column& eta, const Recipe& recipe, std::size_t j,
                                 double freedom) {
    // Satterthwaite's degrees of freedom are few when a few units make most of the variance.
    const double ratio = covariance(j, j) / model_(j, j);
    const double unevenness =
        fourth_[j] / (ratio * ratio) - 1.0 / static_cast<double>(influences_.count);
    const double least = student_quantile(freedom);
    const double by_sandwich =
        std::sqrt(covariance(j, j)) *
        student_quantile(unevenness * freedom > 2 ? 2 / unevenness : freedom);
    const double half_width = std::fmax(by_sandwich, least * std::sqrt(model_(j, j)));
    const bool curved =
        is_adapted() && adaptation_.sweeper.n() < (adaptation_.plan().black_box ? 25 : 50) * p_;
    for (std::size_t end = 0; end < 2; ++end) {
      const double reach = end == 0 ? -half_width : half_width;
      const double critical =
          std::fmax(least, by_sandwich / std::sqrt(squared_norm(row_of(bread_, j))));
      intervals(j, end) =
          eta[j] + reach * (curved ? correction(eta, recipe, j, reach, critical) : 1);
    }
  }

  // In a small sample the information changes across an interval. The score test at its end says by
  // what factor to move that end.
  ADVEST_CALL double correction(const Column& eta, const Recipe& recipe, std::size_t j,
                                double reach, double critical) {
    const Dense& probes = adaptation_.probes;
    sum_ = scores_.inverse * row_of(probes, j);
    move_ = scores_.inverse * sum_;
    point_ = eta + reach / squared_norm(sum_) * (probes * move_);
    if (!adaptation_.measure(point_, recipe)) return 1;
    scratch_ = transposed(adaptation_.jacobian) * adaptation_.jacobian;
    if (!invert(scratch_, inverse_)) return 1;
    move_ = inverse_ * row_of(probes, j);
    sum_ = transposed(adaptation_.jacobian) * adaptation_.gap;
    const double statistic =
        std::copysign(1.0, reach) * dot(move_, sum_) / std::sqrt(dot(move_, row_of(probes, j)));
    return statistic > critical / 2 ? std::fmax(critical / statistic, 2.0 / 3) : 2;
  }

  Adaptation& adaptation_;
  const Scores& scores_;
  Influences& influences_;
  std::size_t p_;
  double weight_ = 0;
  Dense excess_;  // Of the total slopes over the frozen ones, as a share of those.
  Dense bread_;   // The estimate's change for a change in the scores' gap.
  Dense model_;   // The covariance, if the model is right.
  Dense scratch_;
  Dense inverse_;
  Spectrum spectrum_;
  Column fourth_;  // The sum of the influences' fourth powers.
  Column point_;
  Column move_;
  Column sum_;
  Column bend_;  // The part of a secant's two gaps that is the same on both sides.
};

}  // namespace advest::adapted

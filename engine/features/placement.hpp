// Places the built-in features by one real sample. The back end sorts between the phases:
//
//   survey;  sort;  find_residuals;  sort;  place_steps
//
// `sorted` has n values for each outcome. Only soft steps and a network need more than the survey.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "../math/factors.hpp"
#include "../model/model.hpp"
#include "moments.hpp"
#include "table.hpp"

namespace advest {

constexpr bool sorts_residuals(const FeaturePlan& plan) {
  return plan.by_quantiles() && (plan.covariates > 0 || plan.by_model() || plan.steps.tied != 0);
}

// Between neighbours, as by default in R and NumPy.
ADVEST_OUTLINE inline double sample_quantile(const double* sorted, std::size_t count,
                                             double probability) {
  const double position = probability * static_cast<double>(count - 1);
  const auto below = static_cast<std::size_t>(position);
  if (below + 1 >= count) return sorted[count - 1];
  return sorted[below] +
         (position - static_cast<double>(below)) * (sorted[below + 1] - sorted[below]);
}

// At the normal probability of z.
ADVEST_OUTLINE inline double quantile_at_score(const double* sorted, std::size_t count, double z) {
  return sample_quantile(sorted, count, std::erfc(-z / std::numbers::sqrt2) / 2);
}

// The longest run of equal values in a sorted sample.
struct Heap {
  std::size_t first = 0;
  std::size_t count = 0;

  ADVEST_HD static Heap of(const double* sorted, std::size_t n) {
    Heap longest;
    for (std::size_t first = 0, end = 0; first < n; first = end) {
      for (++end; end < n && sorted[end] == sorted[first];) ++end;
      if (end - first > longest.count) longest = {first, end - first};
    }
    return longest;
  }
};

class Placement {
 public:
  // Status::not_run if the fit can go ahead.
  struct Fault {
    Status status = Status::not_run;
    std::size_t culprit = 0;
  };

  ADVEST_HD Placement(const FeaturePlan& plan, std::uint32_t n, Arena& arena)
      : plan_(plan),
        feature_count_(plan.tabled() ? plan.count() : 0),
        involved_(plan.tabled() ? plan.involved_count() : 0),
        n_(n),
        regressors_(plan.network() ? plan.covariates : 0),
        table_{.terms = arena.make<Term>(feature_count_),
               .bases = arena.make<Basis>(plan_.basis_count()),
               .involvements = arena.make<Involvement>(std::size_t{plan_.outcomes} * involved_),
               .means = arena.make<double>(plan_.columns()),
               .regression = arena.make<double>(plan_.outcomes * regressors_)},
        sd_(arena.make<double>(plan_.columns())),
        median_(arena.make<double>(plan_.columns())),
        spread_(arena.make<double>(plan_.columns())),
        covariate_products_({regressors_, &arena}, {regressors_, &arena}),
        covariate_factors_({regressors_, &arena}),
        slopes_({regressors_, &arena}, {plan_.outcomes, &arena}),
        standardised_({regressors_, &arena}) {}

  [[nodiscard]] ADVEST_HD const FeatureTable& table() const { return table_; }
  [[nodiscard]] ADVEST_HD DataSummary summary() const {
    return {table_.means, sd_, median_, spread_};
  }
  [[nodiscard]] ADVEST_HD double offset() const { return offset_; }

  template <class Real>
  ADVEST_HD Fault survey(const Real* x, double* sorted) {
    for (std::size_t i = 0, count = plan_.by_quantiles() ? plan_.outcomes * n_ : 0; i < count; ++i)
      sorted[i] = x[i];
    return survey([&](std::uint32_t c) { return moments_of(x + c * n_); });
  }

  // For a back end that finds each column's moments, and fills `sorted`, itself.
  template <class MomentsOf>
  ADVEST_HD Fault survey(const MomentsOf& moments_of_column) {
    for (std::uint32_t c = 0; c < plan_.columns(); ++c) {
      const ColumnMoments column = moments_of_column(c);
      if (column.fault() != Status::not_run) return {column.fault(), c};
      table_.means[c] = median_[c] = column.mean;
      sd_[c] = spread_[c] = column.sd;
      offset_ = std::fmax(offset_, column.offset());
    }
    if (plan_.tabled()) list_features();
    return {};
  }

  // Finds each heap of ties, and leaves each outcome's residuals in `sorted`. `rows` must last as
  // long as the table.
  template <class Real>
  ADVEST_HD Fault find_residuals(const Real* x, PlacedRows rows, double* sorted) {
    if (plan_.by_model() && std::isnan(rows.theta[0])) return {Status::not_finite};
    table_.rows = rows;
    ADVEST_ROLLED
    for (std::uint32_t c = 0; c < plan_.outcomes; ++c) {
      const double* const values = sorted + c * n_;
      median_[c] = sample_quantile(values, n_, 0.5);
      spread_[c] = spread_of(values, c);
      if (plan_.tied(c)) place_bump(c, values);
    }
    if (!sorts_residuals(plan_)) return {};
    if (regressors_ > 0 && !regress_inputs(x))
      return {Status::collinear, 1 + covariate_factors_.failed_row()};
    ADVEST_ROLLED
    for (std::uint32_t c = 0; c < plan_.outcomes; ++c) {
      ADVEST_ROLLED
      for (std::size_t i = 0; i < n_; ++i) {
        // Without covariates to spread it, the heap would draw several steps to one place.
        const bool heaped =
            plan_.tied(c) && plan_.covariates == 0 && x[c * n_ + i] == bump(c).centre;
        sorted[c * n_ + i] = heaped ? infinity : residual_at(x, c, i);
      }
    }
    return {};
  }

  ADVEST_OUTLINE void place_steps(const double* sorted) {
    if (plan_.network()) return place_inputs(sorted);
    const Steps& steps = plan_.steps;
    ADVEST_ROLLED
    for (std::uint32_t c = 0; c < plan_.outcomes && steps.count > 0; ++c) {
      const double* const values = sorted + c * n_;
      std::size_t count = n_;
      while (values[count - 1] == infinity) --count;
      const auto at = [&](double z) { return quantile_at_score(values, count, z); };
      const double unit = plan_.weights() > 0 ? 1 : sd_[c];
      // Centred at the quantile Q(t) of normal probability Phi(t), and three quarters as wide as
      // the gap from Q(t - delta) to Q(t + delta). In discrete data, that gap may be empty.
      const auto place = [&](std::uint32_t index, double t, double delta) {
        const double gap = at(t + delta) - at(t - delta);
        Basis& basis = table_.bases[plan_.basis(c, index)];
        basis.centre = gap > 0 ? at(t) : at(t) + t * unit;
        basis.inverse_scale = 1 / (0.75 * (gap > 0 ? gap : 2 * delta * unit));
      };
      const double reach = std::fmin(0.6 + 0.2 * steps.count, 2);
      const double delta = 2 * reach / (steps.count - 1);
      ADVEST_ROLLED
      for (std::uint32_t i = 0; i < steps.count; ++i) place(i, i * delta - reach, delta);
      // These lie beyond any quantile that a small sample shows, so each takes its side's spread.
      ADVEST_ROLLED
      for (std::uint32_t i = 0; i < steps.crossed && plan_.by_model(); ++i) {
        const double t = (2.0 * i + 1 - steps.crossed) / 2;
        const double side = t == 0 ? (at(1) - at(-1)) / 2 : std::abs(at(t > 0 ? 1 : -1) - at(0));
        const double width = coarse_width * (side > 0 ? side : unit);
        Basis& basis = table_.bases[plan_.basis(c, steps.count + i)];
        basis.centre = at(0) + t * width;
        basis.inverse_scale = 1 / width;
        set_level(basis, values, count);
      }
      place(plan_.clip_place(), 0, 2.0 / 3);
    }
  }

 private:
  template <class Real>
  [[nodiscard]] ADVEST_HD ColumnMoments moments_of(const Real* values) const {
    const double origin = values[0];
    // Four sums of each kind, so that an addition need not wait for the last.
    std::array<double, 4> sums{};
    std::array<double, 4> squares{};
    const auto add = [&](std::size_t i, std::size_t lane) {
      sums[lane] += values[i] - origin;
      squares[lane] += (values[i] - origin) * (values[i] - origin);
    };
    for (std::size_t i = 0; i < n_ / 4 * 4; i += 4) {
      for (std::size_t lane = 0; lane < 4; ++lane) add(i + lane, lane);
    }
    for (std::size_t i = n_ / 4 * 4; i < n_; ++i) add(i, 0);
    const auto total = [](const auto& parts) { return parts[0] + parts[1] + parts[2] + parts[3]; };
    return ColumnMoments::of(origin, total(sums), total(squares), static_cast<std::uint32_t>(n_));
  }

  // The interquartile range over 1.349, unless ties make that 0.
  [[nodiscard]] ADVEST_HD double spread_of(const double* sorted, std::uint32_t outcome) const {
    const double range = sample_quantile(sorted, n_, 0.75) - sample_quantile(sorted, n_, 0.25);
    return range > 0 ? range / 1.349 : sd_[outcome];
  }

  // A curve that multiplies the rows' weights has a mean of 0, or the products would vary more from
  // row to row than within one.
  ADVEST_OUTLINE void set_level(Basis& basis, const double* values, std::size_t count) const {
    if (!plan_.by_model()) return;
    double sum = 0;
    ADVEST_ROLLED
    for (std::size_t i = 0; i < count; ++i) {
      const Scalar<double> u = (values[i] - basis.centre) * basis.inverse_scale;
      sum += curve_at(basis.curve, u).raw;
    }
    basis.level = sum / static_cast<double>(count);
  }

  ADVEST_HD void place_inputs(const double* sorted) const {
    for (std::uint32_t c = 0; c < plan_.outcomes; ++c) {
      const double* const values = sorted + c * n_;
      table_.bases[plan_.basis(c, 0)] = {Curve::squash, sample_quantile(values, n_, 0.5),
                                         1 / spread_of(values, c)};
    }
  }

  // With every basis on its standardised column.
  ADVEST_OUTLINE void list_features() {
    for (std::uint32_t number = 1; !plan_.is_weight(number); ++number) {
      const std::uint32_t c = plan_.column_of(number);
      table_.bases[number] =
          ColumnMoments{table_.means[c], sd_[c]}.basis(plan_.curve(number), plan_.centred());
    }
    std::uint32_t count = 0;
    plan_.for_each_term([&](Term term) { table_.terms[count++] = term; });
    ADVEST_ROLLED
    for (std::uint32_t c = 0; c < plan_.outcomes; ++c) {
      Involvement* next = table_.involvements + std::size_t{c} * involved_;
      ADVEST_ROLLED
      for (std::uint32_t i = 1; i < feature_count_; ++i) {
        Term term = table_.terms[i];
        if (!plan_.involves(term.first, c)) term = {term.second, term.first};
        if (!plan_.involves(term.first, c)) continue;
        const bool of_outcome = term.second != 0 && plan_.column_of(term.second) < plan_.outcomes;
        *next++ = {i, term.first, term.second,
                   of_outcome ? plan_.column_of(term.second) : Involvement::no_outcome};
      }
    }
  }

  [[nodiscard]] ADVEST_HD Basis& bump(std::uint32_t outcome) const {
    return table_.bases[plan_.basis(outcome, plan_.clip_place() + 1)];
  }

  // Its width is the lower quartile of the other values' distances from the heap.
  ADVEST_HD void place_bump(std::uint32_t outcome, const double* sorted) const {
    const Heap heap = Heap::of(sorted, n_);
    const double centre = sorted[heap.first];
    std::size_t below = heap.first;
    std::size_t above = heap.first + heap.count;
    double width = 0;
    for (std::size_t taken = 0; taken <= (n_ - heap.count - 1) / 4; ++taken) {
      const bool down =
          above == n_ || (below > 0 && centre - sorted[below - 1] < sorted[above] - centre);
      width = down ? centre - sorted[--below] : sorted[above++] - centre;
    }
    bump(outcome) = {Curve::bump, centre, 1 / width};
    set_level(bump(outcome), sorted, n_);
  }

  template <class Real>
  [[nodiscard]] ADVEST_HD double residual_at(const Real* x, std::uint32_t outcome,
                                             std::size_t i) const {
    using N = Scalar<double>;
    const auto of_row = [&](std::uint32_t j) {
      return plan_.network() ? N(x[(plan_.outcomes + j) * n_ + i]) : N(table_.rows.columns[j][i]);
    };
    double y = x[outcome * n_ + i];
    for (std::uint32_t b = 0; b < outcome && plan_.by_model(); ++b)
      y -= table_.rows.slopes[outcome * plan_.outcomes + b] * x[b * n_ + i];
    return residual(plan_, table_, outcome, N(y), of_row).raw;
  }

  // Least squares, for a network's inputs. False if the covariates are collinear.
  template <class Real>
  ADVEST_HD bool regress_inputs(const Real* x) {
    const std::size_t q = plan_.covariates;
    const std::size_t d = plan_.outcomes;
    Vector<dynamic>& u = standardised_;
    ADVEST_ROLLED
    for (std::size_t i = 0; i < n_; ++i) {
      ADVEST_ROLLED
      for (std::size_t j = 0; j < q; ++j) {
        u[j] = (x[(d + j) * n_ + i] - table_.means[d + j]) / sd_[d + j];
        ADVEST_ROLLED
        for (std::size_t l = 0; l <= j; ++l)
          covariate_products_(l, j) = covariate_products_(j, l) += u[j] * u[l];
      }
      ADVEST_ROLLED
      for (std::uint32_t c = 0; c < d; ++c) {
        const double y = x[c * n_ + i] - table_.means[c];
        ADVEST_ROLLED
        for (std::size_t j = 0; j < q; ++j) slopes_(j, c) += u[j] * y;
      }
    }
    if (!covariate_factors_.factor(covariate_products_, 1e-12)) return false;
    covariate_factors_.solve(slopes_, slopes_);
    ADVEST_ROLLED
    for (std::size_t i = 0; i < slopes_.size(); ++i) {
      table_.regression[i] = slopes_(i % q, i / q) / sd_[d + i % q];
    }
    return true;
  }

  FeaturePlan plan_;
  std::uint32_t feature_count_;
  std::uint32_t involved_;
  std::size_t n_;
  std::size_t regressors_;
  FeatureTable table_;
  double* sd_;
  double* median_;
  double* spread_;
  // For a network's regression on the standardised covariates.
  Matrix<dynamic, dynamic> covariate_products_;
  Factors<dynamic> covariate_factors_;
  Matrix<dynamic, dynamic> slopes_;
  Vector<dynamic> standardised_;  // One row's.
  double offset_ = 0;
};

}  // namespace advest

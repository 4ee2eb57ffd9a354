#include "host/check/moments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/current_context.hpp"
#include "host/base/pair_sums.hpp"

namespace advest::check {
namespace {

// A statistic of one sample, and what each point adds to its error.
class Summary {
 public:
  Summary(Statistic statistic, const PairSums& sums)
      : statistic_(statistic),
        weight_(sums.weight),
        mean_a_(sums.a / weight_),
        mean_b_(sums.b / weight_),
        sd_a_(std::sqrt(std::max(sums.aa / weight_ - mean_a_ * mean_a_, 0.0))),
        sd_b_(std::sqrt(std::max(sums.bb / weight_ - mean_b_ * mean_b_, 0.0))) {
    const double third = (sums.aaa - 3 * mean_a_ * sums.aa) / weight_ + 2 * std::pow(mean_a_, 3);
    const std::array values{mean_a_, sd_a_ * std::sqrt(sums.count / (sums.count - 1)),
                            third / std::pow(sd_a_, 3),
                            (sums.ab / weight_ - mean_a_ * mean_b_) / (sd_a_ * sd_b_)};
    value_ = values[static_cast<std::size_t>(statistic)];
    if (!std::isfinite(value_)) value_ = not_a_number;
  }

  [[nodiscard]] double value() const { return value_; }

  [[nodiscard]] double influence(double a, double b) const {
    if (statistic_ == Statistic::mean) return (a - mean_a_) / weight_;
    const double u = (a - mean_a_) / sd_a_;
    if (statistic_ == Statistic::sd) return sd_a_ * (u * u - 1) / 2 / weight_;
    if (statistic_ == Statistic::skewness)
      return (u * u * u - 3 * u - value_ * (1.5 * u * u - 0.5)) / weight_;
    const double v = (b - mean_b_) / sd_b_;
    return (u * v - value_ * (u * u + v * v) / 2) / weight_;
  }

 private:
  Statistic statistic_;
  double weight_;
  double mean_a_;
  double mean_b_;
  double sd_a_;
  double sd_b_;
  double value_;
};

// Calls `use(row, copy, weight, a, b)` wherever both are observed. Copy 0 is the real one. The
// values are measured from the first such pair, which it returns, so that sums do not cancel.
std::pair<double, double> for_each_pair(const Copies& copies, const Values& a, const Values& b,
                                        const auto& use) {
  std::size_t first = 0;
  while (first + 1 < a.size() && std::isnan(a[first] + b[first])) ++first;
  for (std::size_t row = 0, at = 0; row < copies.rows.size(); ++row) {
    const double weight = copies.weight(row);
    for (std::size_t k = 0; k < copies.width; ++k, ++at) {
      if (!std::isnan(a[at] + b[at])) use(row, k, weight, a[at] - a[first], b[at] - b[first]);
    }
  }
  return {a[first], b[first]};
}

Gap gap_from_paths(Statistic statistic, const std::vector<PairSums>& paths) {
  PairSums over_paths;
  for (const PairSums& path : std::span(paths).subspan(1)) {
    if (const double value = Summary(statistic, path).value(); !std::isnan(value))
      over_paths.add(1, value, value);
  }
  return {Summary(statistic, paths[0]).value(), Summary(Statistic::mean, over_paths).value(),
          Summary(Statistic::sd, over_paths).value() * std::sqrt(1 + 1 / over_paths.count)};
}

Gap gap_from_rows(const Copies& copies, const Values& a, const Values& b,
                  const std::array<Summary, 2>& sides) {
  const std::vector<std::uint32_t>& clusters = copies.fit->clusters;
  std::vector<double> totals(clusters.empty() ? copies.rows.size()
                                              : std::ranges::max(clusters) + 1);
  for_each_pair(copies, a, b, [&](std::size_t row, std::size_t k, double w, double x, double y) {
    totals[clusters.empty() ? row : clusters[copies.rows[row]]] +=
        w * (k == 0 ? sides[0].influence(x, y) : -sides[1].influence(x, y));
  });
  const auto units = static_cast<double>(totals.size());
  const double squares = std::inner_product(totals.begin(), totals.end(), totals.begin(), 0.0);
  return {sides[0].value(), sides[1].value(), std::sqrt(squares * units / (units - 1))};
}

Gap gap_of(const Copies& copies, Statistic statistic, const Values& a, const Values& b) {
  check_interrupt();
  // Each path has its own sums, but the copies of independent rows are pooled.
  std::vector<PairSums> sums(copies.is_series() ? copies.width : 2);
  const double origin =
      for_each_pair(copies, a, b, [&](std::size_t, std::size_t k, double w, double x, double y) {
        sums[std::min(k, sums.size() - 1)].add(w, x, y);
      }).first;
  Gap gap = copies.is_series()
                ? gap_from_paths(statistic, sums)
                : gap_from_rows(copies, a, b, {{{statistic, sums[0]}, {statistic, sums[1]}}});
  if (statistic != Statistic::mean) return gap;
  gap.data += origin;
  gap.model += origin;
  return gap;
}

void add_own_moments(std::vector<Moment>& moments, const Copies& copies, std::size_t c) {
  const Outcome& outcome = copies.outcomes[c];
  const std::string& name = copies.fit->column_names[c];
  const auto add = [&](const std::string& what, Statistic statistic, const Values& values) {
    moments.push_back({compare(copies, statistic, values), what});
  };
  add("mean of " + name, Statistic::mean, outcome.values);
  if (!outcome.discrete || outcome.levels.size() > 2)
    add("sd of " + name, Statistic::sd, outcome.values);
  if (!outcome.discrete) add("skewness of " + name, Statistic::skewness, outcome.values);
  for (const double level : outcome.levels) {
    add(fmt::format("share of {} = {:.10g}", name, level), Statistic::mean,
        flags(outcome.values, level));
  }
  if (outcome.unobserved)
    add("share of " + name + " unobserved", Statistic::mean, flags(outcome.values, not_a_number));
}

void add_autocorrelations(std::vector<Moment>& moments, const Copies& copies, const Values& values,
                          const std::string& name) {
  for (std::size_t lag = 1; lag <= std::min<std::size_t>(4, copies.rows.size() / 4); ++lag) {
    moments.push_back({compare_correlation(copies, values, copies.lagged(values, lag)),
                       fmt::format("autocorrelation of {} at lag {}", name, lag)});
  }
}

}  // namespace

Gap compare(const Copies& copies, Statistic statistic, const Values& values) {
  return gap_of(copies, statistic, values, values);
}

Gap compare_correlation(const Copies& copies, const Values& a, const Values& b) {
  return gap_of(copies, Statistic::correlation, a, b);
}

Values where(Values values, const Values& keys, double low, double high) {
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = keys[at] >= low && keys[at] <= high ? values[at] : not_a_number;
  return values;
}

Values swings(const Outcome& outcome) {
  Values distances = outcome.values;
  for (double& y : distances) y = std::abs(y - outcome.median);
  return distances;
}

Copies copies_of_all_rows(const FitResult& fit) {
  if (!has_every_estimate(fit))
    throw BadInput("the model cannot be simulated, since a parameter has no estimate");
  // A series may have no steady state, so each path is as long as the data.
  const std::size_t count = fit.model->series ? std::clamp<std::size_t>(1'000'000 / fit.n, 8, 64)
                                              : std::clamp<std::size_t>(400'000 / fit.n, 1, 1000);
  std::optional<Copies> copies = simulate_copies(fit, fit.n, count);
  if (!copies) throw BadInput("the simulator failed at the estimates");
  return std::move(*copies);
}

std::vector<Moment> find_moments(const Copies& copies) {
  const std::vector<std::string>& names = copies.fit->column_names;
  const std::size_t outcomes = copies.outcomes.size();
  std::vector<Moment> moments;
  for (std::size_t c = 0; c < outcomes; ++c) add_own_moments(moments, copies, c);
  for (std::size_t c = 0; c < outcomes; ++c) {
    const Outcome& outcome = copies.outcomes[c];
    for (std::size_t other = c + 1; other < copies.fit->model->columns(); ++other) {
      const Gap gap = compare_correlation(
          copies, outcome.values,
          other < outcomes ? copies.outcomes[other].values
                           : copies.at_points(copies.covariate(other - outcomes)));
      // It does not exist if one is observed at just one value of the other.
      if (!std::isnan(gap.data))
        moments.push_back({gap, fmt::format("correlation of {} and {}", names[c], names[other])});
    }
    if (!copies.is_series()) continue;
    add_autocorrelations(moments, copies, outcome.values, names[c]);
    if (!outcome.discrete)
      add_autocorrelations(moments, copies, swings(outcome), "|" + names[c] + " - median|");
  }
  return moments;
}

}  // namespace advest::check

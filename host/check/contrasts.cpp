#include "host/check/contrasts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "host/base/current_context.hpp"
#include "host/check/residuals.hpp"
#include "host/check/tenths.hpp"

namespace advest::check {
namespace {

using ByRow = std::vector<double>;
using ByPath = std::vector<double>;  // The real series first.

ByRow times(ByRow a, const ByRow& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] *= b[i];
  return a;
}

// Centred and within [-1, 1], so that powers neither cancel nor overflow.
ByRow standardised(ByRow x) {
  const double mean = std::reduce(x.begin(), x.end()) / static_cast<double>(x.size());
  const auto [low, high] = std::ranges::minmax(x);
  for (double& value : x) value = high > low ? (value - mean) / (high - low) : 0;
  return x;
}

// A sum of independent terms, over its standard error. That is the model's unless the terms' own is
// well above it, so neither a few large terms nor a wrong spread passes for a wrong mean.
struct Total {
  double sum = 0;
  double squares = 0;
  double variance = 0;
  double count = 0;

  void add(double term, double its_variance) {
    sum += term;
    squares += term * term;
    variance += its_variance;
    ++count;
  }
  [[nodiscard]] double z() const {
    return sum / std::sqrt(std::max(variance, 0.8 * (squares - sum * sum / count)));
  }
};

// The real series' statistic among the paths', as a normal deviate with the tail of Student's t.
double among_paths(const ByPath& statistics) {
  const auto paths = static_cast<double>(statistics.size() - 1);
  const double mean = std::reduce(statistics.begin() + 1, statistics.end()) / paths;
  double squares = 0;
  for (const double value : std::span(statistics).subspan(1))
    squares += (value - mean) * (value - mean);
  const double gap = statistics[0] - mean;
  return std::copysign(std::sqrt((paths - 1.5) * std::log1p(gap * gap / (1 + 1 / paths) / squares)),
                       gap);
}

// Each path's correlation of `later` with `earlier`, which is `lag` periods before it.
ByPath path_correlations(const Residuals& later, const Residuals& earlier, std::size_t lag) {
  const std::size_t width = later.width;
  const std::size_t count = later.spreads.size() - lag;
  ByPath a(width);
  ByPath b(width);
  ByPath aa(width);
  ByPath bb(width);
  ByPath ab(width);
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t k = 0; k < width; ++k) {
      const double x = later.values[(row + lag) * width + k];
      const double y = earlier.values[row * width + k];
      a[k] += x;
      b[k] += y;
      aa[k] += x * x;
      bb[k] += y * y;
      ab[k] += x * y;
    }
  }
  const auto n = static_cast<double>(count);
  for (std::size_t k = 0; k < width; ++k) {
    const double scale = std::sqrt((n * aa[k] - a[k] * a[k]) * (n * bb[k] - b[k] * b[k]));
    ab[k] = scale > 0 ? (n * ab[k] - a[k] * b[k]) / scale : 0;
  }
  return ab;
}

// Turns the autocorrelations at lags 1, 2, ... into partial ones, by Durbin and Levinson's
// recursion. A fitted autoregression has next to no effect on those beyond its own order.
void make_partial(std::vector<ByPath>& by_lag) {
  for (std::size_t k = 0; !by_lag.empty() && k < by_lag[0].size(); ++k) {
    std::vector<double> plain;
    std::vector<double> slopes;
    double unexplained = 1;
    for (ByPath& at_lag : by_lag) {
      const double rest =
          at_lag[k] - std::inner_product(slopes.begin(), slopes.end(), plain.rbegin(), 0.0);
      const double partial = std::clamp(rest / unexplained, -0.9999, 0.9999);
      const std::vector<double> reversed(slopes.rbegin(), slopes.rend());
      for (std::size_t j = 0; j < slopes.size(); ++j) slopes[j] -= partial * reversed[j];
      slopes.push_back(partial);
      plain.push_back(std::exchange(at_lag[k], partial));
      unexplained *= 1 - partial * partial;
    }
  }
}

// Whether the real values only rise, or only fall.
bool is_sorted(const Values& values, std::size_t width) {
  std::vector<double> real;
  for (std::size_t at = 0; at < values.size(); at += width) {
    if (!std::isnan(values[at])) real.push_back(values[at]);
  }
  return !real.empty() && real.front() != real.back() &&
         (std::ranges::is_sorted(real) || std::ranges::is_sorted(real, std::greater()));
}

// The real point's residuals, summed with `weights` over each row's spread.
double weighted(const Copies& copies, const Residuals& residuals, const ByRow& weights) {
  if (!copies.is_series()) {
    Total total;
    for (std::size_t row = 0; row < weights.size(); ++row)
      total.add(weights[row] * residuals.standard[row], weights[row] * weights[row]);
    return total.z();
  }
  ByPath sums(copies.width);
  for (std::size_t row = 0; row < weights.size(); ++row) {
    const double weight = residuals.spreads[row] > 0 ? weights[row] / residuals.spreads[row] : 0;
    for (std::size_t k = 0; k < sums.size(); ++k)
      sums[k] += weight * residuals.values[row * sums.size() + k];
  }
  return among_paths(sums);
}

class Search {
 public:
  Search(const Copies& copies, bool ordered) : copies_(copies) {
    for (std::size_t j = 0; j < copies.fit->model->covariates; ++j)
      covariates_.push_back(standardised(copies.covariate(j)));
    for (std::size_t c = 0; c < copies.outcomes.size(); ++c) {
      check_interrupt();
      add_outcome(c);
      add_shares(c);
    }
    add_pairs();
    // The order of rows that were sorted by an outcome says nothing about the model.
    if ((sorted_ || !ordered) && !copies.is_series()) {
      std::erase_if(found, [](const Contrast& each) {
        return each.aspect == Aspect::lag || each.aspect == Aspect::spread_lag;
      });
    }
  }

  std::vector<Contrast> found;

 private:
  void add(Contrast contrast, double z) {
    contrast.z = z;
    if (std::isfinite(z)) found.push_back(contrast);
  }

  void add_mean(const Contrast& contrast, const Residuals& residuals) {
    add(contrast, weighted(copies_, residuals, residuals.spreads));
  }

  void add_outcome(std::size_t c) {
    const Outcome& outcome = copies_.outcomes[c];
    const Ranks ranks(copies_.width, outcome.values);
    sorted_ |= is_sorted(outcome.values, copies_.width);
    const Residuals& location = locations_.emplace_back(ranks.residuals(Curve::location));
    add_dependence({c}, location, Curve::location);
    if (outcome.discrete && outcome.levels.size() <= 2) return;
    // Ties make the curves alike, so each then loses its part in those of lower degree.
    std::vector<Residuals> curves{location};
    for (const Curve curve : {Curve::spread, Curve::skew, Curve::tails}) {
      if (outcome.discrete && curve > Curve::spread) break;
      Residuals next = ranks.residuals(curve);
      for (std::size_t i = 0; !outcome.levels.empty() && i < curves.size(); ++i)
        next = next.beyond(curves[i]);
      curves.push_back(std::move(next));
    }
    add_dependence({c}, spreads_.emplace(c, curves[1]).first->second, Curve::spread);
    constexpr std::array aspects{Aspect::location, Aspect::spread, Aspect::skew, Aspect::tails};
    for (std::size_t i = 0; i < curves.size(); ++i) add_mean({aspects[i], {c}}, curves[i]);
  }

  void add_shares(std::size_t c) {
    const Outcome& outcome = copies_.outcomes[c];
    std::vector<double> levels = outcome.levels;
    const bool binary = outcome.discrete && levels.size() == 2;
    if (binary) levels.erase(levels.begin());
    if (outcome.unobserved) levels.push_back(not_a_number);
    for (const double level : levels) {
      const Values flagged = flags(outcome.values, level);
      sorted_ |= is_sorted(flagged, copies_.width);
      const bool category = std::isnan(level) || outcome.discrete;
      add_mean(
          {category || outcome.is_heap(level) ? Aspect::share : Aspect::common_value, {c, level}},
          Residuals::of(copies_.width, {flagged.begin(), flagged.end()}));
      // Categories may have no order, so each is also checked by itself.
      if (category && (!binary || std::isnan(level))) {
        add_dependence({c, level}, Ranks(copies_.width, flagged).residuals(Curve::location),
                       Curve::location);
      }
    }
  }

  // On the covariates, and on earlier rows. As in a score test, each term loses its part in the
  // span of what the model is likely to have fitted: the covariates, and the fitted mean.
  void add_dependence(const Subject& subject, const Residuals& residuals, Curve curve) {
    const bool of_mean = curve == Curve::location;
    const ByRow& scale = residuals.spreads;
    Basis fitted;
    fitted.add(scale);
    const auto add_term = [&](Aspect aspect, std::size_t j, std::size_t l, ByRow& term) {
      const bool is_new = fitted.remove_from(term);
      if (is_new) add({aspect, subject, j, l}, weighted(copies_, residuals, term));
      return is_new;
    };
    for (std::size_t j = 0; j < covariates_.size(); ++j) {
      ByRow term = times(scale, covariates_[j]);
      add_term(of_mean ? Aspect::slope : Aspect::spread_slope, j, j, term);
    }
    for (const ByRow& x : covariates_) fitted.add(times(scale, x));
    if (!covariates_.empty())
      fitted.add(times(scale, standardised(copies_.fitted_mean(subject.outcome))));

    for (std::size_t j = 0; j < covariates_.size(); ++j) {
      const ByRow& x = covariates_[j];
      const ByRow linear = times(scale, x);
      ByRow square = times(linear, x);
      ByRow cube = times(square, x);
      Basis curved;
      if (add_term(of_mean ? Aspect::square : Aspect::spread_square, j, j, square))
        curved.add(square);
      if (!of_mean) continue;
      if (fitted.remove_from(cube) && curved.remove_from(cube))
        add({Aspect::cube, subject, j}, weighted(copies_, residuals, cube));
      for (std::size_t l = 0; l < j; ++l) {
        ByRow product = times(linear, covariates_[l]);
        add_term(Aspect::interaction, l, j, product);
      }
    }
    if (copies_.is_series()) {
      add_series_lags(subject, residuals, of_mean);
    } else {
      add_row_lags(subject, residuals, of_mean, fitted);
    }
  }

  void add_row_lags(const Subject& subject, const Residuals& residuals, bool of_mean,
                    const Basis& fitted) {
    ByRow rest = residuals.standard;
    fitted.remove_from(rest);
    for (const std::size_t lag : {1, 2, 3, 4, 12}) {
      if (lag > 1 && (!of_mean || 8 * lag > rest.size())) break;
      Total total;
      for (std::size_t row = lag; row < rest.size(); ++row) {
        if (!copies_.follows(row, lag)) continue;
        const double scale = residuals.spreads[row] * residuals.spreads[row - lag];
        // A regression leaves its residuals with a covariance of minus the projection's entry.
        total.add(scale * (rest[row] * rest[row - lag] + fitted.projection(row, row - lag)),
                  scale * scale);
      }
      add({of_mean ? Aspect::lag : Aspect::spread_lag, subject, lag}, total.z());
    }
  }

  void add_series_lags(const Subject& subject, const Residuals& residuals, bool of_mean) {
    std::vector<ByPath> by_lag;
    const std::size_t lag_max = std::min<std::size_t>(of_mean ? 12 : 4, copies_.rows.size() / 8);
    for (std::size_t lag = 1; lag <= lag_max; ++lag)
      by_lag.push_back(path_correlations(residuals, residuals, lag));
    if (of_mean) {
      make_partial(by_lag);
      for (std::size_t lag = 1; lag <= lag_max; ++lag)
        add({Aspect::lag, subject, lag}, among_paths(by_lag[lag - 1]));
      return;
    }
    ByPath sums(copies_.width);
    for (const ByPath& at_lag : by_lag)
      std::ranges::transform(sums, at_lag, sums.begin(), std::plus());
    add({Aspect::spread_lag, subject, 1}, among_paths(sums));
  }

  void add_pairs() {
    for (std::size_t c = 0; c < locations_.size(); ++c) {
      for (std::size_t other = 0; other < locations_.size(); ++other) {
        if (other > c)
          add_mean({Aspect::correlation, {c}, other}, locations_[c] * locations_[other]);
        if (other != c && spreads_.contains(other)) {
          const Residuals& spread = spreads_.at(other);
          add_mean({Aspect::curved_pair, {c}, other}, locations_[c] * spread);
          if (other > c && spreads_.contains(c))
            add_mean({Aspect::joint_extremes, {c}, other}, spreads_.at(c) * spread);
        }
        if (other != c && copies_.is_series()) {
          add({Aspect::lead, {c}, other},
              among_paths(path_correlations(locations_[c], locations_[other], 1)));
        }
      }
    }
  }

  const Copies& copies_;
  std::vector<ByRow> covariates_;
  std::vector<Residuals> locations_;          // Of each outcome.
  std::map<std::size_t, Residuals> spreads_;  // Of those with more than two levels.
  bool sorted_ = false;
};

}  // namespace

std::vector<Contrast> find_ranges(const Copies& copies) {
  std::vector<Contrast> found;
  for (std::size_t c = 0; c < copies.outcomes.size(); ++c) {
    if (copies.outcomes[c].discrete) continue;
    const Tenths tenths(copies, c);
    for (std::size_t tenth = 0; tenth < 10; ++tenth) {
      const Residuals flagged = Residuals::of(copies.width, tenths.flags(tenth));
      const double z = weighted(copies, flagged, flagged.spreads);
      if (std::isfinite(z)) found.push_back({Aspect::range, {c}, tenth, 0, z});
    }
  }
  return found;
}

std::vector<Contrast> find_contrasts(const Copies& copies, bool ordered) {
  return Search(copies, ordered).found;
}

}  // namespace advest::check

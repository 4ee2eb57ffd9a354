#include "host/report/fit_figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>
#include <utility>

#include "host/report/figures.hpp"

namespace advest::page {
namespace {

using check::Copies;
using check::Gap;
using check::Outcome;
using check::Statistic;
using check::Values;

constexpr std::size_t outcome_count_max = 8;
constexpr std::size_t speck_count_max = 500;

enum class Side : std::uint8_t { data, model };

// At most `count_max` of one side's points at which `values` is observed, in proportion to their
// weights and evenly spread over the rows. With equal weights, a few points are all taken once.
std::vector<std::size_t> spread_points(const Copies& copies, Side side, const Values& values,
                                       std::size_t count_max) {
  std::vector<std::size_t> points;
  std::vector<double> totals;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if ((at % copies.width == 0) != (side == Side::data) || !std::isfinite(values[at])) continue;
    points.push_back(at);
    totals.push_back((totals.empty() ? 0 : totals.back()) + copies.weight(at / copies.width));
  }
  std::vector<std::size_t> chosen(std::min(points.size(), count_max));
  for (std::size_t i = 0, next = 0; i < chosen.size(); ++i) {
    // The golden ratio keeps the choice out of step with any period in the data.
    const double within = 0.01 + 0.98 * std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    const double share = (static_cast<double>(i) + within) / static_cast<double>(chosen.size());
    while (totals[next] < share * totals.back()) ++next;
    chosen[i] = points[next];
  }
  return chosen;
}

// One side's values, as a sorted sample of equal weights.
std::vector<double> sorted_sample(const Copies& copies, Side side, const Values& values) {
  std::vector<std::pair<double, double>> weighted;
  double total = 0;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if ((at % copies.width == 0) != (side == Side::data) || !std::isfinite(values[at])) continue;
    total += weighted.emplace_back(values[at], copies.weight(at / copies.width)).second;
  }
  std::ranges::sort(weighted);
  std::vector<double> sorted;
  double passed = 0;
  for (const auto& [value, weight] : weighted) {
    passed += weight / total * static_cast<double>(weighted.size());
    while (static_cast<double>(sorted.size()) + 0.5 < passed) sorted.push_back(value);
  }
  return sorted;
}

Point with_bar(double x, double y, double se) { return {x, y, y - z_95 * se, y + z_95 * se}; }

std::string level_name(double level) { return fmt::format("{:.6g}", level); }

// Values in [low, high], or the unobserved if those are NaN.
struct Category {
  std::string name;
  double low;
  double high;
};

// Those that bars show. Empty if there is just one.
std::vector<Category> categories_of(const Outcome& outcome, bool counts) {
  std::vector<Category> categories;
  const auto add = [&](double level) { categories.push_back({level_name(level), level, level}); };
  if (counts) {
    for (int step = 0; step <= outcome.high - outcome.low; ++step) add(outcome.low + step);
  } else {
    for (const double level : outcome.levels) {
      if (outcome.discrete || outcome.is_heap(level)) add(level);
    }
  }
  if (outcome.unobserved) categories.push_back({"unobserved", not_a_number, not_a_number});
  return categories;
}

Plot bar_plot(const Copies& copies, std::size_t c, const std::vector<Category>& categories) {
  const Values& values = copies.outcomes[c].values;
  const std::string& name = copies.fit->column_names[c];
  Plot plot{name, {name}, {"share of the rows"}};
  Series data{Mark::columns, 0, "data"};
  Series model{Mark::dots, 1, "fitted model"};
  const auto add = [&](const std::string& label, const Gap& gap) {
    const auto x = static_cast<double>(plot.x.names.size());
    plot.x.names.push_back(label);
    data.points.push_back({x, gap.data});
    Point& point = model.points.emplace_back(with_bar(x, gap.model, gap.se));
    point.low = std::max(point.low, 0.0);
  };
  Values others(values.size(), 1);
  for (const Category& category : categories) {
    Values flags = check::flags(values, category.low);
    for (std::size_t at = 0; at < flags.size(); ++at) {
      if (std::isnan(flags[at])) flags[at] = 0;
      if (std::isnan(values[at]) && !copies.outcomes[c].unobserved) flags[at] = not_a_number;
      others[at] -= flags[at];
    }
    add(category.name, compare(copies, Statistic::mean, flags));
  }
  if (const Gap gap = compare(copies, Statistic::mean, others); gap.data + gap.model > 0.002)
    add("other", gap);
  plot.series = {data, model};
  return plot;
}

// A histogram and a Q-Q plot of the values that are on no heap.
void add_continuous_plots(Figure& figure, const Copies& copies, std::size_t c) {
  const Outcome& outcome = copies.outcomes[c];
  Values ordinary = outcome.values;
  for (double& y : ordinary) y = outcome.is_ordinary(y) ? y : not_a_number;
  const std::vector<double> data = sorted_sample(copies, Side::data, ordinary);
  const std::vector<double> draws = sorted_sample(copies, Side::model, ordinary);
  if (data.empty() || draws.empty()) return;
  const std::string& name = copies.fit->column_names[c];
  const std::string title = name + (outcome.heap_count > 0 ? ", other values" : "");
  Plot plot = histogram(data, title, name, outcome.grid);
  plot.series[0].label = "data";
  Series model{Mark::line, 1, "fitted model", plot.series[0].points};
  const double width = model.points[1].x - model.points[0].x;
  for (Point& point : model.points) point.y = density_of(draws, point.x, width);
  plot.series.push_back(model);
  figure.plots.push_back(plot);
  figure.plots.push_back(quantile_plot(data, title, "quantile of the data", "the fitted model",
                                       [&](double share) { return quantile_of(draws, share); }));
}

std::size_t shown_outcomes(const Copies& copies) {
  return std::min(copies.outcomes.size(), outcome_count_max);
}

FitFigure outcome_figure(const Copies& copies) {
  FitFigure figure{
      {fmt::format("The data beside {} fresh simulations at the estimates{}.",
                   copies.rows.size() * (copies.width - 1),
                   copies.fit->model->covariates > 0 ? ", and at the data's covariates" : "")},
      "distribution"};
  bool has_bars = false;
  bool has_quantiles = false;
  for (std::size_t c = 0; c < shown_outcomes(copies); ++c) {
    const Outcome& outcome = copies.outcomes[c];
    const bool counts = outcome.grid == 1 && outcome.low == std::floor(outcome.low) &&
                        outcome.high - outcome.low < 20;
    const std::vector<Category> categories = categories_of(outcome, counts);
    if (!categories.empty()) figure.plots.push_back(bar_plot(copies, c, categories));
    has_bars |= !categories.empty();
    if (counts || outcome.discrete) continue;
    add_continuous_plots(figure, copies, c);
    has_quantiles = true;
  }
  if (has_bars)
    figure.caption += " Where the model fits, 95% of the columns end within their bars.";
  if (has_quantiles) figure.caption += " In a Q-Q plot, a model that fits follows the dashed line.";
  if (copies.outcomes.size() > outcome_count_max)
    figure.caption += fmt::format(" These are the first {} outcomes.", outcome_count_max);
  return figure;
}

// Each point less its row's fitted mean. Like that mean, it is kept within the data's range.
Values residuals_of(const Copies& copies, std::size_t c) {
  const Outcome& outcome = copies.outcomes[c];
  Values residuals = copies.at_points(copies.fitted_mean(c));
  for (std::size_t at = 0; at < residuals.size(); ++at)
    residuals[at] = std::clamp(outcome.values[at], outcome.low, outcome.high) - residuals[at];
  return residuals;
}

// The data's mean less the model's, in up to ten bins of `x` that hold equal numbers of rows.
Series binned_gaps(const Copies& copies, const Values& residuals, const Values& x) {
  const std::vector<double> sorted =
      sorted_sample(copies, Side::data, check::where(x, residuals, -infinity, infinity));
  const std::size_t bins = std::clamp<std::size_t>(sorted.size() / 25, 2, 10);
  std::set<double> ends;
  for (std::size_t bin = 1; bin <= bins && sorted.size() >= bins; ++bin)
    ends.insert(sorted[bin * sorted.size() / bins - 1]);
  Series means{Mark::dots, 1, "mean in a bin"};
  double low = -infinity;
  for (const double high : ends) {
    const Gap gap = compare(copies, Statistic::mean, check::where(residuals, x, low, high));
    const auto first = std::ranges::lower_bound(sorted, low);
    const auto last = std::ranges::upper_bound(sorted, high);
    means.points.push_back(with_bar(std::reduce(first, last) / static_cast<double>(last - first),
                                    gap.data - gap.model, gap.se));
    low = std::nextafter(high, infinity);
  }
  return means;
}

// The plot, and how far its bins are from zero.
std::pair<Plot, double> residual_plot(const Copies& copies, std::size_t c, const Values& residuals,
                                      const std::vector<double>& by_row, const std::string& label) {
  const Values x = copies.at_points(by_row);
  const Series means = binned_gaps(copies, residuals, x);
  Series specks{Mark::specks, light_blue, "data"};
  if (!copies.outcomes[c].discrete) {
    for (const std::size_t at : spread_points(copies, Side::data, residuals, speck_count_max))
      specks.points.push_back({x[at], residuals[at]});
  }
  Series zero{Mark::dashes, grey};
  double distance = 0;
  for (const Point& point : means.points) {
    if (point.high > point.y) distance += std::pow(z_95 * point.y / (point.high - point.y), 2) - 1;
  }
  if (const auto& widest = specks.points.empty() ? means.points : specks.points; !widest.empty()) {
    const auto [low, high] = std::ranges::minmax(widest, {}, &Point::x);
    zero.points = {{low.x, 0}, {high.x, 0}};
  }
  return {{copies.fit->column_names[c], {label}, {"data less fitted mean"}, {specks, zero, means}},
          distance};
}

FitFigure residual_figure(const Copies& copies) {
  const std::vector<std::string>& names = copies.fit->column_names;
  const std::size_t covariates = copies.fit->model->covariates;
  const std::size_t shown = std::min<std::size_t>(copies.outcomes.size() > 2 ? 1 : 3, covariates);
  FitFigure figure{
      {"Residuals against the fitted mean and the covariates. Where the model fits, 95% of the "
       "bins' bars cross zero."},
      "residuals"};
  if (shown < covariates) figure.caption += " The covariates shown are those that fit worst.";
  for (std::size_t c = 0; c < shown_outcomes(copies); ++c) {
    const Values residuals = residuals_of(copies, c);
    figure.plots.push_back(
        residual_plot(copies, c, residuals, copies.fitted_mean(c), "fitted mean").first);
    std::vector<std::pair<Plot, double>> plots;
    plots.reserve(covariates);
    for (std::size_t j = 0; j < covariates; ++j) {
      plots.push_back(residual_plot(copies, c, residuals, copies.covariate(j),
                                    names[copies.outcomes.size() + j]));
    }
    std::ranges::sort(plots, {}, [](const auto& each) { return -each.second; });
    for (std::size_t i = 0; i < shown; ++i) figure.plots.push_back(plots[i].first);
  }
  return figure;
}

Plot scatter_plot(const Copies& copies, std::size_t across, std::size_t up) {
  const Values& x = copies.outcomes[across].values;
  const Values& y = copies.outcomes[up].values;
  const Values both = check::where(x, y, -infinity, infinity);
  const std::vector<std::string>& names = copies.fit->column_names;
  Series data{Mark::specks, 0, "data"};
  Series model{Mark::specks, 1, "fitted model"};
  for (const std::size_t at : spread_points(copies, Side::data, both, speck_count_max))
    data.points.push_back({x[at], y[at]});
  for (const std::size_t at : spread_points(copies, Side::model, both, data.points.size()))
    model.points.push_back({x[at], y[at]});
  return {names[up] + " and " + names[across], {names[across]}, {names[up]}, {model, data}};
}

// The mean of one outcome at each level of another.
Plot conditional_plot(const Copies& copies, std::size_t discrete, std::size_t other) {
  const std::vector<std::string>& names = copies.fit->column_names;
  const Outcome& given = copies.outcomes[discrete];
  Plot plot{
      names[other] + " by " + names[discrete], {names[discrete]}, {"mean of " + names[other]}};
  Series data{Mark::rings, 0, "data"};
  Series model{Mark::dots, 1, "fitted model"};
  for (const double level : given.levels) {
    const Gap gap =
        compare(copies, Statistic::mean,
                check::where(copies.outcomes[other].values, given.values, level, level));
    if (std::isnan(gap.data)) continue;
    data.points.push_back({static_cast<double>(plot.x.names.size()), gap.data});
    model.points.push_back(with_bar(data.points.back().x, gap.model, gap.se));
    plot.x.names.push_back(level_name(level));
  }
  plot.series = {model, data};
  return plot;
}

FitFigure pair_figure(const Copies& copies) {
  constexpr std::size_t count_max = 4;
  FitFigure figure{
      {fmt::format("Pairs of outcomes: up to {} rows beside as many simulations or, where one is "
                   "discrete, the other's means with 95% bars.",
                   speck_count_max)},
      "pairs"};
  if (copies.outcomes.size() > count_max)
    figure.caption += fmt::format(" These are the first {} outcomes.", count_max);
  for (std::size_t b = 1; b < std::min(copies.outcomes.size(), count_max); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      const Plot plot = copies.outcomes[a].discrete   ? conditional_plot(copies, a, b)
                        : copies.outcomes[b].discrete ? conditional_plot(copies, b, a)
                                                      : scatter_plot(copies, a, b);
      if (plot.series.back().points.size() > 1) figure.plots.push_back(plot);
    }
  }
  return figure;
}

Plot autocorrelation_plot(const Copies& copies, const Values& values, const std::string& title) {
  Series data{Mark::rings, 0, "data"};
  Series model{Mark::dots, 1, "fitted model"};
  for (std::size_t lag = 1; lag <= std::min<std::size_t>(16, copies.rows.size() / 4); ++lag) {
    const Gap gap = compare_correlation(copies, values, copies.lagged(values, lag));
    data.points.push_back({static_cast<double>(lag), gap.data});
    model.points.push_back(with_bar(static_cast<double>(lag), gap.model, gap.se));
  }
  return {title, {"lag"}, {"autocorrelation"}, {model, data}};
}

FitFigure autocorrelation_figure(const Copies& copies) {
  FitFigure figure{
      {copies.is_series()
           ? "Autocorrelations. Those of the distance from the median show whether large swings "
             "cluster. The bars hold 95% of the model's paths."
           : "Autocorrelations of the residuals in the rows' order, with 95% bars. The model takes "
             "the rows to be independent. Sorting or grouping them has the same effect as time."},
      "autocorrelation"};
  for (std::size_t c = 0; c < shown_outcomes(copies); ++c) {
    const Outcome& outcome = copies.outcomes[c];
    const std::string& name = copies.fit->column_names[c];
    Values values = copies.is_series() ? outcome.values : residuals_of(copies, c);
    figure.plots.push_back(autocorrelation_plot(copies, values, name));
    if (outcome.discrete) continue;
    for (double& value : values) value = std::abs(value);
    figure.plots.push_back(
        copies.is_series()
            ? autocorrelation_plot(copies, swings(outcome), "|" + name + " - median|")
            : autocorrelation_plot(copies, values, "|residual of " + name + "|"));
  }
  return figure;
}

}  // namespace

std::vector<FitFigure> fit_figures(const Copies& all) {
  const FitResult& fit = *all.fit;
  std::vector<FitFigure> figures{outcome_figure(all)};
  if (fit.model->covariates > 0) {
    // A row's fitted mean needs many copies, which a large sample has for only some of its rows.
    constexpr std::size_t rows_max = 8192;
    const std::optional<Copies> some =
        fit.n > rows_max ? check::simulate_copies(fit, rows_max, 48) : std::nullopt;
    figures.push_back(residual_figure(some ? *some : all));
    if (some) figures.back().caption += fmt::format(" These are {} of the rows.", rows_max);
  }
  figures.push_back(pair_figure(all));
  if (all.is_series() || fit.rows_seem_dependent) figures.push_back(autocorrelation_figure(all));
  std::erase_if(figures, [](const FitFigure& figure) { return figure.plots.empty(); });
  return figures;
}

}  // namespace advest::page

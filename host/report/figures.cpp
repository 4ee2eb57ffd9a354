#include "host/report/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "host/report/labels.hpp"
#include "host/study/study.hpp"
#include "host/study/theory.hpp"

namespace advest::page {
namespace {

constexpr std::size_t variance_plot_count_max = 24;
constexpr std::size_t coverage_row_count_max = 48;
constexpr std::size_t plotted_fit_count_max = 100'000;

// Cells that differ only in lambda.
struct Curve {
  Keys setting;  // The keys but for lambda and the method.
  std::vector<std::size_t> cells{};
};

std::vector<Curve> find_curves(const StudyGrid& grid) {
  std::vector<Curve> curves;
  std::map<Keys, std::size_t> known;
  for (std::size_t index = 0; index < grid.cells.size(); ++index) {
    Keys keys = grid.cells[index].keys;
    keys[grid.key_index("lambda")].clear();
    const auto [found, is_new] = known.emplace(keys, curves.size());
    keys[grid.key_index("method")].clear();
    if (is_new) curves.push_back({keys});
    curves[found->second].cells.push_back(index);
  }
  return curves;
}

// The curves of one setting, which differ in method and in keys that only some methods have.
struct Panel {
  Keys setting;
  std::vector<const Curve*> curves{};
};

std::vector<Panel> find_panels(std::span<const Curve> curves, std::size_t count_max) {
  std::vector<Panel> panels;
  std::set<const Curve*> shown;
  for (const Curve& first : curves) {
    if (panels.size() == count_max) break;
    if (first.cells.size() < 2 || shown.contains(&first)) continue;
    Panel& panel = panels.emplace_back(Panel{first.setting});
    for (const Curve& curve : curves) {
      if (!compatible(panel.setting, curve.setting)) continue;
      panel.setting = merged(panel.setting, curve.setting);
      panel.curves.push_back(&curve);
      shown.insert(&curve);
    }
  }
  return panels;
}

// The method, and whatever tells this curve from another of the same method.
std::string curve_label(const StudyGrid& grid, const Panel& panel, const Curve& curve) {
  const std::size_t method = grid.key_index("method");
  const auto method_of = [&](const Curve& of) { return grid.cells[of.cells[0]].keys[method]; };
  Keys own(curve.setting.size());
  for (const Curve* const other : panel.curves) {
    for (std::size_t i = 0; method_of(*other) == method_of(curve) && i < own.size(); ++i) {
      if (other->setting[i] != curve.setting[i]) own[i] = curve.setting[i];
    }
  }
  return comma_list(Keys{printed(method_of(curve)), key_label(grid, own)});
}

Plot variance_plot(const SavedRun& run, const Panel& panel, const std::string& estimate) {
  const StudyGrid& grid = run.grid;
  Plot plot{key_label(grid, panel.setting), {"λ", true}, {"variance of " + estimate, true}};
  if (plot.title.empty()) plot.title = run.name;
  std::size_t colour = 0;
  for (const Curve* const curve : panel.curves) {
    const auto& names = grid.cells[curve->cells[0]].estimate_names;
    const auto j = static_cast<std::size_t>(std::ranges::find(names, estimate) - names.begin());
    if (j == names.size()) continue;
    Series dots{Mark::dots, colour, curve_label(grid, panel, *curve)};
    Series theory{Mark::curve, colour++};
    for (const std::size_t cell : curve->cells) {
      const Statistics& saved = run.cells[cell].estimates[j];
      for (const double lambda : positions(grid, grid.cells[cell], "lambda")) {
        dots.points.push_back(variance_point(lambda, saved.variance));
        theory.points.push_back({lambda, saved.asymptotic_variance});
      }
    }
    if (curve->cells.size() > 1)
      theory.points = theory_curve(grid, grid.cells[curve->cells[0]], theory.points, j);
    if (has_infinity(theory)) dots.label += " (limit ∞)";
    plot.series.insert(plot.series.end(), {theory, dots});
  }
  return plot;
}

// One estimate of one cell, by position.
struct Pick {
  std::size_t cell;
  std::size_t estimate;
};

std::vector<Pick> estimates_that(const SavedRun& run, const auto& qualify) {
  std::vector<Pick> picks;
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    for (std::size_t j = 0; j < run.cells[cell].estimates.size(); ++j) {
      if (qualify(run.cells[cell].estimates[j])) picks.push_back({cell, j});
    }
  }
  return picks;
}

}  // namespace

std::vector<double> positions(const StudyGrid& grid, const GridCell& cell, std::string_view key) {
  const std::string own = grid.key(cell, key);
  std::vector<double> result;
  for (const std::string& value : own.empty() ? grid.values(key) : TextList{own}) {
    const double x = to_number(value).value_or(not_a_number);
    if (std::isnan(x)) continue;  // A lambda of auto has no place on an axis.
    // Lambda is drawn as it was fitted, after m = lambda n was rounded to a whole number.
    result.push_back(key == "lambda" ? std::round(x * cell.request.n) / cell.request.n : x);
  }
  std::ranges::sort(result);
  return result;
}

Point variance_point(double x, const Measured& variance) {
  const double factor = std::exp(z_95 * variance.error / variance.value);
  return {x, variance.value, variance.value / factor, variance.value * factor};
}

std::vector<Point> theory_curve(const StudyGrid& grid, const GridCell& point,
                                std::vector<Point> known, std::optional<std::size_t> estimate) {
  std::ranges::sort(known, {}, &Point::x);
  const auto is_finite = [](const Point& at) { return std::isfinite(at.y); };
  if (!point.is_built_in || std::ranges::none_of(known, is_finite)) return known;
  Cell cell = builtin_cell(grid, point);
  std::vector<Point> points;
  for (const Point& next : known) {
    // The curve is drawn smooth, so points half a decade apart are enough.
    const Point last = points.empty() ? next : points.back();
    const double steps =
        std::isfinite(last.y + next.y) ? std::ceil(2 * std::log10(next.x / last.x) - 0.01) : 0;
    for (int step = 1; step < steps; ++step) {
      cell.m = static_cast<std::uint32_t>(
          std::lround(cell.n * last.x * std::pow(next.x / last.x, step / steps)));
      const std::vector<double> all = find_limit(cell).n_variance;
      const double n_variance = estimate ? all[*estimate] : std::reduce(all.begin(), all.end());
      points.push_back({static_cast<double>(cell.m) / cell.n, n_variance / cell.n});
    }
    points.push_back(next);
  }
  return points;
}

bool has_infinity(const Series& series) {
  return std::ranges::any_of(series.points, [](const Point& at) { return std::isinf(at.y); });
}

double normal_density(double x, double mean, double sd) {
  return std::exp(-std::pow((x - mean) / sd, 2) / 2) / (sd * std::sqrt(2 * std::numbers::pi));
}

Series traced(Series series, double low, double high, const Function& function) {
  for (int step = 0; step <= 160; ++step) {
    const double x = std::lerp(low, high, step / 160.0);
    series.points.push_back({x, function(x)});
  }
  return series;
}

double quantile_of(std::span<const double> sorted, double share) {
  return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size()))];
}

double density_of(std::span<const double> sorted, double x, double width) {
  const auto count = std::ranges::lower_bound(sorted, x + width / 2) -
                     std::ranges::lower_bound(sorted, x - width / 2);
  return static_cast<double>(count) / (static_cast<double>(sorted.size()) * width);
}

Plot histogram(std::span<const double> sorted, const std::string& title, const std::string& name,
               double grid) {
  const double spread = quantile_of(sorted, 0.75) - quantile_of(sorted, 0.25);
  const double reach = spread > 0 ? 4 * spread : infinity;
  double low = std::fmax(sorted.front(), quantile_of(sorted, 0.25) - reach);
  const double high = std::fmin(sorted.back(), quantile_of(sorted, 0.75) + reach);
  int bin_count = std::clamp(static_cast<int>(3 * std::cbrt(sorted.size())), 5, 60);
  double width = (high - low) / (bin_count - 1);
  if (grid > 0 && width > 0) {
    width = grid * std::ceil(width / grid);
    low = *std::ranges::lower_bound(sorted, low) + (width - grid) / 2;
    bin_count = std::max(2, static_cast<int>(std::lround((high - low) / width)) + 1);
  }
  Series columns{Mark::columns, 0};
  for (int bin = 0; bin < bin_count; ++bin)
    columns.points.push_back({low + bin * width, density_of(sorted, low + bin * width, width)});
  const auto outside = std::ranges::count_if(
      sorted, [&](double x) { return x < low - width / 2 || x >= high + width / 2; });
  const std::string beyond = outside > 0 ? fmt::format(" ({} more beyond the axis)", outside) : "";
  return {title, {name + beyond}, {"density"}, {columns}};
}

Plot quantile_plot(std::span<const double> sorted, const std::string& title,
                   const std::string& name, const std::string& other, const Function& quantile) {
  const auto count = static_cast<double>(sorted.size());
  // Ranks at even steps of the normal quantile, which keeps the tails whole.
  std::set<double> ranks{0, count - 1};
  for (int step = -90; step <= 90; ++step)
    ranks.insert(std::floor(count * cdf(boost::math::normal(), step / 20.0)));
  Series dots{Mark::specks, 0};
  for (const double rank : ranks)
    dots.points.push_back(
        {quantile((rank + 0.5) / count), quantile_of(sorted, (rank + 0.5) / count)});
  const Point first = dots.points.front();
  const Point last = dots.points.back();
  const Series diagonal{Mark::dashes, grey, "", {{first.x, first.x}, {last.x, last.x}}};
  // Dots that would overlap are left out, and a line through all the points carries the shape.
  const Series path{Mark::line, 0, "", std::exchange(dots.points, {first})};
  const double height = std::max(last.x, last.y) - std::min(first.x, first.y);
  for (const Point& point : path.points) {
    const Point& before = dots.points.back();
    if (std::hypot((point.x - before.x) / (last.x - first.x), (point.y - before.y) / height) >
        0.025)
      dots.points.push_back(point);
  }
  return {title, {"quantile of " + other}, {name}, {diagonal, path, dots}};
}

Figure variance_figure(const SavedRun& run) {
  Figure figure{
      "Dots are the variances of the converged fits, with 95% Monte Carlo intervals. Curves are "
      "the asymptotic theory: the limit of n times the variance, over n."};
  const std::vector<Curve> curves = find_curves(run.grid);
  for (const Panel& panel : find_panels(curves, variance_plot_count_max + 1)) {
    std::set<std::string> done;
    for (const Curve* const curve : panel.curves) {
      for (const std::string& estimate : run.grid.cells[curve->cells[0]].estimate_names) {
        if (curve->cells.size() < 2 || !done.insert(estimate).second) continue;
        if (figure.plots.size() == variance_plot_count_max) {
          figure.caption += fmt::format(" Only the first {} plots are drawn.", figure.plots.size());
          return figure;
        }
        figure.plots.push_back(variance_plot(run, panel, estimate));
      }
    }
  }
  return figure;
}

Figure distribution_figure(const SavedRun& run, std::size_t estimate_count_max) {
  const std::vector<Pick> picks =
      estimates_that(run, [](const Statistics& saved) { return saved.robust_variance > 0; });
  const std::size_t count = std::min(picks.size(), estimate_count_max);
  Figure figure{
      "Histograms of the converged fits, under the normal density that the theory gives where it "
      "is finite, and Q-Q plots against the normal that has their quartiles."};
  if (count < picks.size()) {
    figure.caption += fmt::format(
        " These are {} of {} estimates, evenly spaced in the grid's order.", count, picks.size());
  }
  if (run.grid.replications > plotted_fit_count_max) {
    figure.caption += fmt::format(" Each shows at most the first {} fits.", plotted_fit_count_max);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const auto [cell, j] = picks[i * (picks.size() - 1) / std::max<std::size_t>(count - 1, 1)];
    std::vector<double> values;
    for (FitReader fits(run, cell); values.size() < plotted_fit_count_max && fits.next();) {
      if (fits.converged()) values.push_back(fits.estimates()[j]);
    }
    if (values.size() < 2) continue;
    std::ranges::sort(values);
    const std::string title = key_label(run.grid, run.grid.cells[cell].keys);
    const std::string& estimate = run.grid.cells[cell].estimate_names[j];
    const Statistics& saved = run.cells[cell].estimates[j];
    auto& series = figure.plots.emplace_back(histogram(values, title, estimate)).series;
    if (const double sd = std::sqrt(saved.asymptotic_variance); std::isfinite(sd)) {
      series.push_back(traced({Mark::line, 1}, series[0].points.front().x,
                              series[0].points.back().x,
                              [&](double x) { return normal_density(x, saved.target, sd); }));
    }
    const double low = quantile_of(values, 0.25);
    const double high = quantile_of(values, 0.75);
    figure.plots.push_back(quantile_plot(values, title, estimate, "the normal", [&](double share) {
      return (low + high) / 2 + (high - low) / 1.349 * quantile(boost::math::normal(), share);
    }));
  }
  return figure;
}

Figure coverage_figure(const SavedRun& run) {
  std::vector<Pick> picks = estimates_that(
      run, [](const Statistics& saved) { return !std::isnan(saved.coverage.value); });
  const auto coverage = [&](const Pick& pick) {
    return run.cells[pick.cell].estimates[pick.estimate].coverage;
  };
  Figure figure{
      "The share of converged fits whose 95% interval holds the target, with 95% Monte Carlo "
      "intervals."};
  if (picks.empty()) return figure;
  if (picks.size() > coverage_row_count_max) {
    figure.caption += fmt::format(" Of {} estimates, these are the {} furthest from 95%.",
                                  picks.size(), coverage_row_count_max);
    std::ranges::sort(picks, {}, [&](const Pick& pick) {
      return std::tuple(-std::abs(coverage(pick).value - 0.95), pick.cell, pick.estimate);
    });
    picks.resize(coverage_row_count_max);
  }
  Scale rows;
  Series dots{Mark::ranges, 0};
  for (const Pick& pick : picks) {
    const auto [share, error] = coverage(pick);
    dots.points.push_back({100 * share, static_cast<double>(rows.names.size()),
                           100 * std::fmax(share - z_95 * error, 0),
                           100 * std::fmin(share + z_95 * error, 1)});
    const GridCell& cell = run.grid.cells[pick.cell];
    rows.names.push_back(
        comma_list(Keys{key_label(run.grid, cell.keys), cell.estimate_names[pick.estimate]}));
  }
  const Series nominal{Mark::dashes, 1, "", {{95, -0.7}, {95, static_cast<double>(picks.size())}}};
  figure.plots.push_back({"", {"coverage, %"}, rows, {nominal, dots}});
  return figure;
}

}  // namespace advest::page

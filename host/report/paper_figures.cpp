// The figures of a reproduction.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/report/figures.hpp"
#include "host/report/labels.hpp"
#include "host/report/pages.hpp"
#include "host/study/study.hpp"
#include "host/study/theory.hpp"

namespace advest::page {
namespace {

// Adds the cells of one estimator at one n. They differ only along the plot's x axis.
void add_estimator(Plot& plot, const Comparison& comparison, const std::vector<ComparedCell>& cells,
                   std::size_t colour) {
  const StudyGrid& grid = comparison.whole;
  const auto position = [&](const GridCell& cell) {
    return to_number(grid.key(cell, comparison.table->axis));
  };
  Series theory{Mark::curve, colour};
  Series published{Mark::rings, colour};
  Series ours{Mark::dots, colour, estimator_label(grid, cells.front())};
  for (const ComparedCell& cell : cells) {
    const auto own = position(cell);
    std::set<double> positions;  // A method that has no lambda is drawn at each.
    for (const GridCell& other : grid.cells) {
      if (const auto x = own ? own : position(other)) positions.insert(*x);
    }
    for (const double x : positions) {
      theory.points.push_back({x, cell.asymptotic_variance});
      published.points.push_back({x, to_number(cell.published.variance).value_or(not_a_number)});
      ours.points.push_back(variance_point(x, cell.fits.total_variance));
    }
  }
  if (plot.x.logarithmic && cells.size() > 1)
    theory.points = theory_curve(grid, cells.front(), theory.points, {});
  if (has_infinity(theory)) ours.label += " (limit ∞)";
  plot.series.insert(plot.series.end(), {theory, published, ours});
}

Figure likelihood_figure(const Comparison& comparison) {
  Plot plot{comparison.table->subject, {"λ", true}, {"negative log-likelihood"}};
  std::map<Method, std::vector<ComparedCell>> by_method;  // Each in order of lambda.
  for (const ComparedCell& cell : comparison.cells)
    by_method[cell.request.estimator.method].push_back(cell);
  std::size_t colour = 0;
  for (const auto& [method, own] : by_method) {
    Series published{Mark::rings, colour};
    Series ours{Mark::dots, colour++, printed(name(method))};
    const std::vector<ComparedCell>& with_lambda = by_method.at(Method::local_gan);
    for (std::size_t i = 0; i < with_lambda.size(); ++i) {  // The MLE is drawn at each.
      const ComparedCell& of = own[i % own.size()];
      const double lambda = with_lambda[i].request.estimator.lambda.value_or(0);
      published.points.push_back({lambda, to_number(of.published.nll).value_or(not_a_number)});
      ours.points.push_back({lambda, of.nll_median, of.nll_low, of.nll_high});
    }
    plot.series.insert(plot.series.end(), {published, ours});
  }
  return {
      "Filled marks are our medians, with the central 95% of the converged fits. Hollow marks are "
      "the published figures.",
      {plot}};
}

Cell first_cell(const char* table, Method method) {
  const StudyGrid grid = find_table(table).grid();
  const auto method_of = [](const GridCell& cell) { return cell.request.estimator.method; };
  return builtin_cell(grid, *std::ranges::find(grid.cells, method, method_of));
}

Plot best_fit_plot(const char* table, const char* title, double low, double high,
                   const auto& density_of_truth) {
  Cell cell = first_cell(table, Method::age);
  const auto curve = [&](Series series, const auto& density) {
    for (int step = 0; step <= 160; ++step) {
      const double x = std::lerp(low, high, step / 160.0);
      series.points.push_back({x, density(x)});
    }
    return series;
  };
  const auto truth = [&](double x) {
    return density_of_truth(x, cell.truth_parameters[0], cell.truth_parameters[1]);
  };
  Plot plot{title, {"x"}, {"density"}, {curve({Mark::dashes, black, "truth"}, truth)}};
  for (std::size_t i = 0; i < names(Divergence{}).size(); ++i) {
    cell.options.divergence = static_cast<Divergence>(i);
    const double sd = find_limit(cell).target.front();
    const std::string label =
        fmt::format("{}, θ = {:.3f}", printed(name(cell.options.divergence)), sd);
    plot.series.push_back(
        curve({Mark::line, i, label}, [&](double x) { return normal_density(x, 0, sd); }));
  }
  return plot;
}

}  // namespace

std::string estimator_label(const StudyGrid& grid, const GridCell& cell) {
  std::string label = printed(grid.key(cell, "method"));
  if (cell.request.estimator.method == Method::local_gan) {
    const std::string pilot = grid.key(cell, "pilot_mean");
    return label + " from " + (pilot.empty() ? "AGE" : pilot);
  }
  const std::string divergence = grid.key(cell, "divergence");
  const auto is_other = [&](const GridCell& other) {
    return other.request.estimator.method == cell.request.estimator.method &&
           grid.key(other, "divergence") != divergence;
  };
  return comma_list(
      Keys{label, std::ranges::any_of(grid.cells, is_other) ? printed(divergence) : ""});
}

Figure comparison_figure(const Comparison& comparison) {
  if (comparison.table->by_likelihood) return likelihood_figure(comparison);
  Figure figure{
      "Filled marks are our variances, with 95% Monte Carlo intervals. Hollow marks are the "
      "published ones, and curves are the asymptotic theory."};
  const std::string_view axis = comparison.table->axis;
  std::map<std::uint32_t, std::vector<ComparedCell>> by_n;
  for (const ComparedCell& cell : comparison.cells) by_n[cell.request.n].push_back(cell);
  for (const auto& [n, cells] : by_n) {
    Plot plot{fmt::format("{}, n = {}", comparison.table->subject, n),
              {printed(axis), axis == "lambda"},
              {"variance", true}};
    std::map<std::string, std::vector<ComparedCell>> by_estimator;
    std::vector<std::string> labels;  // In the order of the table.
    for (const ComparedCell& cell : cells) {
      const std::string label = estimator_label(comparison.whole, cell);
      if (!by_estimator.contains(label)) labels.push_back(label);
      by_estimator[label].push_back(cell);
    }
    for (std::size_t i = 0; i < labels.size(); ++i)
      add_estimator(plot, comparison, by_estimator[labels[i]], i);
    figure.plots.push_back(plot);
  }
  return figure;
}

Figure scheme_covariance_figure() {
  Figure figure{
      "The covariance between the generator's and the discriminator's use of the same latents, "
      "which the two-sample scheme removes. The setting is that of Table 6."};
  Plot plot{"Laplace data, KL", {"λ", true}, {"Σc"}};
  for (const Method method : {Method::age, Method::fgan}) {
    Cell cell = first_cell("6", method);
    Series series{Mark::curve, plot.series.size(), printed(name(method))};
    for (int step = 0; step <= 12 && !has_infinity(series); ++step) {
      cell.m = static_cast<std::uint32_t>(std::lround(cell.n * std::pow(10, step / 3.0)));
      series.points.push_back({static_cast<double>(cell.m) / cell.n, scheme_covariance(cell)});
    }
    if (has_infinity(series)) {
      figure.caption +=
          fmt::format(" The integral diverges for {}, so it has no curve.", series.label);
    } else {
      plot.series.push_back(series);
    }
  }
  figure.plots.push_back(plot);
  return figure;
}

Figure best_fit_figure() {
  const auto laplace_density = [](double x, double location, double scale) {
    return std::exp(-std::abs(x - location) / scale) / (2 * scale);
  };
  return {"The truth beside the N(0, θ²) that is closest to it under each divergence.",
          {best_fit_plot("6", "Laplace data", -8, 8, laplace_density),
           best_fit_plot("9", "Gaussian data", -4, 4, normal_density)}};
}

}  // namespace advest::page

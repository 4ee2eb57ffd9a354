// The figures of a reproduction.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/report/figures.hpp"
#include "host/report/labels.hpp"
#include "host/report/pages.hpp"
#include "host/study/study.hpp"
#include "host/study/theory.hpp"

namespace advest::page {
namespace {

constexpr const char* variances_caption =
    "Filled marks are our variances, with 95% Monte Carlo intervals. Hollow marks are the "
    "published ones, and curves are the asymptotic theory.";
constexpr const char* medians_caption =
    "Filled marks are our medians, with the central 95% of the converged fits. Hollow marks are "
    "the published figures.";

// Adds the cells of one estimator at one n. They differ only along the plot's x axis.
void add_estimator(Plot& plot, const Comparison& comparison, const std::vector<ComparedCell>& cells,
                   std::size_t colour) {
  const StudyGrid& grid = comparison.whole;
  const PaperTable& paper = *comparison.table;
  Series theory{Mark::curve, colour};
  Series published{Mark::rings, colour};
  Series ours{Mark::dots, colour, estimator_label(grid, cells.front())};
  for (const ComparedCell& cell : cells) {
    const std::string& figure = paper.by_likelihood ? cell.published.nll : cell.published.variance;
    for (const double x : positions(grid, cell, paper.axis)) {
      theory.points.push_back({x, cell.asymptotic_variance});
      published.points.push_back({x, to_number(figure).value_or(not_a_number)});
      ours.points.push_back(paper.by_likelihood
                                ? Point{x, cell.nll_median, cell.nll_low, cell.nll_high}
                                : variance_point(x, cell.fits.total_variance));
    }
  }
  if (plot.x.logarithmic && cells.size() > 1)
    theory.points = theory_curve(grid, cells.front(), theory.points, {});
  if (has_infinity(theory)) ours.label += " (limit ∞)";
  plot.series.insert(plot.series.end(), {theory, published, ours});
}

Cell first_cell(const char* table, Method method) {
  const StudyGrid grid = find_table(table).grid();
  const auto method_of = [](const GridCell& cell) { return cell.request.estimator.method; };
  return builtin_cell(grid, *std::ranges::find(grid.cells, method, method_of));
}

Plot best_fit_plot(const char* table, const char* title, double low, double high,
                   const auto& density_of_truth) {
  Cell cell = first_cell(table, Method::age);
  const auto truth = [&](double x) {
    return density_of_truth(x, cell.truth_parameters[0], cell.truth_parameters[1]);
  };
  Plot plot{title, {"x"}, {"density"}, {traced({Mark::dashes, black, "truth"}, low, high, truth)}};
  for (std::size_t i = 0; i < names(Divergence{}).size(); ++i) {
    cell.options.divergence = static_cast<Divergence>(i);
    const double sd = find_limit(cell).target.front();
    const std::string label =
        fmt::format("{}, θ = {:.3f}", printed(name(cell.options.divergence)), sd);
    plot.series.push_back(traced({Mark::line, i, label}, low, high,
                                 [&](double x) { return normal_density(x, 0, sd); }));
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
  const PaperTable& paper = *comparison.table;
  Figure figure{paper.by_likelihood ? medians_caption : variances_caption};
  for (const std::string& n : comparison.whole.values("n")) {
    Plot plot{fmt::format("{}, n = {}", paper.subject, n),
              {printed(paper.axis), paper.axis == "lambda"},
              {paper.by_likelihood ? "negative log-likelihood" : "variance", !paper.by_likelihood}};
    std::map<std::string, std::vector<ComparedCell>> by_estimator;
    for (const ComparedCell& cell : comparison.cells) {
      if (comparison.whole.key(cell, "n") == n)
        by_estimator[estimator_label(comparison.whole, cell)].push_back(cell);
    }
    for (std::size_t colour = 0; const auto& [label, cells] : by_estimator)
      add_estimator(plot, comparison, cells, colour++);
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

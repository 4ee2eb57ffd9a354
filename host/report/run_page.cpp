// The page on one run.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/wording.hpp"
#include "host/report/figures.hpp"
#include "host/report/labels.hpp"
#include "host/report/pages.hpp"

namespace advest::page {
namespace {

constexpr std::size_t histogram_count_max = 8;

// What `describe` says of every cell, or `otherwise` if they differ.
std::string shared(const StudyGrid& grid, const auto& describe, const char* otherwise) {
  const std::string first = describe(grid.cells.front());
  const auto same = [&](const GridCell& cell) { return describe(cell) == first; };
  return std::ranges::all_of(grid.cells, same) ? first : otherwise;
}

Blocks opening(const SavedRun& run) {
  const StudyGrid& grid = run.grid;
  const auto truth = [](const GridCell& cell) {
    std::vector<std::string> values;
    for (const auto& [parameter, value] : cell.request.truth_parameters)
      values.push_back(fmt::format("{} = {}", parameter, value));
    return fmt::format("Data from {} ({})", cell.truth_name, comma_list(values));
  };
  const auto model = [](const GridCell& cell) {
    return fmt::format("the model {}{}", cell.model_name,
                       cell.model_formula.empty() ? "" : fmt::format(" ({})", cell.model_formula));
  };
  std::vector<std::string> constants;
  for (const auto& [key, value] : grid.constant_keys())
    constants.push_back(printed(key) + " = " + printed(value));
  Blocks blocks{
      Paragraph{
          fmt::format("{}, and {}. {} of {}{}{}.", shared(grid, truth, "Data from several truths"),
                      shared(grid, model, "several models"), counted(grid.cells.size(), "cell"),
                      counted(grid.replications, "replication"), constants.empty() ? "" : ", with ",
                      comma_list(constants))},
      Paragraph{"λ is the number of generated points for each real one. Monte Carlo standard "
                "errors are in brackets, and failed fits are left out of every statistic."}};
  if (grid.has_adapted) {
    blocks.emplace_back(
        Paragraph{"For adapted, theory is the efficiency bound: the variance of maximum "
                  "likelihood. Where λ is auto, each fit chooses its number of generated points."});
  }
  return blocks;
}

// A row for each cell and estimate, which `add_entries` completes.
Table estimate_rows(const SavedRun& run, Table table, const auto& add_entries) {
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const GridCell& cell = run.grid.cells[index];
    for (std::size_t j = 0; j < cell.estimate_names.size(); ++j) {
      begin_row(table, run.grid, cell.keys);
      table.add({"parameter"}, {cell.estimate_names[j]});
      add_entries(table, run.cells[index].estimates[j]);
    }
  }
  return table;
}

constexpr const char* moments_caption =
    "The target is what the estimate tends to as n grows. The robust variance is (IQR / 1.349)², "
    "and theory is the limit of n times the variance, over n; ∞ marks an integral that diverges.";

void add_moments(Table& table, const Statistics& of) {
  Entry bias = entry({of.mean.value - of.target, of.mean.error});
  if (std::isnan(of.target) && !std::isnan(of.mean.value))
    bias = {"mean " + entry(of.mean).text, entry(of.mean).error};
  table.add({"target", Content::number}, entry(Measured{of.target}));
  table.add({"bias", Content::number_and_error}, bias);
  table.add({"observed", Content::number_and_error, "variance"}, entry(of.variance));
  table.add({"robust", Content::number, "variance"}, entry(of.robust_variance));
  table.add({"theory", Content::number, "variance"}, entry(of.asymptotic_variance));
  table.add({"mean squared error", Content::number_and_error}, entry(of.mse));
}

constexpr const char* coverage_caption =
    "Coverage of the 95% intervals, and the mean reported standard error beside the standard "
    "deviation that it estimates.";

void add_coverage(Table& table, const Statistics& of) {
  const double sd = std::sqrt(of.variance.value);
  table.add({"coverage, %", Content::number_and_error},
            entry({100 * of.coverage.value, 100 * of.coverage.error}));
  table.add({"standard error", Content::number_and_error}, entry(of.standard_error));
  table.add({"standard deviation", Content::number_and_error},
            entry({sd, of.variance.error / (2 * sd)}));
}

Table rejections(const SavedRun& run) {
  Table table{
      "How often the test of fit has a p-value under 0.05. Under a correct model that should be "
      "about 5%."};
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    if (!is_adaptive(run.grid.cells[index].request.estimator.method)) continue;
    const auto [rate, error] = run.cells[index].rejection_rate;
    begin_row(table, run.grid, run.grid.cells[index].keys);
    table.add({"rejected, %", Content::number_and_error}, entry({100 * rate, 100 * error}));
  }
  return table;
}

Block figure_or(Figure figure, const char* excuse) {
  if (figure.plots.empty()) return Paragraph{excuse};
  return figure;
}

}  // namespace

Block failures(const SavedRun& run) {
  const std::vector<Status> seen = failures_in(run.cells);
  if (seen.empty()) return Paragraph{"Every fit converged."};

  Table table{"Fits by status, in the cells where any failed."};
  for (const Status status : seen)
    table.caption += fmt::format(" {}: {}.", name(status), advice(status));
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const SavedCell& cell = run.cells[index];
    if (cell.converged() == run.grid.replications) continue;
    begin_row(table, run.grid, run.grid.cells[index].keys);
    table.add({"converged", Content::number}, {std::to_string(cell.converged())});
    for (const Status status : seen) {
      table.add({std::string(name(status)), Content::number, "failed"},
                {std::to_string(cell.count(status))});
    }
  }
  return table;
}

Page run_page(const SavedRun& run, std::span<const std::string> baseline) {
  Page page{run.name, opening(run)};
  const auto add = [&](const char* name, const Blocks& blocks) {
    page.sections.push_back({.name = name, .blocks = blocks});
  };
  add("Estimates", {estimate_rows(run, {moments_caption}, add_moments)});
  if (!baseline.empty()) add("Paired comparison", {ratio_table(run, baseline)});
  add("Variance against λ",
      {figure_or(variance_figure(run), "To see this figure, give the study a list of λ.")});
  add("Distribution", {figure_or(distribution_figure(run, histogram_count_max),
                                 "Too few fits converged to show a distribution.")});
  add("Coverage",
      {figure_or(coverage_figure(run), "No cell has both a target and standard errors."),
       estimate_rows(run, {coverage_caption}, add_coverage)});
  if (run.grid.has_adapted) add("Test of fit", {rejections(run)});
  add("Failures", {failures(run)});
  add("Study",
      {Paragraph{fmt::format("Run by {} on {}, from this file:",
                             run.plan.version == "mixed" ? "several versions of advest"
                                                         : "advest " + run.plan.version,
                             run.plan.hardware.device == "mixed" ? "several kinds of processor"
                                                                 : run.plan.hardware.device)},
       Listing{run.grid.text}});
  return page;
}

}  // namespace advest::page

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
  return {Paragraph{fmt::format(
              "{}, and {}. {} of {}{}{}.", shared(grid, truth, "Data from several truths"),
              shared(grid, model, "several models"), counted(grid.cells.size(), "cell"),
              counted(grid.replications, "replication"), constants.empty() ? "" : ", with ",
              comma_list(constants))},
          Paragraph{"λ is the number of generated points for each real one. Monte Carlo standard "
                    "errors are in brackets, and failed fits are left out of every statistic."}};
}

Table estimate_rows(const SavedRun& run, std::string caption, std::vector<Column> columns,
                    const auto& entries) {
  columns.insert(columns.begin(), {"parameter"});
  Table table = keyed_table(run.grid, std::move(caption), columns);
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const GridCell& cell = run.grid.cells[index];
    for (std::size_t j = 0; j < cell.estimate_names.size(); ++j) {
      Row row = entries(run.cells[index].estimates[j]);
      row.insert(row.begin(), {cell.estimate_names[j]});
      table.rows.push_back(keyed_row(run.grid, cell.keys, row));
    }
  }
  return table;
}

Table estimate_table(const SavedRun& run) {
  return estimate_rows(
      run,
      "The target is what the estimate tends to as n grows. The robust variance is (IQR / 1.349)², "
      "and theory is the limit of n times the variance, over n; ∞ marks an integral that diverges.",
      {{"target", Content::number},
       {"bias", Content::number_and_error},
       {"observed", Content::number_and_error, "variance"},
       {"robust", Content::number, "variance"},
       {"theory", Content::number, "variance"},
       {"mean squared error", Content::number_and_error}},
      [](const Statistics& saved) {
        const Entry target = entry(Measured{saved.target});
        Entry bias = entry({saved.mean.value - saved.target, saved.mean.error});
        if (std::isnan(saved.target) && !std::isnan(saved.mean.value)) {
          bias = entry(saved.mean);
          bias.text = "mean " + bias.text;
        }
        return Row{target,
                   bias,
                   entry(saved.variance),
                   entry(saved.robust_variance),
                   entry(saved.asymptotic_variance),
                   entry(saved.mse)};
      });
}

Table coverage_table(const SavedRun& run) {
  return estimate_rows(
      run,
      "Coverage of the 95% intervals, and the mean reported standard error beside the standard "
      "deviation that it estimates.",
      {{"coverage, %", Content::number_and_error},
       {"standard error", Content::number_and_error},
       {"standard deviation", Content::number_and_error}},
      [](const Statistics& saved) {
        const double sd = std::sqrt(saved.variance.value);
        return Row{entry({100 * saved.coverage.value, 100 * saved.coverage.error}),
                   entry(saved.standard_error), entry({sd, saved.variance.error / (2 * sd)})};
      });
}

Block figure_or(Figure figure, const char* excuse) {
  if (figure.plots.empty()) return Paragraph{excuse};
  return figure;
}

}  // namespace

Block failures(const SavedRun& run) {
  const std::vector<Status> seen = failures_in(run.cells);
  if (seen.empty()) return Paragraph{"Every fit converged."};

  std::vector<Column> columns{{"converged", Content::number}};
  std::string caption = "Fits by status, in the cells where any failed.";
  for (const Status status : seen) {
    columns.push_back({std::string(name(status)), Content::number, "failed"});
    caption += fmt::format(" {}: {}.", name(status), advice(status));
  }
  Table table = keyed_table(run.grid, caption, columns);
  for (std::size_t index = 0; index < run.cells.size(); ++index) {
    const SavedCell& cell = run.cells[index];
    if (cell.converged() == run.grid.replications) continue;
    Row counts{{std::to_string(cell.converged())}};
    for (const Status status : seen) counts.push_back({std::to_string(cell.count(status))});
    table.rows.push_back(keyed_row(run.grid, run.grid.cells[index].keys, counts));
  }
  return table;
}

Page run_page(const SavedRun& run, std::span<const std::string> baseline) {
  Page page{run.name, opening(run)};
  const auto add = [&](const char* name, const Blocks& blocks) {
    page.sections.push_back({.name = name, .blocks = blocks});
  };
  add("Estimates", {estimate_table(run)});
  if (!baseline.empty()) {
    add("Paired comparison", {ratio_table(run, baseline)});
  }
  add("Variance against λ",
      {figure_or(variance_figure(run), "To see this figure, give the study a list of λ.")});
  add("Distribution", {figure_or(distribution_figure(run, histogram_count_max),
                                 "Too few fits converged to show a distribution.")});
  add("Coverage",
      {figure_or(coverage_figure(run), "No cell has both a target and standard errors."),
       coverage_table(run)});
  add("Failures", {failures(run)});
  add("Study", {Paragraph{fmt::format("Run by advest {} on {}, from this file:", run.plan.version,
                                      run.plan.hardware.device)},
                Listing{run.grid.text}});
  return page;
}

}  // namespace advest::page

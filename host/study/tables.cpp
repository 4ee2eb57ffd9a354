#include "host/study/tables.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "host/base/csv.hpp"

namespace advest {
namespace {

// The key columns, and then these.
Table keyed_table(const StudyGrid& grid, std::initializer_list<const char*> headings) {
  Table table;
  for (const std::string& key : grid.key_columns) table.columns.push_back({key});
  for (const std::string heading : headings) {
    const bool counts =
        heading.starts_with("replication") || heading == "converged" || heading == "passes";
    table.columns.push_back({.name = heading, .is_count = counts});
  }
  return table;
}

// Begins a row with the cell's keys, and returns the next column.
auto add_keys(Table& table, const GridCell& cell) {
  auto column = table.columns.begin();
  for (const std::string& key : cell.keys) (column++)->add_text(key);
  return column;
}

// A row for each cell and estimate, in which `numbers(cell, j)` follow the estimate's name.
Table by_estimate(const StudyGrid& grid, std::initializer_list<const char*> headings,
                  const auto& numbers) {
  Table table = keyed_table(grid, headings);
  for (std::size_t index = 0; index < grid.cells.size(); ++index) {
    const GridCell& cell = grid.cells[index];
    for (std::size_t j = 0; j < cell.estimate_names.size(); ++j) {
      auto column = add_keys(table, cell);
      column->add_text(cell.estimate_names[j]);
      for (const double number : numbers(index, j)) (++column)->values.push_back(number);
    }
  }
  return table;
}

}  // namespace

Table replications_table(const StudyGrid& grid) {
  Table table = keyed_table(grid, {"replication", "status", "passes"});
  if (grid.has_adapted) table.columns.push_back({"fit_p_value"});
  std::set<std::string> seen;
  for (const GridCell& cell : grid.cells) {
    for (const std::string& name : cell.estimate_names) {
      if (!seen.insert(name).second) continue;
      table.columns.insert(table.columns.end(), {{name}, {name + "_se"}});
      if (grid.has_adapted)
        table.columns.insert(table.columns.end(), {{name + "_lower"}, {name + "_upper"}});
    }
  }
  return table;
}

void add_replication(Table& table, const StudyGrid& grid, std::size_t cell, const Row& row) {
  auto column = add_keys(table, grid.cells[cell]);
  (column++)->values.push_back(row.replication);
  (column++)->add_text(name(row.report.status));
  (column++)->values.push_back(row.report.passes);
  if (grid.has_adapted) (column++)->values.push_back(row.p_value);
  const std::vector<std::string>& own = grid.cells[cell].estimate_names;
  while (column != table.columns.end()) {
    const auto j = static_cast<std::size_t>(std::ranges::find(own, column->name) - own.begin());
    const std::array all{row.estimates, row.standard_errors, row.lower_ends, row.upper_ends};
    for (const std::span<const double> series : std::span(all).first(grid.has_adapted ? 4 : 2))
      (column++)->values.push_back(j < own.size() && j < series.size() ? series[j] : not_a_number);
  }
}

std::uint64_t write_replications(const StudyGrid& grid, const Journal& journal, const RunPlan& plan,
                                 const std::function<void(std::string_view)>& write) {
  const Table empty = replications_table(grid);
  Table rows = empty;
  std::uint64_t count = 0;
  write(csv_header(empty));
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    for (const Part stretch : journal.held(plan.part(cell))) {
      journal.for_each_row(stretch, [&](const Row& row) {
        add_replication(rows, grid, cell, row);
        if (++count % 1024 != 0) return;
        write_csv_rows(rows, write);
        rows = empty;
      });
    }
  }
  write_csv_rows(rows, write);
  return count;
}

Table summary_table(const StudyGrid& grid, std::span<const CellSummary> summaries) {
  const auto numbers = [&](std::size_t cell, std::size_t j) {
    const CellSummary& summary = summaries[cell];
    const Statistics& of = summary.estimates[j];
    return std::to_array<double>({1.0 * summary.replications(), 1.0 * summary.converged(),
                                  of.mean.value, of.mean.error, of.variance.value,
                                  of.variance.error, of.robust_variance, of.target,
                                  of.mean.value - of.target, of.mse.value, of.mse.error,
                                  of.coverage.value, of.coverage.error, of.standard_error.value,
                                  of.standard_error.error, of.asymptotic_variance});
  };
  Table table = by_estimate(
      grid,
      {"parameter", "replications", "converged", "mean", "mean_se", "variance", "variance_se",
       "robust_variance", "target", "bias", "mse", "mse_se", "coverage", "coverage_se",
       "mean_standard_error", "mean_standard_error_se", "asymptotic_variance"},
      numbers);
  if (!grid.has_adapted) return table;
  std::vector<double> rates;
  std::vector<double> errors;
  for (const CellSummary& cell : summaries) {
    rates.insert(rates.end(), cell.estimates.size(), cell.rejection_rate.value);
    errors.insert(errors.end(), cell.estimates.size(), cell.rejection_rate.error);
  }
  table.columns.insert(table.columns.end(),
                       {{"rejection_rate", rates}, {"rejection_rate_se", errors}});
  return table;
}

Table theory_table(const StudyGrid& grid, std::span<const Limit> limits) {
  return by_estimate(grid, {"parameter", "target", "n_variance"},
                     [&](std::size_t cell, std::size_t j) {
                       return std::array{limits[cell].target[j], limits[cell].n_variance[j]};
                     });
}

}  // namespace advest

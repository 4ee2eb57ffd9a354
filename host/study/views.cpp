#include "host/study/views.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "host/base/wording.hpp"

namespace advest {
namespace {

using page::Content;

// The keys that vary are a table's first columns.
void begin_row(page::Table& table, const StudyGrid& grid, const GridCell& cell) {
  table.rows.emplace_back();
  for (const std::size_t i : grid.varying_keys) {
    const std::string& key = grid.key_columns[i];
    const bool is_number = key == "n" || key == "lambda";
    table.add({key, is_number ? Content::number : Content::words}, {cell.keys[i]});
  }
}

std::string percentage(const Measured& share) {
  return std::isnan(share.value) ? "-" : fmt::format("{:.1f}%", 100 * share.value);
}

// Adapted has no single sequence of passes to show.
std::string findings_view(const Results& results) {
  const Report report = results.reports.front();
  const Findings& found = results.findings.front();
  std::string outcome =
      fmt::format("{} after {}", name(report.status), counted(report.passes, "simulator call"));
  if (found.feature_count == 0) return outcome;
  return fmt::format("{}, with {}, {} and m = {}", outcome, counted(found.feature_count, "feature"),
                     found.exact ? "exact derivatives" : "secants", found.m);
}

// The keys that do not vary are given once, above the table.
std::string heading(const StudyGrid& grid, std::uint32_t replications) {
  TextList constants;
  for (const auto& [key, value] : grid.constant_keys())
    constants.push_back(fmt::format("{} {}", key, value));
  return fmt::format("{} of {}{}{}\n\n", counted(grid.cells.size(), "cell"),
                     counted(replications, "replication"), constants.empty() ? "" : "; ",
                     fmt::join(constants, ", "));
}

}  // namespace

std::string summary_view(const StudyGrid& grid, std::span<const CellSummary> summaries,
                         std::span<const Limit> limits) {
  page::Table table;
  for (std::size_t index = 0; index < summaries.size(); ++index) {
    const GridCell& cell = grid.cells[index];
    const CellSummary& summary = summaries[index];
    const std::string failures = failure_list(summary.status_counts);
    for (std::size_t j = 0; j < cell.estimate_names.size(); ++j) {
      const Statistics& of = summary.estimates[j];
      begin_row(table, grid, cell);
      table.add({"parameter"}, {cell.estimate_names[j]});
      table.add({"mean", Content::number_and_error}, measured(of.mean.value, of.mean.error));
      table.add({"target", Content::number}, measured(of.target, of.mean.error));
      table.add({"variance", Content::number_and_error},
                measured(of.variance.value, of.variance.error));
      table.add({"theory", Content::number}, measured(of.asymptotic_variance, of.variance.error));
      table.add({"coverage", Content::number}, {percentage(of.coverage)});
      if (grid.has_adapted)
        table.add({"rejected", Content::number}, {percentage(summary.rejection_rate)});
      table.add({"failed"}, {failures.empty() ? "0" : failures});
    }
  }
  std::string text = heading(grid, summaries.front().replications()) + terminal_text(table) +
                     "\nMonte Carlo standard errors are in brackets. Failed fits are left out.\n";
  if (grid.has_adapted) text += "A fit is rejected if its test of fit has a p-value under 0.05.\n";
  text += gaps_view(grid, limits);
  const auto has_network = [](const GridCell& cell) {
    return trains_network(cell.request.estimator) && uses_features(cell.request.estimator.method);
  };
  if (std::ranges::any_of(grid.cells, has_network)) {
    text +=
        "Fits with a network have no sandwich errors, and so no coverage. On your own data, use "
        "advest fit --bootstrap.\n";
  }
  for (const Status status : failures_in(summaries))
    text += fmt::format("{}: {}.\n", name(status), advice(status));
  return text;
}

std::string gaps_view(const StudyGrid& grid, std::span<const Limit> limits) {
  std::map<std::string_view, std::vector<std::size_t>> cells;
  for (std::size_t index = 0; index < limits.size(); ++index) {
    if (!limits[index].gap.empty()) cells[limits[index].gap].push_back(index);
  }
  std::string text;
  for (const auto& [gap, which] : cells) {
    text += fmt::format("Theory is incomplete for {} ({}{}): {}.\n", counted(which.size(), "cell"),
                        which.size() > 1 ? "the first has " : "",
                        grid.describe(grid.cells[which.front()]), gap);
  }
  return text;
}

std::string plan_view(const LoadedStudy& study, const Runner& runner, const Work& work,
                      std::size_t budget) {
  const StudyGrid& grid = study.grid;
  page::Table table;
  for (std::size_t index = 0; index < study.cells.size(); ++index) {
    const Cell& cell = study.cells[index];
    const MemoryNeed memory = runner.need(work, cell);
    begin_row(table, grid, grid.cells[index]);
    const char* const without_m = is_adaptive(cell.options.method) ? "auto" : "";
    table.add({"m", Content::number}, {cell.m > 0 ? fmt::to_string(cell.m) : without_m});
    table.add({"arithmetic"}, {std::string(name(cell.precision))});
    table.add({"least memory", Content::number}, {format_bytes(memory.minimum)});
    table.add({"fastest with", Content::number}, {format_bytes(memory.useful)});
  }
  const MemoryNeed memory = need(runner, work);
  return fmt::format(
      "{}{}\nOn {}, this needs at least {} of memory, and would use {} of the {} allowed.\n",
      heading(grid, grid.replications), terminal_text(table), hardware_view(runner.hardware()),
      format_bytes(memory.minimum), format_bytes(std::min(budget, memory.useful)),
      format_bytes(budget));
}

std::string trace_view(const LoadedStudy& study, const FinishedBatch& batch) {
  const Cell& cell = study.cells[batch.cell];
  const Results& results = batch.results;
  const std::string keys = study.grid.describe(study.grid.cells[batch.cell]);
  if (!results.findings.empty()) return fmt::format("{}\n{}\n\n", keys, findings_view(results));
  const Report report = results.reports.front();
  const std::size_t p = cell.parameters().size();
  page::Table table{"", {{"pass", Content::number}, {"m", Content::number}}};
  for (const Parameter& parameter : cell.parameters())
    table.columns.push_back({std::string(parameter.name), Content::number});
  table.columns.insert(table.columns.end(), {{"decrement", Content::number}, {"then"}});
  for (std::size_t pass = 0; pass < std::min<std::size_t>(report.passes, results.trace.size());
       ++pass) {
    const TraceStep& step = results.trace[pass];
    if (cell.options.solver == Algorithm::adam && step.move == Move::discriminator) continue;
    page::Row row{{fmt::to_string(pass + 1)}, {fmt::to_string(step.m)}};
    for (const double theta : results.trace_thetas.subspan(pass * p, p))
      row.push_back({fmt::format("{:#.10g}", theta)});
    row.push_back({std::isnan(step.decrement) ? "-" : fmt::format("{:.2e}", step.decrement)});
    row.push_back({std::string(name(step.move))});
    table.rows.push_back(row);
  }
  return fmt::format("{}\n{}{} after {} passes{}\n\n", keys, terminal_text(table),
                     name(report.status), report.passes,
                     report.passes > results.trace.size() ? ", of which these are the first" : "");
}

std::string hardware_view(const Hardware& hardware) {
  const std::string threads =
      hardware.threads > 0 ? ", " + counted(hardware.threads, "thread") : "";
  return fmt::format("{} ({}{})", hardware.device, hardware.instruction_set, threads);
}

}  // namespace advest

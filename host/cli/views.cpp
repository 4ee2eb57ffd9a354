#include "host/cli/views.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "host/base/text_table.hpp"
#include "host/base/wording.hpp"

namespace advest {
namespace {

using Texts = std::vector<std::string>;

// Keys that vary become a table's first columns. The rest are said once, above it.
class KeyColumns {
 public:
  explicit KeyColumns(const Study& study) {
    for (std::size_t i = 0; i < study.key_columns.size(); ++i) {
      const std::string& column = study.key_columns[i];
      const std::string& first = study.cells.front().keys[i];
      if (std::ranges::any_of(study.cells,
                              [&](const Cell& cell) { return cell.keys[i] != first; })) {
        varying_.push_back(i);
        columns_.push_back(
            {column, column == "n" || column == "lambda" ? Align::right : Align::left});
      } else if (!first.empty()) {
        constants_.push_back(fmt::format("{} {}", column, first));
      }
    }
  }

  [[nodiscard]] std::string heading() const {
    return constants_.empty() ? "" : fmt::format("; {}", fmt::join(constants_, ", "));
  }

  [[nodiscard]] Table table(const std::vector<Column>& rest) const {
    Table result{.columns = columns_, .rows = {}};
    result.columns.insert(result.columns.end(), rest.begin(), rest.end());
    return result;
  }

  [[nodiscard]] Texts row(const Cell& cell, const Texts& rest) const {
    Texts result;
    for (const std::size_t i : varying_) result.push_back(cell.keys[i]);
    result.insert(result.end(), rest.begin(), rest.end());
    return result;
  }

 private:
  std::vector<std::size_t> varying_;
  std::vector<Column> columns_;
  Texts constants_;
};

std::string heading(const Study& study, const KeyColumns& keys, std::uint32_t replications) {
  return fmt::format("{} of {}{}\n\n", counted(study.cells.size(), "cell"),
                     counted(replications, "replication"), keys.heading());
}

std::string failures(const CellSummary& summary, std::set<Status>& seen) {
  for (std::size_t i = 0; i < summary.status_counts.size(); ++i) {
    if (summary.status_counts[i] > 0) seen.insert(static_cast<Status>(i));
  }
  seen.erase(Status::converged);
  const std::string list = failure_list(summary.status_counts);
  return list.empty() ? "0" : list;
}

}  // namespace

std::string summary_view(const Study& study, std::span<const CellSummary> summaries) {
  const KeyColumns keys(study);
  Table table = keys.table({{"parameter"},
                            {"mean", Align::right},
                            {""},
                            {"target", Align::right},
                            {"variance", Align::right},
                            {""},
                            {"theory", Align::right},
                            {"coverage", Align::right},
                            {"failed"}});
  std::set<Status> seen;
  std::vector<Limit> limits;
  for (std::size_t index = 0; index < summaries.size(); ++index) {
    const Cell& cell = study.cells[index];
    const CellSummary& summary = summaries[index];
    const Limit& limit = limits.emplace_back(summary.limit);
    for (std::size_t j = 0; j < cell.estimate_names.size(); ++j) {
      const Statistics& of = summary.parameters[j];
      const Texts mean = measured(of.mean, of.mean_se);
      const Texts variance = measured(of.variance, of.variance_se);
      const double coverage = summary.accuracies[j].coverage.value;
      table.rows.push_back(keys.row(
          cell,
          {cell.estimate_names[j], mean[0], mean[1], measured(limit.target[j], of.mean_se)[0],
           variance[0], variance[1], measured(limit.n_variance[j] / cell.n, of.variance_se)[0],
           std::isnan(coverage) ? "-" : fmt::format("{:.1f}%", 100 * coverage),
           failures(summary, seen)}));
    }
  }
  std::string text = heading(study, keys, summaries.front().replications()) + table.text() +
                     "\nMonte Carlo standard errors are in brackets. Failed fits are left out.\n" +
                     gaps_view(study, limits);
  if (std::ranges::any_of(study.cells, &Cell::has_network)) {
    text +=
        "Fits with a network have no sandwich errors, and so no coverage. On your own data, use "
        "advest fit --bootstrap.\n";
  }
  for (const Status status : seen) text += fmt::format("{}: {}.\n", name(status), advice(status));
  return text;
}

std::string gaps_view(const Study& study, std::span<const Limit> limits) {
  std::map<std::string_view, std::vector<std::size_t>> cells;
  for (std::size_t index = 0; index < limits.size(); ++index) {
    if (!limits[index].gap.empty()) cells[limits[index].gap].push_back(index);
  }
  std::string text;
  for (const auto& [gap, which] : cells) {
    text += fmt::format("Theory is incomplete for {} ({}{}): {}.\n", counted(which.size(), "cell"),
                        which.size() > 1 ? "the first has " : "",
                        describe(study, study.cells[which.front()]), gap);
  }
  return text;
}

std::string plan_view(const Study& study, const Runner& runner, const Work& work,
                      std::size_t budget) {
  const KeyColumns keys(study);
  Table table = keys.table({{"m", Align::right},
                            {"arithmetic"},
                            {"least memory", Align::right},
                            {"fastest with", Align::right}});
  for (const Cell& cell : study.cells) {
    const MemoryNeed memory = runner.need(work, cell);
    table.rows.push_back(
        keys.row(cell, {cell.m > 0 ? fmt::to_string(cell.m) : "", std::string(name(cell.precision)),
                        format_bytes(memory.minimum), format_bytes(memory.useful)}));
  }
  const MemoryNeed memory = need(runner, work);
  return fmt::format(
      "{}{}\nOn {}, this needs at least {} of memory, and would use {} of the {} allowed.\n",
      heading(study, keys, study.replications), table.text(), hardware_view(runner.hardware()),
      format_bytes(memory.minimum), format_bytes(std::min(budget, memory.useful)),
      format_bytes(budget));
}

std::string trace_view(const Study& study, const FinishedBatch& batch) {
  const Cell& cell = study.cells[batch.cell];
  const Results& results = batch.results;
  const Report report = results.reports.front();
  const std::span<const Parameter> parameters = cell.problem.parameters(cell.options.method);
  const std::size_t p = parameters.size();
  Table table{.columns = {{"pass", Align::right}, {"m", Align::right}}, .rows = {}};
  for (const Parameter& parameter : parameters) {
    table.columns.push_back({std::string(parameter.name), Align::right});
  }
  table.columns.insert(table.columns.end(), {{"decrement", Align::right}, {"then"}});
  for (std::size_t pass = 0; pass < std::min<std::size_t>(report.passes, results.trace.size());
       ++pass) {
    const TraceStep& step = results.trace[pass];
    if (cell.options.solver == Algorithm::adam && step.move == Move::discriminator) continue;
    Texts& row = table.rows.emplace_back(Texts{fmt::to_string(pass + 1), fmt::to_string(step.m)});
    for (const double theta : results.trace_thetas.subspan(pass * p, p)) {
      row.push_back(fmt::format("{:#.10g}", theta));
    }
    row.push_back(std::isnan(step.decrement) ? "-" : fmt::format("{:.2e}", step.decrement));
    row.emplace_back(name(step.move));
  }
  return fmt::format("{}\n{}{} after {} passes{}\n\n", describe(study, cell), table.text(),
                     name(report.status), report.passes,
                     report.passes > results.trace.size() ? ", of which these are the first" : "");
}

std::string hardware_view(const Hardware& hardware) {
  const std::string threads =
      hardware.threads > 0 ? ", " + counted(hardware.threads, "thread") : "";
  return fmt::format("{} ({}{})", hardware.device, hardware.instruction_set, threads);
}

std::string models_view() {
  Table model_table{.columns = {{"model"}, {"parameters"}, {"generates"}, {"density"}}, .rows = {}};
  for (const ModelInfo& model : models()) {
    Texts parameters;
    for (const Parameter& parameter : model.parameters) {
      std::string& text = parameters.emplace_back(parameter.name);
      if (parameter.lower > -infinity) text += fmt::format(" > {}", parameter.lower);
      if (parameter.upper < infinity) text += fmt::format(" < {}", parameter.upper);
    }
    if (parameters.size() > 4) parameters = {parameters.front() + " ... " + parameters.back()};
    model_table.rows.push_back({std::string(model.name),
                                fmt::to_string(fmt::join(parameters, ", ")),
                                std::string(model.formula), std::string(name(model.density))});
  }
  constexpr Names<names(Features{}).size()> terms{
      "1, x",
      "1, x, x^2, then cross products",
      "1, |x|, x^2",
      "1, and smooth steps at the data's quantiles (the default)",
      "a small network on x, trained by adam",
      "those in the model's header, if it has any"};
  Table feature_table{.columns = {{"features"}, {"terms"}}, .rows = {}};
  for (std::size_t i = 0; i < terms.size(); ++i) {
    feature_table.rows.push_back({std::string(names(Features{})[i]), std::string(terms[i])});
  }
  return model_table.text() + '\n' + feature_table.text() +
         "\nEither may also be a header of your own: --model my_model.hpp\n";
}

}  // namespace advest

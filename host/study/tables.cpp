#include "host/study/tables.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/base/csv.hpp"

namespace advest {
namespace {

void add_number(fmt::memory_buffer& text, double value) {
  text.push_back(',');
  if (!std::isnan(value)) fmt::format_to(fmt::appender(text), FMT_COMPILE("{}"), value);
}

// A row for each cell and estimate, which `add_fields(text, cell, j)` completes.
template <class AddFields>
std::string by_estimate(const Study& study, std::string_view columns, const AddFields& add_fields) {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), "{},parameter,{}\n", csv_line(study.key_columns), columns);
  for (std::size_t index = 0; index < study.cells.size(); ++index) {
    const Cell& cell = study.cells[index];
    for (std::size_t j = 0; j < cell.estimate_names.size(); ++j) {
      fmt::format_to(fmt::appender(text), "{},{}", csv_line(cell.keys), cell.estimate_names[j]);
      add_fields(text, index, j);
      text.push_back('\n');
    }
  }
  return fmt::to_string(text);
}

}  // namespace

ReplicationsCsv::ReplicationsCsv(const Study& study) : key_columns_(csv_line(study.key_columns)) {
  for (const Cell& cell : study.cells) {
    for (const std::string& name : cell.estimate_names) {
      if (std::ranges::count(parameter_names_, name) == 0) parameter_names_.push_back(name);
    }
  }
  for (const Cell& cell : study.cells) {
    CellColumns& columns = cells_.emplace_back(CellColumns{csv_line(cell.keys), {}});
    for (const std::string_view name : parameter_names_) {
      const auto found = std::ranges::find(cell.estimate_names, name);
      columns.parameters.push_back(static_cast<std::size_t>(found - cell.estimate_names.begin()));
    }
  }
}

std::string ReplicationsCsv::header() const {
  std::string text = key_columns_ + ",replication,status,passes";
  for (const std::string_view name : parameter_names_) text += fmt::format(",{0},{0}_se", name);
  return text + '\n';
}

std::string_view ReplicationsCsv::line(std::size_t cell, const Row& row) {
  line_.clear();
  fmt::format_to(fmt::appender(line_), FMT_COMPILE("{},{},{},{}"), cells_[cell].keys,
                 row.replication, name(row.report.status), row.report.passes);
  for (const std::size_t j : cells_[cell].parameters) {
    const bool present = j < row.estimates.size();
    add_number(line_, present ? row.estimates[j] : not_a_number);
    add_number(line_, present ? row.standard_errors[j] : not_a_number);
  }
  line_.push_back('\n');
  return {line_.data(), line_.size()};
}

std::string summary_csv(const Study& study, std::span<const CellSummary> summaries) {
  const auto add_fields = [&](fmt::memory_buffer& text, std::size_t cell, std::size_t j) {
    const CellSummary& summary = summaries[cell];
    const Statistics& of = summary.parameters[j];
    const auto& [squared_error, coverage, standard_error] = summary.accuracies[j];
    const double target = summary.limit.target[j];
    fmt::format_to(fmt::appender(text), ",{},{}", summary.replications(), summary.converged());
    for (const double value : {of.mean, of.mean_se, of.variance, of.variance_se, of.robust_variance,
                               target, of.mean - target, squared_error.value, squared_error.se,
                               coverage.value, coverage.se, standard_error.value, standard_error.se,
                               summary.limit.n_variance[j] / study.cells[cell].n}) {
      add_number(text, value);
    }
  };
  return by_estimate(study,
                     "replications,converged,mean,mean_se,variance,variance_se,robust_variance,"
                     "target,bias,mse,mse_se,coverage,coverage_se,mean_standard_error,"
                     "mean_standard_error_se,asymptotic_variance",
                     add_fields);
}

std::string theory_csv(const Study& study, std::span<const Limit> limits) {
  return by_estimate(study, "target,n_variance",
                     [&](fmt::memory_buffer& text, std::size_t cell, std::size_t j) {
                       add_number(text, limits[cell].target[j]);
                       add_number(text, limits[cell].n_variance[j]);
                     });
}

}  // namespace advest

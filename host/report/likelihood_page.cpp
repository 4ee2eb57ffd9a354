// The table and the figure of a comparison by likelihood.

#include <fmt/format.h>

#include <map>

#include "host/base/wording.hpp"
#include "host/report/labels.hpp"
#include "host/report/pages.hpp"

namespace advest::page {
namespace {

// The cells by method, and then by lambda.
std::map<Method, std::vector<std::size_t>> by_method(const StudyGrid& grid) {
  std::map<Method, std::vector<std::size_t>> cells;
  for (std::size_t index = 0; index < grid.cells.size(); ++index) {
    cells[grid.cells[index].request.estimator.method].push_back(index);
  }
  return cells;
}

}  // namespace

Table likelihood_table(const Comparison& comparison) {
  const StudyGrid& grid = comparison.run.grid;
  const char* const group = "negative log-likelihood";
  Table table{fmt::format("{} Ours is from {} with seed {}. {}", comparison.table->setting,
                          counted(grid.replications, "replication"), grid.seed, likelihood_rule),
              {{"estimator"},
               {"λ", Content::number},
               {"paper", Content::number, group},
               {"mean", Content::number_and_error, group},
               {"median", Content::number, group},
               {"2.5%", Content::number, group},
               {"97.5%", Content::number, group},
               {"verdict"},
               {"failed", Content::number}}};
  const auto add_row = [&](std::string estimator, std::string lambda, const ComparedCell& of,
                           std::string failed) {
    table.rows.push_back({{std::move(estimator)},
                          {std::move(lambda)},
                          {of.published.nll},
                          entry(of.nll),
                          entry(of.nll_median),
                          entry(of.nll_low),
                          entry(of.nll_high),
                          verdict_entry(of.verdict),
                          {std::move(failed)}});
  };
  add_row("oracle", "", comparison.oracle, "");
  const auto cells = by_method(grid);
  for (const Method method : {Method::mle, Method::age, Method::local_gan}) {
    for (const std::size_t index : cells.at(method)) {
      const std::string failures = failure_list(comparison.run.cells[index].status_counts);
      add_row(printed(name(method)), grid.key(grid.cells[index], "lambda"), comparison.cells[index],
              failures.empty() ? "0" : failures);
    }
  }
  return table;
}

Figure likelihood_figure(const Comparison& comparison) {
  const StudyGrid& grid = comparison.run.grid;
  Plot plot{comparison.table->subject, {"λ", true}, {"negative log-likelihood"}};
  const auto cells = by_method(grid);
  std::size_t colour = 0;
  for (const auto& [method, own] : cells) {
    Series published{Mark::rings, colour};
    Series ours{Mark::dots, colour++, printed(name(method))};
    const std::vector<std::size_t>& with_lambda = cells.at(Method::local_gan);
    for (std::size_t i = 0; i < with_lambda.size(); ++i) {  // The MLE is drawn at each.
      const GridCell& place = grid.cells[with_lambda[i]];
      const ComparedCell& of = comparison.cells[own[i % own.size()]];
      const double lambda = place.request.estimator.lambda.value_or(0);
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

}  // namespace advest::page

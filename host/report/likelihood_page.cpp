// The table and the figure of a comparison by likelihood.

#include <fmt/format.h>

#include <map>

#include "host/base/wording.hpp"
#include "host/report/labels.hpp"
#include "host/report/pages.hpp"

namespace advest::page {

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
  const auto add_row = [&](const ComparedCell& cell, const char* without_failures) {
    const std::string failures = failure_list(cell.fits.status_counts);
    table.rows.push_back({{printed(grid.key(cell, "method"))},
                          {grid.key(cell, "lambda")},
                          {cell.published.nll},
                          entry(cell.nll),
                          entry(cell.nll_median),
                          entry(cell.nll_low),
                          entry(cell.nll_high),
                          verdict_entry(cell.verdict),
                          {failures.empty() ? without_failures : failures}});
  };
  add_row(comparison.oracle, "");
  for (const Method method : {Method::mle, Method::age, Method::local_gan}) {
    for (const ComparedCell& cell : comparison.cells) {
      if (cell.request.estimator.method == method) add_row(cell, "0");
    }
  }
  return table;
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

}  // namespace advest::page

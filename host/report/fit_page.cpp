// A fit's page: its table, and the data beside simulations from the fitted model.
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "host/base/wording.hpp"
#include "host/fit/result.hpp"
#include "host/report/fit_figures.hpp"
#include "host/report/pages.hpp"

namespace advest::page {

Table moment_table(const check::Copies& all) {
  Table table{
      "The data beside simulations at the estimates. The error is that of their difference, and z "
      "is the difference over its error. It is small for what the fit has matched.",
      {{"moment"}}};
  for (const char* const heading : {"data", "model", "std. error", "z"})
    table.columns.push_back({heading, Content::number});
  for (const check::Moment& each : find_moments(all)) {
    const double z = each.z();
    table.rows.push_back(
        {{each.name},
         {measured(each.data, each.se).text},
         {measured(each.model, each.se).text},
         {measured(each.se, each.se).text},
         {measured(z, 1).text, "", std::abs(z) > 3 ? Tone::warning : Tone::plain}});
  }
  return table;
}

Page fit_page(const FitResult& result) {
  const std::size_t line_end = result.heading.rfind('\n');
  Page page{result.heading.substr(0, line_end),
            {Paragraph{result.heading.substr(line_end + 1) + '.'}},
            {{"Estimates", "", {parameter_table(result)}}}};
  for (const std::string& note : result.notes)
    page.sections.back().blocks.emplace_back(Paragraph{note});
  if (!check::has_every_estimate(result)) return page;

  const std::map<std::string_view, std::string> headings{{"distribution", "Data and simulations"},
                                                         {"residuals", "Residuals"},
                                                         {"pairs", "Pairs"},
                                                         {"autocorrelation", "Autocorrelation"}};
  const check::Copies all = check::copies_of_all_rows(result);
  for (const FitFigure& figure : fit_figures(all))
    page.sections.push_back({headings.at(figure.kind), "", {Figure{figure.caption, figure.plots}}});
  page.sections.push_back({"Moments", "", {moment_table(all)}});
  return page;
}

}  // namespace advest::page

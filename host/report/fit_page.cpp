// A fit's page: its table, and the data beside simulations from the fitted model.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "host/fit/result.hpp"
#include "host/fit/simulation.hpp"
#include "host/report/pages.hpp"

namespace advest::page {
namespace {

std::vector<double> sorted_finite(std::span<const double> values) {
  std::vector<double> sorted;
  std::ranges::copy_if(values, std::back_inserter(sorted),
                       [](double value) { return std::isfinite(value); });
  std::ranges::sort(sorted);
  return sorted;
}

double quantile_of(const std::vector<double>& sorted, double share) {
  return sorted[std::min(static_cast<std::size_t>(share * static_cast<double>(sorted.size())),
                         sorted.size() - 1)];
}

Plot overlaid_histogram(const std::vector<double>& real, const std::vector<double>& simulated,
                        const std::string& name) {
  const auto bin_count =
      static_cast<std::size_t>(std::clamp(3 * std::cbrt(real.size()), 5.0, 60.0));
  double low = quantile_of(real, 0.002);
  double high = quantile_of(real, 0.998);
  if (low == high) std::tie(low, high) = std::pair{real.front(), real.back()};
  const double width = (high - low) / static_cast<double>(bin_count - 1);
  const auto heights = [&](Series series, const std::vector<double>& sorted) {
    for (std::size_t bin = 0; bin < bin_count; ++bin) {
      const double centre = low + static_cast<double>(bin) * width;
      const auto count = std::ranges::lower_bound(sorted, centre + width / 2) -
                         std::ranges::lower_bound(sorted, centre - width / 2);
      series.points.push_back(
          {centre, static_cast<double>(count) / (static_cast<double>(sorted.size()) * width)});
    }
    return series;
  };
  return {name,
          {name},
          {"density"},
          {heights({Mark::columns, 0, "data"}, real),
           heights({Mark::line, 1, "fitted model"}, simulated)}};
}

Plot paired_quantiles(const std::vector<double>& real, const std::vector<double>& simulated,
                      const std::string& name) {
  const auto n = static_cast<double>(real.size());
  Series dots{Mark::dots, 0};
  double last_rank = -1;
  // Ranks at even steps of the normal quantile, which keeps the tails whole.
  for (int step = -90; step <= 90; ++step) {
    const double rank = std::floor(n * std::erfc(-step / 20.0 / std::numbers::sqrt2) / 2);
    if (std::exchange(last_rank, rank) == rank) continue;
    const double y = real[static_cast<std::size_t>(rank)];
    dots.points.push_back({quantile_of(simulated, (rank + 0.5) / n), y, y, y});
  }
  const double low = dots.points.front().x;
  const double high = dots.points.back().x;
  return {name,
          {"quantile of the fitted model"},
          {"quantile of the data"},
          {{Mark::dashes, grey, "", {{low, low}, {high, high}}}, dots}};
}

Figure simulation_figure(const FitResult& result) {
  constexpr std::size_t outcomes_max = 8;
  const ModelInfo& model = *result.model;
  const RealSample real = thinned(result.sample, 100'000);
  const auto first_covariate =
      real.values.begin() + static_cast<std::ptrdiff_t>(model.outcomes * real.rows);
  const GivenRows covariates({{first_covariate, real.values.end()}, real.rows});
  std::vector<double> theta(model.parameters.size());
  for (std::size_t j = 0; j < theta.size(); ++j) theta[j] = result.parameters[j].estimate;
  const auto size = static_cast<std::uint32_t>(200'000 / real.rows * real.rows);
  const RealSample simulated =
      draw_sample(model, theta, size, result.seed + 1, &covariates, cpu::best_instruction_set());

  Figure figure{
      fmt::format("The data beside {} fresh simulations at the estimates{}. Where the model fits, "
                  "the quantiles lie along the line.{}",
                  size, model.covariates > 0 ? ", and at the data's covariates" : "",
                  model.outcomes > outcomes_max ? " These are the first 8 outcomes." : "")};
  for (std::size_t c = 0; c < std::min(model.outcomes, outcomes_max); ++c) {
    const std::vector<double> data = sorted_finite(real.column(c));
    const std::vector<double> draws = sorted_finite(simulated.column(c));
    if (draws.empty()) continue;
    figure.plots.push_back(overlaid_histogram(data, draws, result.column_names[c]));
    figure.plots.push_back(paired_quantiles(data, draws, result.column_names[c]));
  }
  return figure;
}

}  // namespace

Page fit_page(const FitResult& result) {
  const std::size_t line_end = result.heading.rfind('\n');
  Page page{result.heading.substr(0, line_end),
            {Paragraph{result.heading.substr(line_end + 1) + '.'}},
            {{"Estimates", "", {parameter_table(result)}}}};
  for (const std::string& note : result.notes)
    page.sections.back().blocks.emplace_back(Paragraph{note});
  const auto known = [](const ParameterResult& parameter) {
    return !std::isnan(parameter.estimate);
  };
  if (std::ranges::all_of(result.parameters, known))
    page.sections.push_back({"Data and simulations", "", {simulation_figure(result)}});
  return page;
}

}  // namespace advest::page

// A fit's page: its table, and the data beside simulations from the fitted model.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/fit/result.hpp"
#include "host/fit/simulation.hpp"
#include "host/report/figures.hpp"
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

Plot overlaid_histogram(std::span<const double> real, std::span<const double> simulated,
                        const std::string& name) {
  Plot plot = histogram(real, name, name);
  plot.series[0].label = "data";
  Series model{Mark::line, 1, "fitted model", plot.series[0].points};
  const double width = model.points[1].x - model.points[0].x;
  for (Point& point : model.points) point.y = density_of(simulated, point.x, width);
  plot.series.push_back(model);
  return plot;
}

// Each is as long as the data, since a series may have no steady state.
RealSample simulated_paths(const FitResult& result, std::span<const double> theta,
                           const GivenRows& covariates) {
  const std::size_t n = covariates.sample().rows;
  const std::size_t count = std::clamp<std::size_t>(200'000 / n, 1, 64);
  RealSample all{std::vector<double>(result.model->outcomes * count * n), count * n};
  for (std::size_t i = 0; i < count; ++i) {
    const RealSample path =
        draw_sample(*result.model, theta, static_cast<std::uint32_t>(n), result.seed + 1 + i,
                    &covariates, cpu::best_instruction_set());
    for (std::size_t c = 0; c < result.model->outcomes; ++c)
      std::ranges::copy(path.column(c), &all.values[(c * count + i) * n]);
  }
  return all;
}

Figure simulation_figure(const FitResult& result) {
  constexpr std::size_t outcomes_max = 8;
  const ModelInfo& model = *result.model;
  const RealSample real = model.series ? result.sample : thinned(result.sample, 100'000);
  const auto first_covariate =
      real.values.begin() + static_cast<std::ptrdiff_t>(model.outcomes * real.rows);
  const GivenRows covariates({{first_covariate, real.values.end()}, real.rows});
  std::vector<double> theta(model.parameters.size());
  for (std::size_t j = 0; j < theta.size(); ++j) theta[j] = result.parameters[j].estimate;
  const RealSample simulated =
      model.series
          ? simulated_paths(result, theta, covariates)
          : draw_sample(model, theta, static_cast<std::uint32_t>(200'000 / real.rows * real.rows),
                        result.seed + 1, &covariates, cpu::best_instruction_set());

  Figure figure{
      fmt::format("The data beside {} fresh simulations at the estimates{}. Where the model fits, "
                  "the quantiles lie along the line.{}",
                  simulated.rows, model.covariates > 0 ? ", and at the data's covariates" : "",
                  model.outcomes > outcomes_max ? " These are the first 8 outcomes." : "")};
  for (std::size_t c = 0; c < std::min(model.outcomes, outcomes_max); ++c) {
    const std::vector<double> data = sorted_finite(real.column(c));
    const std::vector<double> draws = sorted_finite(simulated.column(c));
    if (draws.empty()) continue;
    const std::string& name = result.column_names[c];
    figure.plots.push_back(overlaid_histogram(data, draws, name));
    figure.plots.push_back(quantile_plot(data, name, "quantile of the data", "the fitted model",
                                         [&](double share) { return quantile_of(draws, share); }));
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

#include "host/report/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include "host/base/bad_input.hpp"
#include "host/fit/intervals.hpp"
#include "host/study/study.hpp"
#include "host/study/theory.hpp"

namespace advest {
namespace {

constexpr std::uint32_t converged_min = 30;  // With fewer, a spread is itself a guess.

// The expected negative log-likelihood of a fresh point from N(1, 1) under N(theta, 1), where
// theta has this mean squared error.
double expected_nll(double mse) { return (std::log(2 * std::numbers::pi) + 1 + mse) / 2; }

// Applies `verdict_rule`.
void judge(ComparedCell& cell) {
  constexpr double z_max = 3;
  cell.verdict = Verdict::inconclusive;
  if (cell.fits.converged() < converged_min) return;

  const std::string& printed = cell.published.variance;
  const double published = to_number(printed).value_or(not_a_number);
  const auto decimals = static_cast<double>(printed.size() - printed.find('.') - 1);
  const double rounding = std::pow(10, -decimals) / 2;
  const auto [ours, error] = cell.fits.total_variance;
  const double nearest = std::clamp(ours, published - rounding, published + rounding);
  // If the paper ran this estimator, its relative error is ours, rescaled to its replications.
  const double noise =
      error / ours * std::sqrt(1 + 1.0 * cell.fits.converged() / paper_replications);
  cell.z = std::log(ours / nearest) / noise;
  if (std::abs(cell.z) > z_max) {
    cell.verdict = Verdict::differs;
  } else if (z_max * noise <= std::numbers::ln2) {
    cell.verdict = Verdict::agrees;
  }
}

void take_results(ComparedCell& cell, const SavedCell& saved) {
  cell.fits = saved;
  cell.asymptotic_variance = 0;
  for (const Statistics& each : saved.estimates) {
    cell.asymptotic_variance += each.asymptotic_variance;
  }
  if (!cell.published.nll.empty()) {
    const Measured& mse = saved.estimates.front().mse;
    cell.nll = {expected_nll(mse.value), mse.error / 2};
  }
  judge(cell);
}

void take_likelihoods(ComparedCell& cell, const std::vector<double>& values) {
  cell.nll = summarise([&](const auto& use) { std::ranges::for_each(values, use); }).mean;
  std::tie(cell.nll_low, cell.nll_high) = percentile_interval(values, 0.05);
  cell.nll_median = percentile_interval(values, 1).first;
  const double published = to_number(cell.published.nll).value_or(not_a_number);
  const bool within = published >= cell.nll_low && published <= cell.nll_high;
  cell.verdict = within ? Verdict::agrees : Verdict::differs;
  if (values.size() < converged_min) cell.verdict = Verdict::inconclusive;
}

// A fit's last two values are its likelihood and its excess over the oracle's, on the same points.
void compare_likelihoods(Comparison& result) {
  std::vector<double> oracles;
  for (std::size_t index = 0; index < result.cells.size(); ++index) {
    std::vector<double> values;
    std::vector<double> oracle_values;
    for (FitReader fits(result.run, index); fits.next();) {
      if (!fits.converged()) continue;
      const auto scores = fits.estimates().last(2);
      values.push_back(scores[0]);
      oracle_values.push_back(scores[0] - scores[1]);
    }
    if (oracle_values.size() > oracles.size()) oracles = oracle_values;
    result.cells[index].fits.status_counts = result.run.cells[index].status_counts;
    take_likelihoods(result.cells[index], values);
  }
  // The oracle has no keys but its name. The paper's row for it is found by n as well.
  const StudyGrid& grid = result.whole;
  result.oracle.keys.resize(grid.key_columns.size());
  result.oracle.keys[grid.key_index("method")] = "oracle";
  GridCell row = result.oracle;
  row.keys[grid.key_index("n")] = grid.key(grid.cells.front(), "n");
  result.oracle.published = published_figures(*result.table, grid, row);
  take_likelihoods(result.oracle, oracles);
}

}  // namespace

Comparison compare_with_paper(const PaperTable& table, const std::filesystem::path& folder) {
  Comparison result{&table, table.grid(), read_run(folder / table.folder())};
  const StudyGrid& grid = result.run.grid;
  double lambda_max = lambda_max_least;
  for (const std::string& lambda : grid.values("lambda"))
    lambda_max = std::fmax(lambda_max, to_number(lambda).value_or(0));
  const RunOptions overrides{.replications = grid.replications, .seed = grid.seed};
  if (read_recorded_grid(table.up_to(lambda_max), {}, result.run.plan.defaults, overrides).text !=
      grid.text) {
    throw BadInput("{} is not the study of {}; run advest reproduce again",
                   (result.run.folder / "study.toml").string(), table.name());
  }

  for (const GridCell& cell : result.whole.cells)
    result.cells.push_back({cell, published_figures(table, result.whole, cell)});
  if (table.by_likelihood) {
    compare_likelihoods(result);
    return result;
  }
  for (ComparedCell& cell : result.cells) {
    const auto saved = std::ranges::find(grid.cells, cell.keys, &GridCell::keys);
    if (saved == grid.cells.end()) {
      const auto n_variance = find_limit(builtin_cell(result.whole, cell)).n_variance;
      cell.asymptotic_variance = std::reduce(n_variance.begin(), n_variance.end()) / cell.request.n;
    } else {
      take_results(cell, result.run.cells[saved - grid.cells.begin()]);
    }
    if (!cell.published.nll.empty()) cell.asymptotic_nll = expected_nll(cell.asymptotic_variance);
  }
  return result;
}

std::string comparison_csv(std::span<const Comparison> comparisons) {
  constexpr std::array keys{"method", "divergence", "scheme",    "n",
                            "lambda", "model_mean", "pilot_mean"};
  std::string text = "table";
  for (const std::string key : keys) text += ',' + key;
  text +=
      ",converged,published_variance,variance,variance_se,asymptotic_variance,z,verdict"
      ",published_squared_bias,squared_bias,squared_bias_se"
      ",published_nll,nll,nll_se,asymptotic_nll,nll_low,nll_median,nll_high\n";
  const auto field = [](double value) { return std::isnan(value) ? "" : fmt::to_string(value); };
  for (const Comparison& comparison : comparisons) {
    const auto add_row = [&](const ComparedCell& cell) {
      text += std::to_string(comparison.table->number);
      for (const std::string_view key : keys) text += ',' + comparison.whole.key(cell, key);
      for (const std::string& value :
           {cell.fits.replications() > 0 ? std::to_string(cell.fits.converged()) : "",
            cell.published.variance, field(cell.fits.total_variance.value),
            field(cell.fits.total_variance.error), field(cell.asymptotic_variance), field(cell.z),
            std::string(name(cell.verdict)), cell.published.squared_bias,
            field(cell.fits.total_squared_bias.value), field(cell.fits.total_squared_bias.error),
            cell.published.nll, field(cell.nll.value), field(cell.nll.error),
            field(cell.asymptotic_nll), field(cell.nll_low), field(cell.nll_median),
            field(cell.nll_high)}) {
        text += ',' + value;
      }
      text += '\n';
    };
    if (comparison.table->by_likelihood) add_row(comparison.oracle);
    std::ranges::for_each(comparison.cells, add_row);
  }
  return text;
}

}  // namespace advest

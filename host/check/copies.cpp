#include "host/check/copies.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

#include "host/base/current_context.hpp"
#include "kernels/cpu/whole_samples.hpp"

namespace advest::check {
namespace {

// The last replication of all, so that the copies never repeat data that advest simulated.
constexpr std::uint32_t unused_replication = replications_max - 1;

std::vector<std::uint32_t> chosen_rows(std::size_t n, std::size_t rows_max, bool series) {
  constexpr std::size_t run_length = 32;
  std::vector<std::uint32_t> rows(std::min(n, rows_max));
  std::iota(rows.begin(), rows.end(), 0U);
  if (series || n <= rows_max) return rows;
  const std::size_t runs = rows_max / run_length;
  rows.resize(runs * run_length);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t first = i / run_length * n / runs + (n / runs - run_length) / 2;
    rows[i] = static_cast<std::uint32_t>(first + i % run_length);
  }
  return rows;
}

std::vector<double> picked(std::span<const double> column, std::span<const std::uint32_t> rows) {
  std::vector<double> values(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) values[i] = column[rows[i]];
  return values;
}

Outcome surveyed(std::vector<double> real) {
  const bool unobserved = std::erase_if(real, [](double y) { return std::isnan(y); }) > 0;
  if (real.empty()) return {{.unobserved = true}};
  boost::sort::pdqsort_branchless(real.begin(), real.end());
  Outcome outcome{adapted::OutcomeKind::of(real.data(), real.size(), unobserved)};
  outcome.low = real.front();
  outcome.high = real.back();
  std::vector<std::pair<std::size_t, double>> common;
  for (std::size_t first = 0, end = 0; first < real.size(); first = end) {
    while (end < real.size() && real[end] == real[first]) ++end;
    const std::size_t count = end - first;
    if (outcome.discrete || outcome.is_heap(real[first]) ||
        (count >= 5 && 20 * count >= real.size()))
      common.emplace_back(count, real[first]);
  }
  std::ranges::sort(common, std::greater());
  common.resize(std::min<std::size_t>(common.size(), Outcome::levels_max));
  for (const auto& each : common) outcome.levels.push_back(each.second);
  std::ranges::sort(outcome.levels);
  return outcome;
}

// Moves each value to the one that the data would show for it.
void round_as_data(Outcome& outcome) {
  const std::vector<double>& levels = outcome.levels;
  if (levels.empty() && outcome.grid == 0) return;
  const auto is_whole = [](double y) { return y == std::floor(y); };
  const bool whole_levels = std::ranges::all_of(levels, is_whole);
  const double tolerance = outcome.heap_tolerance();
  for (double& y : outcome.values) {
    if (std::isnan(y)) continue;
    if (outcome.discrete) {
      if (whole_levels && is_whole(y)) continue;  // It may be a count that the data lack.
      std::size_t level = 0;
      for (std::size_t c = 0; c < outcome.cut_count; ++c) level += y > outcome.cuts[c] ? 1 : 0;
      y = levels[level];
      continue;
    }
    if (outcome.grid > 0 && outcome.is_ordinary(y))
      y = outcome.origin + outcome.grid * std::rint((y - outcome.origin) / outcome.grid);
    for (const double level : levels)
      y = std::abs(y - level) <= std::max(tolerance, 0.01 * outcome.grid) ? level : y;
  }
}

// Where the model leaves nothing unobserved, the data's gaps are no part of it.
void share_gaps(Outcome& outcome, std::size_t width) {
  Values& values = outcome.values;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (std::isnan(values[at]) && at % width != 0) return;
  }
  outcome.unobserved = false;
  for (std::size_t at = 0; at < values.size(); at += width) {
    if (std::isnan(values[at])) std::fill_n(&values[at], width, not_a_number);
  }
}

}  // namespace

bool Outcome::is_heap(double level) const {
  return std::ranges::count(std::span(heaps).first(heap_count), level) > 0;
}

std::vector<double> Copies::covariate(std::size_t index) const {
  return picked(fit->sample.column(outcomes.size() + index), rows);
}

std::vector<double> Copies::fitted_mean(std::size_t outcome) const {
  const Outcome& of = outcomes[outcome];
  std::vector<double> means(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    double sum = 0;
    double count = 0;
    for (const double y : std::span(of.values).subspan(row * width, width)) {
      if (std::isnan(y)) continue;
      sum += std::clamp(y, of.low, of.high);
      ++count;
    }
    means[row] = count > 0 ? sum / count : of.median;
  }
  return means;
}

Values Copies::at_points(std::span<const double> by_row) const {
  Values values(rows.size() * width);
  for (std::size_t row = 0; row < rows.size(); ++row)
    std::fill_n(&values[row * width], width, by_row[row]);
  return values;
}

Values Copies::lagged(const Values& values, std::size_t lag) const {
  Values earlier(values.size(), not_a_number);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (follows(row, lag)) std::copy_n(&values[(row - lag) * width], width, &earlier[row * width]);
  }
  return earlier;
}

Values flags(const Values& values, double level) {
  Values found(values.size());
  std::ranges::transform(values, found.begin(), [&](double y) {
    if (std::isnan(y)) return std::isnan(level) ? 1 : not_a_number;
    return y == level ? 1.0 : 0.0;
  });
  return found;
}

bool has_every_estimate(const FitResult& fit) {
  return std::ranges::none_of(
      fit.parameters, [](const ParameterResult& each) { return std::isnan(each.estimate); });
}

std::optional<Copies> simulate_copies(const FitResult& fit, std::size_t rows_max,
                                      std::size_t count) {
  const ModelInfo& model = *fit.model;
  Copies copies{&fit, count + 1, chosen_rows(fit.sample.rows, rows_max, model.series.has_value())};
  const std::size_t rows = copies.rows.size();
  const std::size_t points = rows * count;
  std::vector<double> theta(model.parameters.size());
  for (std::size_t j = 0; j < theta.size(); ++j) theta[j] = fit.parameters[j].estimate;

  std::vector<double> drawn(model.columns() * points);
  for (std::size_t c = model.outcomes; c < model.columns(); ++c) {
    const std::span<const double> column = fit.sample.column(c);
    for (std::size_t row = 0; row < rows; ++row)
      std::fill_n(&drawn[c * points + row * count], count, column[copies.rows[row]]);
  }
  const Draw<double> draw{
      &model, theta, 1, static_cast<std::uint32_t>(points), drawn, fit.seed, unused_replication};
  const cpu::InstructionSet widest = context().resources.widest();
  const bool failed = model.series
                          ? !cpu::draw_paths(draw, static_cast<std::uint32_t>(count), widest)
                          : static_cast<bool>(cpu::Backend(1, widest, context().stop).draw(draw));
  check_interrupt();
  if (failed) return std::nullopt;

  for (std::size_t c = 0; c < model.outcomes; ++c) {
    const std::vector<double> real = picked(fit.sample.column(c), copies.rows);
    Outcome& outcome = copies.outcomes.emplace_back(surveyed(real));
    outcome.values.resize(rows * copies.width);
    for (std::size_t row = 0; row < rows; ++row) {
      double* const first = &outcome.values[row * copies.width];
      *first = real[row];
      std::copy_n(&drawn[c * points + row * count], count, first + 1);
    }
    if (outcome.unobserved) share_gaps(outcome, copies.width);
    round_as_data(outcome);
  }
  return copies;
}

}  // namespace advest::check

// The table of ratios of mean squared error between cells that were fitted to the same draws.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "host/base/bad_input.hpp"
#include "host/base/pair_sums.hpp"
#include "host/base/spelling.hpp"
#include "host/report/labels.hpp"
#include "host/report/pages.hpp"

namespace advest::page {
namespace {

// The values that mark a baseline cell; empty for the keys that --baseline does not name.
Keys baseline_keys(const StudyGrid& grid, std::span<const std::string> baseline) {
  const TextList& columns = grid.key_columns;
  Keys keys(columns.size());
  for (const std::string& option : baseline) {
    const std::size_t equals = option.find('=');
    if (equals == std::string::npos) {
      throw BadInput("--baseline {}: must be KEY=VALUE, such as method=age", option);
    }
    const auto column = find_spelling(option.substr(0, equals), columns);
    if (!column) {
      throw BadInput("--baseline {}: the keys of this study are {}", option,
                     fmt::join(columns, ", "));
    }
    std::string& key = keys[*column];
    if (!key.empty()) throw BadInput("--baseline {}: {} is given twice", option, columns[*column]);
    const std::string typed = option.substr(equals + 1);
    const TextList values = grid.values(columns[*column]);
    for (const std::string& value : values) {
      // Spelling ignores hyphens, so it would take -1 for 1.
      if (to_number(value) ? same_field(typed, value) : same_spelling(typed, value)) key = value;
    }
    if (key.empty()) {
      throw BadInput("--baseline {}: the values of {} in this study are [{}]", option,
                     columns[*column], fmt::join(values, ", "));
    }
  }
  return keys;
}

// Of a cell's squared errors a to its baseline's b. By the delta method, the error is that of the
// mean of a - ratio b, over the mean of b.
Measured ratio_of(const PairSums& sums) {
  if (!(sums.b > 0)) return {};
  const double value = sums.a / sums.b;
  if (sums.count < 2) return {value};
  const double squares = std::fmax(sums.aa - 2 * value * sums.ab + value * value * sums.bb, 0);
  return {value, std::sqrt(squares * sums.count / (sums.count - 1)) / sums.b};
}

// Adds a row for each estimate that the cell shares with its baseline.
void compare_cells(const SavedRun& run, std::size_t cell, std::size_t base, Table& table) {
  const auto& our_names = run.grid.cells[cell].estimate_names;
  const auto& their_names = run.grid.cells[base].estimate_names;
  std::vector<std::tuple<std::size_t, std::size_t, PairSums>> shared;  // By both positions.
  for (std::size_t i = 0; i < our_names.size(); ++i) {
    for (std::size_t j = 0; j < their_names.size(); ++j) {
      if (our_names[i] == their_names[j]) shared.emplace_back(i, j, PairSums{});
    }
  }
  FitReader ours(run, cell);
  FitReader theirs(run, base);
  while (ours.next() && theirs.next()) {
    if (!ours.converged() || !theirs.converged()) continue;
    for (auto& [i, j, sums] : shared) {
      const Statistics& reference = run.cells[base].estimates[j];
      const double unit = reference.mse.value;  // Keeps fourth powers in range.
      sums.add(1, std::pow(ours.estimates()[i] - run.cells[cell].estimates[i].target, 2) / unit,
               std::pow(theirs.estimates()[j] - reference.target, 2) / unit);
    }
  }
  const Keys keys = merged(run.grid.cells[cell].keys, run.grid.cells[base].keys);
  for (const auto& [i, j, sums] : shared) {
    Measured ratio = ratio_of(sums);
    // Two routes to one estimate differ by rounding, which would print as a dozen digits.
    if (ratio.error < 1e-5 * ratio.value) ratio.error = 0;
    begin_row(table, run.grid, keys);
    table.add({"parameter"}, {our_names[i]});
    table.add({"ratio", Content::number_and_error}, entry(ratio));
    table.add({"pairs", Content::number}, {fmt::to_string(sums.count)});
  }
}

}  // namespace

Table ratio_table(const SavedRun& run, std::span<const std::string> baseline) {
  const std::vector<GridCell>& cells = run.grid.cells;
  const Keys marks = baseline_keys(run.grid, baseline);
  const auto is_base = [&](const GridCell& cell) { return merged(marks, cell.keys) == cell.keys; };
  std::vector<std::size_t> bases;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (is_base(cells[index])) bases.push_back(index);
  }

  Table table{fmt::format(
      "Each cell's mean squared error over that of the baseline, {}, on the same draws. "
      "Above 1, the baseline is better. A pair is a replication in which both "
      "converged, and each is measured from its own target.",
      comma_list(baseline))};
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (is_base(cells[index])) continue;
    const Keys wanted = merged(marks, cells[index].keys);
    const auto exact =
        std::ranges::find_if(bases, [&](std::size_t base) { return cells[base].keys == wanted; });
    const auto suits = [&](std::size_t base) { return compatible(cells[base].keys, wanted); };
    // Failing that, adapted at its default lambda goes with the paper's methods at theirs.
    const bool any_suits = std::ranges::any_of(bases, suits);
    const auto nearly_suits = [&](std::size_t base) {
      return !any_suits && compatible(run.grid.with_fixed_lambda(cells[base].keys),
                                      run.grid.with_fixed_lambda(wanted));
    };
    for (const std::size_t base : bases) {
      if (exact == bases.end() ? suits(base) || nearly_suits(base) : base == *exact) {
        compare_cells(run, index, base, table);
      }
    }
  }
  if (table.rows.empty()) {
    throw BadInput("--baseline {}: {}", fmt::join(baseline, " "),
                   bases.empty() ? "no cell has all of these"
                                 : "no other cell estimates the same thing, so there is no ratio");
  }
  return table;
}

}  // namespace advest::page

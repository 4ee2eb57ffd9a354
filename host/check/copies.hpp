// The real rows beside simulations of them from the fitted model. If the model is right, a row's
// real outcome is just one more of its copies, and every check of the model rests on that.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/adapted/outcome_kind.hpp"
#include "host/types/results.hpp"

namespace advest::check {

// A number for each point: row by row, the real one and then its copies. NaN is not observed.
using Values = std::vector<double>;

// Simulations are rounded as the data were, so that equal values compare equal.
struct Outcome : adapted::OutcomeKind {
  Values values{};
  // In order: every level of a discrete outcome, or else the few values that many rows share.
  std::vector<double> levels{};
  double low = 0;  // The range of the data.
  double high = 0;

  [[nodiscard]] bool is_heap(double level) const;
};

struct Copies {
  const FitResult* fit;
  std::size_t width;                // The points in a row. In a series, each copy is a path.
  std::vector<std::uint32_t> rows;  // Their places in the data.
  std::vector<Outcome> outcomes{};

  [[nodiscard]] bool is_series() const { return fit->model->series.has_value(); }
  [[nodiscard]] double weight(std::size_t row) const {
    return fit->sample.weights.empty() ? 1 : fit->sample.weights[rows[row]];
  }
  // Whether the row `lag` places before this one was as far before it in the data.
  [[nodiscard]] bool follows(std::size_t row, std::size_t lag) const {
    return row >= lag && rows[row] - rows[row - lag] == lag;
  }

  // These give a number for each row.
  [[nodiscard]] std::vector<double> covariate(std::size_t index) const;
  // The mean of an outcome's points, each kept within the data's range. The real one counts too, or
  // the noise of this mean would be correlated with the residual.
  [[nodiscard]] std::vector<double> fitted_mean(std::size_t outcome) const;

  // Each row's number, at all of its points.
  [[nodiscard]] Values at_points(std::span<const double> by_row) const;
  [[nodiscard]] Values lagged(const Values& values, std::size_t lag) const;
};

// 1 where a value is `level`, and 0 where it is another. A level of NaN flags the unobserved.
Values flags(const Values& values, double level);

bool has_every_estimate(const FitResult& fit);

// One call of the simulator, for `count` copies of at most `rows_max` rows: runs of neighbours from
// all over the data, or a series' first periods. There is no value if the simulator fails.
std::optional<Copies> simulate_copies(const FitResult& fit, std::size_t rows_max,
                                      std::size_t count);

}  // namespace advest::check

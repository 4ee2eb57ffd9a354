// One batch of a cell in memory, and the library calls' arguments for it. Both runners use this.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "engine/math/arena.hpp"
#include "host/base/current_context.hpp"
#include "host/run/runner.hpp"

namespace advest {

inline void require(Error error) {
  check_interrupt();
  if (error) throw std::runtime_error(error.message);
}

// Calls `use` with a float or a double.
template <class Use>
auto with_precision(const Cell& cell, const Use& use) {
  return cell.precision == Precision::single ? use(0.0F) : use(0.0);
}

// Both the simulations of adapted and its features grow in number with the parameters.
inline double adapted_cost(const Cell& cell) {
  const ModelInfo& model = *cell.problem.model;
  const bool simple = model.covariates == 0 && model.latents.size() == 1;
  const double points = std::max(simple ? 4096.0 + cell.n : 32'768 + 8.0 * cell.n, 1.0 * cell.m);
  const auto width = static_cast<double>(1 + cell.fitted_count());
  return 4 * points * width * width * static_cast<double>(model.outcomes);
}

// A rough cost of one fit, for sizing batches and for the progress bar. The unit is about the work
// of one point in a small Newton fit.
inline double fit_cost(const Cell& cell) {
  if (is_adaptive(cell.options.method)) return adapted_cost(cell) + 2.0 * cell.nll_points;
  const auto cost = [&](const Options& options) {
    const double passes =
        options.steps * (options.solver == Algorithm::adam ? options.updates + 1.0 : 1);
    if (cell.problem.has_network(options.method))
      return passes * (1 + cell.problem.plan().weight_count() / 50.0);
    const auto unknowns =
        static_cast<double>(cell.problem.feature_count(options.method) + cell.fitted_count());
    const double width = std::max(unknowns / 5, 1.0) + unknowns * unknowns / 100;
    return width * (options.solver == Algorithm::newton ? 1 : 1 + passes / 5);
  };
  const double placing = cell.places_by_model() ? adapted_cost(cell) / 4 : 0;
  return placing +
         (500.0 + cell.n + cell.m) *
             (cost(cell.options) + (cell.pilot ? cost(cell.pilot->options) : 0)) +
         2.0 * cell.nll_points;
}

// `count` fits of one cell. This is all that the sizes of a batch's buffers depend on.
struct BatchShape {
  const Work& work;
  const Cell& cell;
  std::uint32_t count;

  [[nodiscard]] std::size_t sample_size() const { return cell.problem.model->columns() * cell.n; }

  [[nodiscard]] std::size_t weight_count() const { return cell.weighted ? cell.n : 0; }

  // Writes the columns that come from data, if any do, in host memory.
  template <class Real>
  void fill_given(std::uint32_t first_replication, std::span<Real> x,
                  std::span<Real> weights = {}) const {
    for (std::uint32_t i = 0; i < count && cell.given != nullptr; ++i) {
      cell.given->fill(work.seed, first_replication + i, cell.n,
                       x.subspan(i * sample_size(), sample_size()),
                       weights.subspan(i * weight_count(), weight_count()));
    }
  }

  // The cell's fit or its pilot's, without the samples. That is enough to size a workspace.
  template <class Real>
  [[nodiscard]] Batch<Real> batch(bool of_pilot = false) const {
    Batch<Real> result = cell.batch<Real>(of_pilot);
    result.count = count;
    result.seed = work.seed;
    return result;
  }

  // The largest `size(batch)` of the cell's one or two fits.
  template <class Real, class Size>
  [[nodiscard]] std::size_t largest(const Size& size) const {
    return std::max(size(batch<Real>()), size(batch<Real>(true)));
  }
};

inline Results carve_results(Arena& arena, const BatchShape& shape) {
  const std::size_t size = shape.count * shape.cell.fitted_count();
  const std::size_t p = shape.cell.parameters().size();
  const bool adapted = is_adaptive(shape.cell.options.method);
  const std::size_t trace_size = adapted ? 0 : shape.work.trace_size;
  const std::size_t covariance_size =
      shape.cell.derived.empty() ? 0 : size * shape.cell.fitted_count();
  return {.reports = arena.take<Report>(shape.count),
          .estimates = arena.take<double>(size),
          .standard_errors = arena.take<double>(size),
          .covariances = arena.take<double>(covariance_size),
          .trace = arena.take<TraceStep>(trace_size),
          .trace_thetas = arena.take<double>(trace_size * p),
          .misfits = arena.take<Misfit>(adapted ? shape.count : 0),
          .intervals = arena.take<double>(adapted ? 2 * size : 0),
          .findings = arena.take<Findings>(adapted ? shape.count : 0)};
}

template <class Real>
struct BatchBuffers {
  Results results;  // First, so that one copy brings them all back from a device.
  std::span<Real> x;
  std::span<Real> weights;
  std::span<std::byte> workspace;

  static BatchBuffers carve(Arena& arena, const BatchShape& shape, std::size_t workspace_size) {
    return {.results = carve_results(arena, shape),
            .x = arena.take<Real>(shape.count * shape.sample_size()),
            .weights = arena.take<Real>(shape.count * shape.weight_count()),
            .workspace = arena.take<std::byte>(workspace_size)};
  }

  [[nodiscard]] Draw<Real> draw(const BatchShape& shape, std::uint32_t first_replication) const {
    return {.model = shape.cell.truth,
            .parameters = shape.cell.truth_parameters,
            .count = shape.count,
            .n = shape.cell.n,
            .x = x,
            .seed = shape.work.seed,
            .first_replication = first_replication};
  }

  // Calls `fit_batch(batch, results, workspace)` for the pilot, if there is one, and then for the
  // cell.
  template <class Fit>
  void fit(const BatchShape& shape, std::uint32_t first_replication, const Fit& fit_batch) const {
    for (const bool of_pilot : {true, false}) {
      if (of_pilot && !shape.cell.pilot) continue;
      Batch<Real> batch = shape.batch<Real>(of_pilot);
      batch.first_replication = first_replication;
      batch.x = x;
      batch.weights = weights;
      if (shape.cell.pilot && !of_pilot) batch.pilots = results.estimates;
      require(fit_batch(batch, results, workspace));
    }
  }
};

// The number of fits in a batch: enough to make about `cost`, and at least `count_min`, but no more
// than any part has.
inline std::uint32_t batch_size(const Work& work, const Cell& cell, double cost, double count_min) {
  const double count = std::max(cost / fit_cost(cell), count_min);
  return static_cast<std::uint32_t>(std::min<double>(count, work.longest_part));
}

// Calls `use(shape, first_replication)` for each batch of a part.
template <class Use>
void for_each_batch(const Work& work, Part part, std::uint32_t size, const Use& use) {
  for (std::uint32_t first = part.first; first < part.end(); first += size) {
    use(BatchShape{work, work.cells[part.cell], std::min(size, part.end() - first)}, first);
  }
}

}  // namespace advest

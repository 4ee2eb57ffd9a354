#include "host/run/cross_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "host/base/current_context.hpp"

namespace advest {
namespace {

// Rounding can turn one way of finding no root into another, so they all count as the same.
Status outcome(Status status) {
  const bool rootless = status == Status::separable || status == Status::unstable_root;
  return rootless ? Status::no_root : status;
}

// Half the range of one parameter's estimates. Without two of them there is nothing to go by.
double half_range(std::span<const double> estimates, std::size_t j, std::size_t p) {
  double low = infinity;
  double high = -infinity;
  for (std::size_t i = j; i < estimates.size(); i += p) {
    low = std::fmin(low, estimates[i]);
    high = std::fmax(high, estimates[i]);
  }
  return high > low ? (high - low) / 2 : infinity;
}

}  // namespace

CrossCheck::CrossCheck(const Work& work, Runner& cpu, std::size_t budget) {
  const std::size_t count = std::min<std::size_t>(work.parts.size(), 16);
  for (std::size_t i = 0; i < count; ++i) {
    const Part part = work.parts[count == 1 ? 0 : i * (work.parts.size() - 1) / (count - 1)];
    if (expected_.contains(part.cell)) continue;
    const Work sample =
        Work::of(work.cells.subspan(part.cell, 1), work.seed, part.first, std::min(part.count, 3U));
    const MemoryNeed memory = need(cpu, sample);
    fit_count_ += sample.longest_part;
    Expected& expected = expected_[part.cell];
    expected.first_replication = part.first;
    cpu.run(sample, std::clamp(budget, memory.minimum, memory.useful), [&](const auto& batch) {
      const Results& results = batch.results;
      for (const Report& report : results.reports) expected.statuses.push_back(report.status);
      std::ranges::copy(results.estimates, std::back_inserter(expected.estimates));
      std::ranges::copy(results.standard_errors, std::back_inserter(expected.standard_errors));
    });
  }
}

void CrossCheck::compare(const FinishedBatch& batch) {
  const auto found = expected_.find(batch.cell);
  if (found == expected_.end() || batch.first_replication < found->second.first_replication) return;
  Expected& expected = found->second;
  const Results& results = batch.results;
  const std::size_t p = results.estimates.size() / results.reports.size();
  const std::size_t first = batch.first_replication - expected.first_replication;

  for (std::size_t i = 0; i < results.reports.size() && first + i < expected.statuses.size(); ++i) {
    // Two unfinished descents need not end near each other: one that oscillates amplifies rounding.
    const Status status = results.reports[i].status;
    const bool converged = status == Status::converged;
    bool same = outcome(status) == outcome(expected.statuses[first + i]);
    for (std::size_t j = 0; same && converged && j < p; ++j) {
      const std::size_t at = (first + i) * p + j;
      const double error = expected.standard_errors[at];
      const double gap = std::abs(results.estimates[i * p + j] - expected.estimates[at]);
      // A network has no standard errors.
      same = std::isnan(error)
                 ? gap <= half_range(expected.estimates, j, p)
                 : gap <= 0.1 * error &&
                       std::abs(results.standard_errors[i * p + j] - error) <= 0.1 * error;
    }
    if (same) continue;
    ++difference_count_;
    if (++expected.difference_count > 1 ||
        difference_count_ > std::max<std::size_t>(fit_count_ / 2, 1)) {
      throw std::runtime_error(fmt::format(
          "the GPU and the CPU disagree on replication {} of cell {}, so no results were written; "
          "use {}, and run ./dev gpu to test this card",
          batch.first_replication + i, batch.cell + 1, spelled("backend", "cpu")));
    }
  }
}

}  // namespace advest

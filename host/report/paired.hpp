// Ratios of mean squared error between cells that were fitted to the same draws.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "host/report/saved_run.hpp"

namespace advest {

// A value for each key column.
using Keys = TextList;

// A cell that ignores a key, and so leaves it empty, goes with any value of it.
bool compatible(const Keys& a, const Keys& b);
// `a`, with its empty keys taken from `b`.
Keys merged(Keys a, const Keys& b);

struct PairedRatio {
  Keys keys;  // The cell's, and the baseline's where the cell has none.
  std::string estimate;
  std::uint32_t pairs;  // Replications in which both converged.
  Measured ratio;       // The cell's over the baseline's.
};

// Each of `baseline` is KEY=VALUE. Throws BadInput if they leave nothing to compare.
std::vector<PairedRatio> paired_ratios(const SavedRun& run, std::span<const std::string> baseline);

}  // namespace advest

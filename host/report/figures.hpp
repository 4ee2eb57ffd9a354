// The figures of a run. Each shows a bounded part of it, and its caption says when that is not all.
#pragma once

#include <cstddef>
#include <optional>

#include "host/report/page.hpp"
#include "host/report/saved_run.hpp"

namespace advest::page {

// A variance with its 95% interval, which is taken on the log scale so that it stays positive.
Point variance_point(double x, const Measured& variance);

// Fills in the cell's limiting variance between the `known` values, which are at several lambda.
// It is that of one estimate, or without one, the sum over all. A header's model is never run, so
// its curve has only the known values.
std::vector<Point> theory_curve(const StudyGrid& grid, const GridCell& point,
                                std::vector<Point> known, std::optional<std::size_t> estimate);
bool has_infinity(const Series& series);

double normal_density(double x, double mean, double sd);

// No plots if no cell has a neighbour in lambda.
Figure variance_figure(const SavedRun& run);
Figure distribution_figure(const SavedRun& run, std::size_t estimate_count_max);
Figure coverage_figure(const SavedRun& run);

}  // namespace advest::page

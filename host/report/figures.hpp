// The figures of a run, and the parts that other figures share with them. Each shows a bounded part
// of it, and its caption says when that is not all.
#pragma once

#include <cstddef>
#include <optional>

#include "host/report/page.hpp"
#include "host/report/saved_run.hpp"

namespace advest::page {

inline constexpr double z_95 = 1.96;  // Half the width of a 95% interval, in standard errors.

// Where a cell is drawn along a key. A cell that ignores the key is drawn at each of its values.
std::vector<double> positions(const StudyGrid& grid, const GridCell& cell, std::string_view key);

// A variance with its 95% interval, which is taken on the log scale so that it stays positive.
Point variance_point(double x, const Measured& variance);

// Fills in the cell's limiting variance between the `known` values, which are at several lambda.
// It is that of one estimate, or without one, the sum over all. A header's model is never run, so
// its curve has only the known values.
std::vector<Point> theory_curve(const StudyGrid& grid, const GridCell& point,
                                std::vector<Point> known, std::optional<std::size_t> estimate);
bool has_infinity(const Series& series);

double normal_density(double x, double mean, double sd);

using Function = std::function<double(double)>;
// Gives the series points of the function, from `low` to `high`.
Series traced(Series series, double low, double high, const Function& function);

// These take a sorted sample. The first gives the value that has this share of it below.
double quantile_of(std::span<const double> sorted, double share);
// The share of the values that lie within `width` around x, over that width.
double density_of(std::span<const double> sorted, double x, double width);
// It leaves out values that are far from the rest, and its axis says how many. If the values lie
// on a `grid`, each bin takes the same number of its points.
Plot histogram(std::span<const double> sorted, const std::string& title, const std::string& name,
               double grid = 0);
// Against the quantiles of `other`, which `quantile` gives.
Plot quantile_plot(std::span<const double> sorted, const std::string& title,
                   const std::string& name, const std::string& other, const Function& quantile);

// No plots if no cell has a neighbour in lambda.
Figure variance_figure(const SavedRun& run);
Figure distribution_figure(const SavedRun& run, std::size_t estimate_count_max);
Figure coverage_figure(const SavedRun& run);

}  // namespace advest::page

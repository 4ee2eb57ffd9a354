// What the page on a run, a fit or a reproduction says, and the parts that they share.
#pragma once

#include <span>
#include <string>

#include "host/report/comparison.hpp"
#include "host/report/page.hpp"
#include "host/report/saved_run.hpp"
#include "host/types/results.hpp"

namespace advest::page {

Page run_page(const SavedRun& run, std::span<const std::string> baseline);

// Each of `baseline` is KEY=VALUE. Throws BadInput if they leave nothing to compare.
Table ratio_table(const SavedRun& run, std::span<const std::string> baseline);
// A table by status, or a sentence if no fit failed.
Block failures(const SavedRun& run);

// The fit's table, and the data beside simulations from the fitted model.
Page fit_page(const FitResult& result);

// One of the paper's tables, with our figures beside the published ones.
Table comparison_table(const Comparison& comparison);
// The number of cells of each verdict.
Table verdict_table(std::span<const Comparison> comparisons);
// Names the cells that were not run. Empty if there are none.
std::string omissions(std::span<const Comparison> comparisons);

Page paper_page(std::span<const Comparison> comparisons, std::span<const std::string> baseline);

// Such as "f-GAN, KL": what tells a cell of a table from the others in its row.
std::string estimator_label(const StudyGrid& grid, const GridCell& cell);

// A table's variances or likelihoods: the published ones, ours, and the theory's if it has any.
Figure comparison_figure(const Comparison& comparison);

// The paper's Figures 1 and 2, which come from the theory alone.
Figure scheme_covariance_figure();
Figure best_fit_figure();

}  // namespace advest::page

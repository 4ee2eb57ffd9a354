// The figures of a reproduction.
#pragma once

#include "host/report/comparison.hpp"
#include "host/report/page.hpp"

namespace advest::page {

// Such as "f-GAN, KL": what tells a cell of a table from the others in its row.
std::string estimator_label(const Study& study, const Cell& cell);

// A table's variances: published, ours and the theory's.
Figure comparison_figure(const Comparison& comparison);

// The paper's Figures 1 and 2, which come from the theory alone.
Figure scheme_covariance_figure();
Figure best_fit_figure();

}  // namespace advest::page

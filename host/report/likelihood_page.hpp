// The table and the figure of a comparison by likelihood.
#pragma once

#include "host/report/comparison.hpp"
#include "host/report/page.hpp"

namespace advest::page {

Table likelihood_table(const Comparison& comparison);
Figure likelihood_figure(const Comparison& comparison);

}  // namespace advest::page

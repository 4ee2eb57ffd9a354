// The report on a reproduction.
#pragma once

#include <span>
#include <string>

#include "host/report/comparison.hpp"
#include "host/report/page.hpp"

namespace advest::page {

Entry verdict_entry(Verdict verdict);
Table comparison_table(const Comparison& comparison);
// The number of cells of each verdict.
Table verdict_table(std::span<const Comparison> comparisons);
// Names the cells that were not run. Empty if there are none.
std::string omissions(std::span<const Comparison> comparisons);

Page paper_page(std::span<const Comparison> comparisons, std::span<const std::string> baseline);

}  // namespace advest::page

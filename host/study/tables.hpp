// A study's results as tables: those in replications.csv and summary.csv, and that of theory.
#pragma once

#include <span>

#include "host/study/grid.hpp"
#include "host/study/journal.hpp"
#include "host/study/plan.hpp"
#include "host/study/summary.hpp"
#include "host/types/table.hpp"

namespace advest {

// The columns of replications.csv, with no rows yet. There are two for each estimate of any cell.
Table replications_table(const StudyGrid& grid);
void add_replication(Table& table, const StudyGrid& grid, std::size_t cell, const Row& row);
// Hands over the text of replications.csv, with those of the plan's rows that the journal has, and
// returns their number. Its memory does not grow with them.
std::uint64_t write_replications(const StudyGrid& grid, const Journal& journal, const RunPlan& plan,
                                 const std::function<void(std::string_view)>& write);

Table summary_table(const StudyGrid& grid, std::span<const CellSummary> summaries);
Table theory_table(const StudyGrid& grid, std::span<const Limit> limits);

}  // namespace advest

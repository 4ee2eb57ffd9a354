// A study and its results as text for a terminal.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "host/run/runner.hpp"
#include "host/study/study.hpp"
#include "host/study/summary.hpp"

namespace advest {

std::string summary_view(const StudyGrid& grid, std::span<const CellSummary> summaries,
                         std::span<const Limit> limits);
// A line for each reason why theory left a value out.
std::string gaps_view(const StudyGrid& grid, std::span<const Limit> limits);
std::string plan_view(const LoadedStudy& study, const Runner& runner, const Work& work,
                      std::size_t budget);
std::string trace_view(const LoadedStudy& study, const FinishedBatch& batch);
std::string hardware_view(const Hardware& hardware);

}  // namespace advest

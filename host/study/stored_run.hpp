// A run's folder as its journal has it, finished or not. Reading it neither compiles nor runs a
// model, so it works whatever has changed since.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "host/study/journal.hpp"
#include "host/study/plan.hpp"

namespace advest {

// Each of these throws BadInput if the folder is damaged, or holds parts of different runs.
RunPlan stored_plan(const std::filesystem::path& folder);
StudyGrid stored_grid(const std::filesystem::path& folder, const RunPlan& plan);
Journal stored_journal(const std::filesystem::path& folder, const RunPlan& plan,
                       const StudyGrid& grid);

// Hands over the rows that the folder's journal has, as replications.csv would give them.
void write_stored_rows(const std::filesystem::path& folder,
                       const std::function<void(std::string_view)>& write);

}  // namespace advest

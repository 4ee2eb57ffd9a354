#include "host/study/stored_run.hpp"

#include "host/base/csv.hpp"
#include "host/study/folder_files.hpp"
#include "host/study/format_1.hpp"
#include "host/study/tables.hpp"

namespace advest {
namespace {

// Empty unless the study has the plan's identity.
std::optional<StudyGrid> matching_grid(const Study& study, const RunPlan& plan) {
  const auto seed = plan.study.find("seed");
  if (seed == plan.study.end()) return std::nullopt;
  const RunOptions overrides{.replications = plan.replications,
                             .seed = parsed<std::uint64_t>(seed->second)};
  StudyGrid grid = read_recorded_grid(study, plan.models, plan.defaults, overrides);
  const auto is_recorded = [&](const auto& entry) {
    const auto recorded = plan.study.find(entry.first);
    return recorded == plan.study.end() ? grid.defaults.contains(entry.first)
                                        : recorded->second == entry.second;
  };
  const auto is_read = [&](const auto& entry) {
    return entry.first.starts_with("the ") || grid.identity.contains(entry.first);
  };
  if (!std::ranges::all_of(grid.identity, is_recorded) || !std::ranges::all_of(plan.study, is_read))
    return std::nullopt;
  return grid;
}

}  // namespace

RunPlan stored_plan(const std::filesystem::path& folder) {
  const std::optional<RunPlan> plan = read_plan(plan_file(folder));
  if (plan) return *plan;
  throw BadInput("{} is not a run's folder: it has no journal/plan.json", folder.string());
}

StudyGrid stored_grid(const std::filesystem::path& folder, const RunPlan& plan) {
  const std::filesystem::path saved = folder / study_file;
  if (plan.format > 1) return read_recorded_grid({saved, plan.text}, plan.models);
  try {
    if (auto grid = matching_grid({saved}, plan)) return std::move(*grid);
  } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): the plan may say enough.
  }
  if (const std::string text = format_1::study_text(plan); !text.empty()) {
    if (auto grid = matching_grid({plan_file(folder), text}, plan)) return std::move(*grid);
  }
  throw BadInput("{} does not say which cells its run has; copy that run's study file to {}",
                 plan_file(folder).string(), saved.string());
}

Journal stored_journal(const std::filesystem::path& folder, const RunPlan& plan,
                       const StudyGrid& grid) {
  JournalOwner owner{plan.id, {}, plan.format == 1};
  for (const GridCell& cell : grid.cells)
    owner.estimate_counts.push_back(cell.estimate_names.size());
  Journal journal(journal_folder(folder), std::move(owner));
  if (plan.format == 1) format_1::check_journal(folder, plan, grid, journal);
  return journal;
}

void write_stored_rows(const std::filesystem::path& folder,
                       const std::function<void(std::string_view)>& write) {
  const RunPlan plan = stored_plan(folder);
  const StudyGrid grid = stored_grid(folder, plan);
  const std::uint64_t count =
      write_replications(grid, stored_journal(folder, plan, grid), plan, write);
  const std::uint64_t wanted = grid.cells.size() * plan.part(0).count;
  if (count < wanted) tell("{} holds {} of its run's {} fits.\n", folder.string(), count, wanted);
}

}  // namespace advest

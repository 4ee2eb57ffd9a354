// Joins the folders that the shards of a study wrote. It neither compiles nor runs a model.
#include <fmt/ranges.h>

#include <map>

#include "host/study/journal.hpp"
#include "host/study/study_run.hpp"

namespace advest {
namespace {

struct SavedShard {
  std::filesystem::path folder;
  RunPlan plan;
};

SavedShard read_shard(const std::filesystem::path& folder) {
  const std::optional<RunPlan> plan = read_plan(plan_file(folder));
  if (!plan)
    throw BadInput("{} is not a run's folder: it has no journal/plan.json", folder.string());
  if (!plan->finished)
    throw BadInput("{} is unfinished; run its command again, and it will go on", folder.string());
  return {folder, *plan};
}

// What must be the same in every shard. The processors need not be.
Identity shared_identity(const RunPlan& plan) {
  Identity identity = plan.study;
  identity["advest's version"] = plan.version;
  identity["replications"] = std::to_string(plan.replications);
  identity["the number of shards"] = std::to_string(plan.shard.count);
  return identity;
}

// By index.
std::map<std::uint32_t, SavedShard> read_shards(std::span<const std::string> folders) {
  const SavedShard first = read_shard(folders.front());
  std::map<std::uint32_t, SavedShard> shards;
  for (const std::string& folder : folders) {
    const SavedShard shard = read_shard(folder);
    const std::string changes =
        differences(shared_identity(first.plan), shared_identity(shard.plan));
    if (!changes.empty())
      throw BadInput("{} is from another study than {}: {}", folder, folders.front(), changes);
    const auto [place, added] = shards.emplace(shard.plan.shard.index, shard);
    if (!added)
      throw BadInput("shard {} is repeated: in {} and in {}", place->first,
                     place->second.folder.string(), folder);
  }
  std::vector<std::uint32_t> absent;
  for (std::uint32_t index = 0; index < first.plan.shard.count && absent.size() < 20; ++index) {
    if (!shards.contains(index)) absent.push_back(index);
  }
  if (!absent.empty())
    throw BadInput("of {} shards, these are missing: {}", first.plan.shard.count,
                   fmt::join(absent, ", "));
  return shards;
}

}  // namespace

StudyResult merge_shards(std::span<const std::string> folders, const RunOptions& options) {
  if (options.out.empty()) throw BadInput("{} is required", spelled("out"));
  const std::filesystem::path out = options.out;
  const std::map<std::uint32_t, SavedShard> shards = read_shards(folders);
  const SavedShard& first = shards.at(0);
  const StudyGrid grid = read_grid({first.folder / "study.toml"}, first.plan.models);
  if (grid.replications != first.plan.replications ||
      grid.cells.size() != first.plan.limits.size() ||
      !std::ranges::includes(first.plan.study, grid.identity)) {
    throw BadInput("{} has been edited since its run", (first.folder / "study.toml").string());
  }

  RunPlan plan = first.plan;
  plan.shard = {};
  plan.finished = false;
  plan.seconds = 0;
  plan.timed_fits = 0;
  double seconds = 0;
  std::uint64_t timed_fits = 0;
  for (const auto& [index, shard] : shards) {
    if (std::error_code ignored; std::filesystem::equivalent(out, shard.folder, ignored)) {
      throw BadInput("{}: that is one of the shards; choose a new folder",
                     spelled("out", options.out));
    }
    const Journal journal(journal_folder(shard.folder));
    for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
      if (journal.missing(shard.plan.part(cell)).empty()) continue;
      throw BadInput(
          "the journal in {} is damaged; run its command again, and it will redo what is lost",
          shard.folder.string());
    }
    seconds += shard.plan.seconds;
    timed_fits += shard.plan.timed_fits;
    for (const auto part :
         {&Hardware::backend, &Hardware::device, &Hardware::instruction_set, &Hardware::blas}) {
      if (shard.plan.hardware.*part != plan.hardware.*part) plan.hardware.*part = "mixed";
    }
  }

  RunFolder folder(out, plan, options.overwrite);
  const Journal so_far(journal_folder(out));
  JournalWriter writer(so_far, 0);
  for (const auto& [index, shard] : shards) {
    const Journal journal(journal_folder(shard.folder));
    for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
      for (const Part gap : so_far.missing(shard.plan.part(cell))) {
        journal.for_each_row(gap, [&](const Row& row) { writer.add(gap.cell, row); });
        writer.commit();
      }
    }
  }
  writer.close();
  StudyResult result = folder.finish(grid, first.plan.limits, seconds, timed_fits);
  if (plan.hardware.instruction_set == "mixed" || plan.hardware.blas == "mixed") {
    tell(
        "The shards ran on different kinds of processor, so one process would match them only to "
        "the solver's tolerance.\n");
  }
  return result;
}

}  // namespace advest

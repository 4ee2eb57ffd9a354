// Joins the folders that the shards of a study wrote. It runs a model only to compare shards from
// different builds of advest, and a header's only if it is told to.
#include <fmt/ranges.h>

#include <map>

#include "host/model/loader.hpp"
#include "host/study/folder_files.hpp"
#include "host/study/same_run.hpp"
#include "host/study/stored_run.hpp"
#include "host/study/study_run.hpp"

namespace advest {
namespace {

struct SavedShard {
  std::filesystem::path folder;
  RunPlan plan;
};

SavedShard read_shard(const std::filesystem::path& folder) {
  const RunPlan plan = stored_plan(folder);
  if (!plan.finished)
    throw BadInput("{} is unfinished; run its command again, and it will go on", folder.string());
  return {folder, plan};
}

// What must be the same in every shard. The processors and the builds need not be.
std::string shard_changes(const RunPlan& was, const RunPlan& now) {
  if (was.replications != now.replications)
    return fmt::format("replications was {}, and is now {}", was.replications, now.replications);
  if (was.shard.count != now.shard.count)
    return fmt::format("the number of shards was {}, and is now {}", was.shard.count,
                       now.shard.count);
  return study_changes(was, now);
}

// By index.
std::map<std::uint32_t, SavedShard> read_shards(std::span<const std::string> folders) {
  const SavedShard first = read_shard(folders.front());
  std::map<std::uint32_t, SavedShard> shards;
  for (const std::string& folder : folders) {
    const SavedShard shard = read_shard(folder);
    const std::string changes = shard_changes(first.plan, shard.plan);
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

// Fits a few of a journal's rows again, on the CPU. It loads the study when it is first needed.
class Refitter {
 public:
  Refitter(const StudyGrid& grid, const Outlines& models, bool trusts_headers)
      : grid_(grid), models_(models), trusts_headers_(trusts_headers) {}

  std::string changes(const Journal& journal) {
    for (const auto& [key, outline] : models_) require_loadable(key);
    if (!study_) study_ = load();
    const Work work = Work::of(study_->cells, grid_.seed, 0, grid_.replications);
    Context own = context();
    Resources& resources = own.resources;
    resources.backend = BackendChoice::cpu;
    resources.memory =
        std::max(resources.memory,
                 need(*make_cpu_runner(resources.threads, resources.widest()), work).minimum);
    const ContextScope scope(own);
    return refit_changes(*study_, Execution(work, grid_.name), journal);
  }

 private:
  // A saved model runs no code, so it needs no trust.
  void require_loadable(const std::string& model) const {
    constexpr std::string_view need =
        "the rows come from different builds of advest, so merge must fit a few of them again.";
    if (!names_model_file(model)) {
      throw BadInput("{} It cannot, as the model {} was in memory; run every shard with one build",
                     need, model);
    }
    if (names_header(model) && !trusts_headers_) {
      throw BadInput("{} That compiles and runs the study's headers, which {} allows", need,
                     spelled("trust_headers", "true"));
    }
  }

  [[nodiscard]] LoadedStudy load() const try {
    std::error_code ignored;
    const bool is_there =
        grid_.directory_given && std::filesystem::is_directory(grid_.folder, ignored);
    return load_study({is_there ? grid_.folder / study_file : study_file, grid_.text});
  } catch (const BadInput& error) {
    throw BadInput(
        "the shards come from different builds of advest, so merge must fit a few of their rows "
        "again, and needs the study's files where its study.toml says, or else in the current "
        "folder: {}",
        error.what());
  }

  const StudyGrid& grid_;
  const Outlines& models_;
  bool trusts_headers_;
  std::optional<LoadedStudy> study_;
};

}  // namespace

StudyResult merge_shards(std::span<const std::string> folders, const RunOptions& options) {
  if (options.out.empty()) throw BadInput("{} is required", spelled("out"));
  const std::filesystem::path out = options.out;
  const std::map<std::uint32_t, SavedShard> shards = read_shards(folders);
  const SavedShard& first = shards.at(0);
  const StudyGrid grid = stored_grid(first.folder, first.plan);
  if (!first.plan.has_limits_for(grid))
    throw BadInput("{} is damaged: its theory is not its study's",
                   plan_file(first.folder).string());

  RunPlan plan = plan_for(grid, first.plan.models, out,
                          grid.directory_given ? std::optional(grid.folder) : std::nullopt);
  // The saved study spells out every key, and has no digests of the files that it names.
  plan.study.insert(first.plan.study.begin(), first.plan.study.end());
  plan.defaults.insert(first.plan.defaults.begin(), first.plan.defaults.end());
  plan.hardware = first.plan.hardware;
  plan.version = first.plan.version;
  plan.builds = first.plan.builds;

  Refitter refitter(grid, first.plan.models, options.trust_headers);
  const bool needs_refit = std::ranges::any_of(shards, [&](const auto& entry) {
    const RunPlan& other = entry.second.plan;
    return !share_a_build(first.plan, other) || has_unverified_header(first.plan, other);
  });
  double seconds = 0;
  std::uint64_t timed_fits = 0;
  for (const auto& [index, shard] : shards) {
    if (std::error_code ignored; std::filesystem::equivalent(out, shard.folder, ignored)) {
      throw BadInput("{}: that is one of the shards; choose a new folder",
                     spelled("out", options.out));
    }
    const Journal journal = stored_journal(shard.folder, shard.plan, grid);
    for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
      if (journal.missing(shard.plan.part(cell)).empty()) continue;
      throw BadInput(
          "the journal in {} is damaged; run its command again, and it will redo what is lost",
          shard.folder.string());
    }
    if (const std::string changes = needs_refit ? refitter.changes(journal) : "";
        !changes.empty()) {
      throw BadInput("the shards come from different builds of advest, and in {}, {}",
                     shard.folder.string(), changes);
    }
    seconds += shard.plan.seconds;
    timed_fits += shard.plan.timed_fits;
    mix_in(plan, shard.plan);
  }

  RunFolder folder(out, plan, grid, options.overwrite,
                   [&](const Journal& journal) { return refitter.changes(journal); });
  const Journal so_far = stored_journal(out, folder.plan(), grid);
  JournalWriter writer(so_far, 0);
  for (const auto& [index, shard] : shards) {
    const Journal journal = stored_journal(shard.folder, shard.plan, grid);
    for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
      for (const Part gap : so_far.missing(shard.plan.part(cell))) {
        journal.for_each_row(gap, [&](const Row& row) { writer.add(gap.cell, row); });
        writer.commit();
      }
    }
  }
  writer.close();
  return folder.finish(first.plan.limits, seconds, timed_fits);
}

}  // namespace advest

#include "host/study/study_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/base/csv.hpp"
#include "host/base/progress.hpp"
#include "host/run/batch_buffers.hpp"
#include "host/study/folder_files.hpp"
#include "host/study/same_run.hpp"
#include "host/study/stored_run.hpp"
#include "host/study/tables.hpp"
#include "host/study/views.hpp"

namespace advest {
namespace {

constexpr std::uint32_t traced_passes_max = 5000;

Work whole_work(const LoadedStudy& study) {
  return Work::of(study.cells, study.grid.seed, 0, study.grid.replications);
}

// Nothing if it is damaged, which opening the folder reports.
std::optional<RunPlan> earlier_plan(const std::filesystem::path& folder) {
  try {
    return read_plan(plan_file(folder));
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

// A run keeps to the back end that it began on. So other ranks follow the leader, whose plan they
// find in the folder.
Circumstances circumstances_of(const LoadedStudy& study, const std::filesystem::path& folder,
                               const RunOptions& options, const Ranks& ranks) {
  const std::uint32_t replications = study.grid.replications;
  Circumstances circumstances{.fits_a_cell = share_of(options.shard, {0, 0, replications}).count,
                              .ranks = ranks.size()};
  const std::optional<RunPlan> earlier = earlier_plan(folder);
  if (!earlier || !study_changes(*earlier, plan_for(study, folder)).empty()) return circumstances;
  const bool is_replaced = options.overwrite && ranks.leads() &&
                           (earlier->finished || earlier->replications != replications);
  for (const BackendChoice backend : {BackendChoice::cpu, BackendChoice::cuda}) {
    if (!is_replaced && earlier->hardware.backend == name(backend))
      circumstances.began_on = backend;
  }
  return circumstances;
}

StudyResult dry_run(const LoadedStudy& study, const Circumstances& circumstances) {
  const Work work = whole_work(study);
  const Execution execution(work, study.grid.name, circumstances);
  return {.text = plan_view(study, execution.runner(), work, context().resources.memory)};
}

// Fits one replication of each cell again, and sends each fit's passes as a message.
StudyResult replay(const LoadedStudy& study, std::uint32_t replication,
                   const Circumstances& circumstances) {
  const StudyGrid& grid = study.grid;
  if (replication >= grid.replications) {
    throw BadOption("only", fmt::format("this study's replications are numbered 0 to {}",
                                        grid.replications - 1));
  }
  Work work = Work::of(study.cells, grid.seed, replication, 1);
  work.trace_size = traced_passes_max;
  Table rows = replications_table(grid);
  Execution(work, grid.name, circumstances).run(work, [&](const FinishedBatch& batch) {
    tell("{}", trace_view(study, batch));
    for_each_row(batch, [&](const Row& row) { add_replication(rows, grid, batch.cell, row); });
  });
  return {.replications = rows, .text = csv_text(rows)};
}

std::filesystem::path folder_for(const Study& source, const RunOptions& options) {
  if (!options.out.empty()) return options.out;
  const std::string stem = std::filesystem::path(source.file).stem();
  return "runs/" +
         (options.shard.count > 1 ? fmt::format("{}-shard-{}", stem, options.shard.index) : stem);
}

// A key that the study leaves out keeps the default that the folder's run began with, unless the
// study is another one, or that run is about to be replaced.
LoadedStudy load_for_folder(const Study& source, const RunOptions& options,
                            const std::filesystem::path& folder, const Ranks& ranks) {
  const std::optional<RunPlan> earlier = earlier_plan(folder);
  if (!earlier || (options.overwrite && earlier->finished)) return load_study(source, options);
  LoadedStudy study = load_study(source, options, earlier->defaults);
  if (study.grid.former_defaults.empty()) return study;
  if (!study_changes(*earlier, plan_for(study, folder)).empty()) return load_study(source, options);
  for (const auto& [key, value] : study.grid.former_defaults) {
    if (!ranks.leads()) break;
    tell(
        "The run in {} keeps {} = {}, which was the default when it began. To get the same in "
        "another folder, add {} = {} to the study.\n",
        folder.string(), key, value, key.substr(key.rfind('.') + 1), value);
  }
  return study;
}

Table read_replications(const StudyGrid& grid, const std::filesystem::path& folder) {
  const RunPlan plan = stored_plan(folder);
  const Journal journal = stored_journal(folder, plan, grid);
  Table table = replications_table(grid);
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    journal.for_each_row(plan.part(cell),
                         [&](const Row& row) { add_replication(table, grid, cell, row); });
  }
  return table;
}

// What the ranks of one command must have in common, in a form that they can exchange.
using RankSetup = std::array<char, 256>;

RankSetup setup_of(const RunPlan& plan) {
  const Hardware& hardware = plan.hardware;
  RankSetup text{};
  fmt::format_to_n(text.data(), text.size() - 1, "advest {} on {} with {}", plan.builds.front(),
                   hardware.backend == "cuda" ? hardware.device : hardware.backend,
                   hardware.instruction_set);
  return text;
}

}  // namespace

StudyResult run_study(const Study& source, const RunOptions& options, const Ranks& ranks) {
  const std::filesystem::path folder = folder_for(source, options);
  if (options.dry_run || options.only) {
    if (!ranks.leads()) return {};
    const LoadedStudy study = load_for_folder(source, options, folder, ranks);
    const Circumstances circumstances = circumstances_of(study, folder, options, ranks);
    return options.dry_run ? dry_run(study, circumstances)
                           : replay(study, *options.only, circumstances);
  }
  // The leader goes first, so that it alone compiles a model or reports a mistake.
  if (!ranks.leads()) ranks.wait_for_all();
  const LoadedStudy study = load_for_folder(source, options, folder, ranks);
  StudyRun run(study, folder, options, ranks);
  if (ranks.leads()) {
    run.open(options.overwrite);
    ranks.wait_for_all();
  }
  StudyResult result = run.complete(ranks);
  if (ranks.leads() && options.returns_replications)
    result.replications = read_replications(study.grid, folder);
  return result;
}

StudyRun::StudyRun(const LoadedStudy& study, std::filesystem::path folder,
                   const RunOptions& options, const Ranks& ranks)
    : study_(study),
      path_(std::move(folder)),
      execution_(whole_work(study), study.grid.name,
                 circumstances_of(study, path_, options, ranks)),
      plan_(plan_for(study, path_)) {
  plan_.hardware = execution_.runner().hardware();
  plan_.shard = options.shard;
}

void StudyRun::open(bool overwrite) {
  folder_.emplace(path_, plan_, study_.grid, overwrite, [&](const Journal& journal) {
    return refit_changes(study_, execution_, journal);
  });
}

RunPlan StudyRun::agreed_plan(const Ranks& ranks) const {
  const RankSetup own = setup_of(plan_);
  const RankSetup leaders = ranks.gather(own).front();
  if (folder_) return folder_->plan();
  if (own != leaders)
    throw BadInput("rank {} has {}, but rank 0 has {}", ranks.rank(), own.data(), leaders.data());
  const std::optional<RunPlan> plan = read_plan(plan_file(path_));
  if (!plan)
    throw BadInput("rank {} cannot see {}; every rank needs the same folder", ranks.rank(),
                   path_.string());
  if (const std::string changes = study_changes(*plan, plan_); !changes.empty())
    throw BadInput("rank {} differs from rank 0: {}", ranks.rank(), changes);
  return *plan;
}

StudyResult StudyRun::complete(const Ranks& ranks) {
  const RunPlan plan = agreed_plan(ranks);
  const Journal journal = stored_journal(path_, plan, study_.grid);
  Work work{.cells = study_.cells, .seed = study_.grid.seed};
  double cost = 0;
  std::uint64_t fit_count = 0;
  std::size_t turn = ranks.rank();  // So that the ranks take turns at what does not divide evenly.
  for (std::size_t cell = 0; cell < study_.cells.size(); ++cell) {
    for (const Part gap : journal.missing(plan.part(cell))) {
      const auto count = static_cast<std::uint32_t>(ranks.size());
      const Part own = share_of({static_cast<std::uint32_t>(turn++ % count), count}, gap);
      work.add(own);
      fit_count += gap.count;
      cost += fit_cost(study_.cells[cell]) * own.count;
    }
  }
  ranks.wait_for_all();  // Or a slow rank would find fewer gaps, and share them out differently.

  double own_seconds = 0;
  if (!work.parts.empty()) {
    JournalWriter writer(journal, ranks.rank());
    Progress progress(cost);
    own_seconds = execution_.run(work, [&](const FinishedBatch& batch) {
      for_each_row(batch, [&](const Row& row) { writer.add(batch.cell, row); });
      writer.commit();
      progress.add(fit_cost(study_.cells[batch.cell]) *
                   static_cast<double>(batch.results.reports.size()));
    });
    writer.close();
  }
  const double seconds = std::ranges::max(ranks.gather(own_seconds));
  if (!folder_) return {};

  const std::vector<Limit> limits =
      plan.limits.empty() ? find_limits(study_.cells, context().resources.threads) : plan.limits;
  StudyResult result = folder_->finish(limits, seconds, fit_count);
  if (const std::uint64_t kept = study_.cells.size() * plan_.part(0).count - fit_count; kept > 0)
    result.account.insert(0, fmt::format("{} fits were already done. ", kept));
  if (fit_count == 0) return result;
  result.account.insert(
      0, fmt::format("{} fits in {:.2f} s, {:.0f} a second, on {}{}. ", fit_count, seconds,
                     static_cast<double>(fit_count) / seconds,
                     ranks.size() > 1 ? fmt::format("{} ranks of ", ranks.size()) : "",
                     hardware_view(plan_.hardware)));
  return result;
}

}  // namespace advest

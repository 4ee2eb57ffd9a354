#include "host/study/study_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/csv.hpp"
#include "host/base/progress.hpp"
#include "host/run/batch_buffers.hpp"
#include "host/study/tables.hpp"
#include "host/study/views.hpp"

namespace advest {
namespace {

constexpr std::uint32_t traced_passes_max = 5000;

Work whole_work(const LoadedStudy& study) {
  return Work::of(study.cells, study.grid.seed, 0, study.grid.replications);
}

StudyResult dry_run(const LoadedStudy& study) {
  const Work work = whole_work(study);
  const Execution execution(work, study.grid.name);
  return {.text = plan_view(study, execution.runner(), work, context().resources.memory)};
}

// Fits one replication of each cell again, and sends each fit's passes as a message.
StudyResult replay(const LoadedStudy& study, std::uint32_t replication) {
  const StudyGrid& grid = study.grid;
  if (replication >= grid.replications) {
    throw BadOption("only", fmt::format("this study's replications are numbered 0 to {}",
                                        grid.replications - 1));
  }
  Work work = Work::of(study.cells, grid.seed, replication, 1);
  work.trace_size = traced_passes_max;
  Table rows = replications_table(grid);
  Execution(work, grid.name).run(work, [&](const FinishedBatch& batch) {
    tell("{}", trace_view(study, batch));
    for_each_row(batch,
                 [&](const Row& row) { add_replication(rows, grid.cells[batch.cell], row); });
  });
  return {.replications = rows, .text = csv_text(rows)};
}

std::filesystem::path folder_for(const Study& source, const RunOptions& options) {
  if (!options.out.empty()) return options.out;
  const std::string stem = std::filesystem::path(source.file).stem();
  return "runs/" +
         (options.shard.count > 1 ? fmt::format("{}-shard-{}", stem, options.shard.index) : stem);
}

Table read_replications(const StudyGrid& grid, const std::filesystem::path& folder, Shard shard) {
  const Journal journal(journal_folder(folder));
  Table table = replications_table(grid);
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    journal.for_each_row(share_of(shard, {cell, 0, grid.replications}),
                         [&](const Row& row) { add_replication(table, grid.cells[cell], row); });
  }
  return table;
}

}  // namespace

StudyResult run_study(const Study& source, const RunOptions& options, const Ranks& ranks) {
  if (options.dry_run || options.only) {
    if (!ranks.leads()) return {};
    const LoadedStudy study = load_study(source, options);
    return options.dry_run ? dry_run(study) : replay(study, *options.only);
  }
  // The leader goes first, so that it alone compiles a model or reports a mistake.
  if (!ranks.leads()) ranks.wait_for_all();
  const LoadedStudy study = load_study(source, options);
  const std::filesystem::path folder = folder_for(source, options);
  StudyRun run(study, folder, options.shard);
  if (ranks.leads()) {
    run.open(options.overwrite);
    ranks.wait_for_all();
  }
  StudyResult result = run.complete(ranks);
  if (ranks.leads() && options.returns_replications)
    result.replications = read_replications(study.grid, folder, options.shard);
  return result;
}

StudyRun::StudyRun(const LoadedStudy& study, std::filesystem::path folder, Shard shard)
    : study_(study),
      path_(std::move(folder)),
      execution_(whole_work(study), study.grid.name),
      plan_{study.grid.identity, study.outlines, execution_.runner().hardware(), shard,
            study.grid.replications} {}

StudyResult StudyRun::complete(const Ranks& ranks) {
  if (!ranks.leads()) {
    const std::optional<RunPlan> leaders = read_plan(plan_file(path_));
    if (!leaders)
      throw BadInput("rank {} cannot see {}; every rank needs the same folder", ranks.rank(),
                     path_.string());
    const std::string changes = differences(leaders->identity(), plan_.identity());
    if (!changes.empty()) throw BadInput("rank {} differs from rank 0: {}", ranks.rank(), changes);
  }
  const Journal journal(journal_folder(path_));
  Work work{.cells = study_.cells, .seed = study_.grid.seed};
  double cost = 0;
  std::uint64_t fit_count = 0;
  std::size_t turn = ranks.rank();  // So that the ranks take turns at what does not divide evenly.
  for (std::size_t cell = 0; cell < study_.cells.size(); ++cell) {
    for (const Part gap : journal.missing(plan_.part(cell))) {
      const auto count = static_cast<std::uint32_t>(ranks.size());
      const Part own = share_of({static_cast<std::uint32_t>(turn++ % count), count}, gap);
      work.add(own);
      fit_count += gap.count;
      cost += fit_cost(study_.cells[cell]) * own.count;
    }
  }
  ranks.wait_for_all();  // Or a slow rank would find fewer gaps, and share them out differently.

  JournalWriter writer(journal, ranks.rank());
  Progress progress(cost);
  const double own_seconds = execution_.run(work, [&](const FinishedBatch& batch) {
    for_each_row(batch, [&](const Row& row) { writer.add(batch.cell, row); });
    writer.commit();
    progress.add(fit_cost(study_.cells[batch.cell]) *
                 static_cast<double>(batch.results.reports.size()));
  });
  writer.close();
  const double seconds = std::ranges::max(ranks.gather(own_seconds));
  if (!folder_) return {};

  std::vector<Limit> limits = folder_->limits();
  if (limits.size() != study_.cells.size())
    limits = find_limits(study_.cells, context().resources.threads);
  StudyResult result = folder_->finish(study_.grid, limits, seconds, fit_count);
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

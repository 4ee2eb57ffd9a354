#include "host/cli/run_command.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/base/progress.hpp"
#include "host/cli/views.hpp"
#include "host/run/batch_buffers.hpp"
#include "host/study/tables.hpp"

namespace advest {
namespace {

constexpr std::uint32_t traced_passes_max = 5000;

Work whole_work(const Study& study) {
  return Work::of(study.cells, study.seed, 0, study.replications);
}

void replay(const Study& study, const RunArguments& arguments, std::uint32_t replication) {
  if (replication >= study.replications) {
    throw BadInput("--only {}: this study's replications are numbered 0 to {}", replication,
                   study.replications - 1);
  }
  Work work = Work::of(study.cells, study.seed, replication, 1);
  work.trace_size = traced_passes_max;
  ReplicationsCsv csv(study);
  std::string rows = csv.header();
  Execution(arguments.resources, work, arguments.study).run(work, [&](const FinishedBatch& batch) {
    console().messages(trace_view(study, batch));
    for_each_row(batch, [&](const Row& row) { rows += csv.line(batch.cell, row); });
  });
  console().results(rows);
}

std::filesystem::path folder_for(const RunArguments& arguments) {
  if (!arguments.out.empty()) return arguments.out;
  const std::string stem = std::filesystem::path(arguments.study).stem();
  return "runs/" + (arguments.shard.count > 1
                        ? fmt::format("{}-shard-{}", stem, arguments.shard.index)
                        : stem);
}

// The leader goes first, so that it alone compiles a model or reports a mistake.
void run_together(const RunArguments& arguments, const Ranks& ranks) {
  const std::filesystem::path folder = folder_for(arguments);
  if (!ranks.leads()) ranks.wait_for_all();
  const Study study = study_of(arguments);
  StudyRun run(study, arguments);
  if (ranks.leads()) {
    run.open(folder);
    ranks.wait_for_all();
  }
  const std::vector<CellSummary> summaries = run.complete(folder, ranks);
  if (!ranks.leads() || arguments.quiet) return;
  console().results(summary_view(study, summaries));
  tell("\n{} Results are in {}\n", run.account(), folder.string());
}

}  // namespace

Study study_of(const RunArguments& arguments) {
  Overrides overrides = arguments.overrides;
  overrides.instruction_set = arguments.resources.widest();
  return arguments.study_text ? parse_study(*arguments.study_text, arguments.study, overrides)
                              : read_study(arguments.study, overrides);
}

StudyRun::StudyRun(const Study& study, const RunArguments& arguments)
    : study_(study),
      arguments_(arguments),
      execution_(arguments.resources, whole_work(study), arguments.study),
      plan_(RunPlan::of(study, execution_.runner().hardware(), arguments.shard)) {}

void StudyRun::open(const std::filesystem::path& folder) {
  folder_.emplace(folder, plan_, arguments_.overwrite);
}

std::vector<CellSummary> StudyRun::complete(const std::filesystem::path& folder,
                                            const Ranks& ranks) {
  if (!ranks.leads()) {
    const std::optional<RunPlan> leaders = read_plan(plan_file(folder));
    if (!leaders)
      throw BadInput("rank {} cannot see {}; every rank needs the same folder", ranks.rank(),
                     folder.string());
    const std::string changes = differences(leaders->identity(), plan_.identity());
    if (!changes.empty()) throw BadInput("rank {} differs from rank 0: {}", ranks.rank(), changes);
  }
  const Journal journal(journal_folder(folder));
  Work work{.cells = study_.cells, .seed = study_.seed};
  double cost = 0;
  std::size_t turn = ranks.rank();  // So that the ranks take turns at what does not divide evenly.
  for (std::size_t cell = 0; cell < study_.cells.size(); ++cell) {
    for (const Part gap : journal.missing(plan_.part(cell))) {
      const Part own = Shard{static_cast<std::uint32_t>(turn++ % ranks.size()),
                             static_cast<std::uint32_t>(ranks.size())}
                           .of(gap);
      work.add(own);
      fit_count_ += gap.count;
      cost += fit_cost(study_.cells[cell]) * own.count;
    }
  }
  ranks.wait_for_all();  // Or a slow rank would find fewer gaps, and share them out differently.

  JournalWriter writer(journal_folder(folder), ranks.rank(), journal);
  std::optional<Progress> progress;
  if (ranks.leads()) progress.emplace(cost);
  const double seconds = execution_.run(work, [&](const FinishedBatch& batch) {
    for_each_row(batch, [&](const Row& row) { writer.add(batch.cell, row); });
    writer.commit();
    if (progress)
      progress->add(fit_cost(study_.cells[batch.cell]) *
                    static_cast<double>(batch.results.reports.size()));
  });
  writer.close();
  progress.reset();
  seconds_ = std::ranges::max(ranks.gather(seconds));
  rank_count_ = ranks.size();
  if (!folder_) return {};
  const bool known = folder_->limits().size() == study_.cells.size();
  return folder_->finish(
      study_, known ? folder_->limits() : find_limits(study_.cells, arguments_.resources.threads),
      seconds_, fit_count_);
}

std::string StudyRun::account() const {
  const std::uint64_t kept = study_.cells.size() * plan_.part(0).count - fit_count_;
  std::string earlier = kept > 0 ? fmt::format("{} fits were already done.", kept) : "";
  if (fit_count_ == 0) return earlier;
  return fmt::format("{} fits in {:.2f} s, {:.0f} a second, on {}{}.{}{}", fit_count_, seconds_,
                     static_cast<double>(fit_count_) / seconds_,
                     rank_count_ > 1 ? fmt::format("{} ranks of ", rank_count_) : "",
                     hardware_view(plan_.hardware), kept > 0 ? " " : "", earlier);
}

void run_command(RunArguments arguments) {
  const Ranks ranks(arguments.joins_mpi);
  arguments.resources = ranks.share(arguments.resources, !arguments.threads_given);
  if (!arguments.dry_run && !arguments.only) {
    run_together(arguments, ranks);
  } else if (ranks.leads()) {
    const Study study = study_of(arguments);
    if (arguments.dry_run) {
      const StudyRun run(study, arguments);
      console().results(plan_view(study, run.execution().runner(), whole_work(study),
                                  arguments.resources.memory));
    } else {
      replay(study, arguments, *arguments.only);
    }
  }
  ranks.leave();
}

}  // namespace advest

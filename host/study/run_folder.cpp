#include "host/study/run_folder.hpp"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <system_error>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/study/folder_files.hpp"
#include "host/study/result_files.hpp"
#include "host/study/same_run.hpp"
#include "host/study/stored_run.hpp"
#include "host/study/tables.hpp"
#include "host/study/views.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

std::string plan_changes(const RunPlan& was, const RunPlan& now) {
  if (std::string changes = study_changes(was, now); !changes.empty()) return changes;
  if (was.shard.index != now.shard.index || was.shard.count != now.shard.count) {
    return fmt::format("the shard was {}/{}, and is now {}/{}", was.shard.index, was.shard.count,
                       now.shard.index, now.shard.count);
  }
  if (now.replications >= was.replications) return "";
  return fmt::format("replications was {}, and can be raised but not lowered to {}",
                     was.replications, now.replications);
}

}  // namespace

RunFolder::RunFolder(fs::path path, RunPlan plan, const StudyGrid& grid, bool overwrite,
                     const RefitCheck& refit)
    : path_(std::move(path)), plan_(std::move(plan)), grid_(grid) {
  if (!is_taken(plan_file(path_))) refuse_results_without_journal(overwrite);
  lock();
  plan_.files = recorded_files(path_).value_or(Fingerprints{});
  try {
    const std::optional<RunPlan> earlier = read_plan(plan_file(path_));
    if (earlier && plan_.files.empty()) plan_.files = earlier->files;
    if (earlier &&
        (!overwrite || (!earlier->finished && earlier->replications == plan_.replications))) {
      const std::string changes = go_on_from(*earlier, refit);
      if (changes.empty()) return;
      throw BadInput(
          "{0} holds another run: {1}. Choose another folder with {2}, or pass {3}. The command "
          "`advest rows {0}` prints the rows that it has",
          path_.string(), changes, spelled("out"), spelled("overwrite", "true"));
    }
  } catch (const BadInput&) {
    if (!overwrite) throw;
  }
  start_afresh();
}

// NFS shares a lock on a file between nodes, but not one on a folder.
void RunFolder::lock() {
  const std::string option = spelled("out", path_.string());
  try {
    fs::create_directories(journal_folder(path_));
    lock_.emplace(journal_folder(path_) / "lock", File::Mode::append);
  } catch (const std::system_error& error) {
    throw BadInput("{}: cannot make a folder there: {}", option, error.code().message());
  }
  if (!lock_->lock()) throw BadInput("{}: another run is writing to this folder", option);
  Journal::require_idle(journal_folder(path_));  // A rank can outlive its leader.
}

void RunFolder::refuse_results_without_journal(bool overwrite) const {
  for (const std::string_view name : {replications_file, summary_file, run_file}) {
    if (!is_taken(path_ / name)) continue;
    if (!recorded_files(path_)) refuse_to_replace(path_ / name);
    if (overwrite) continue;
    throw BadInput(
        "{} already exists, with no journal to go on from; choose another folder with {}, or pass "
        "{}",
        (path_ / name).string(), spelled("out"), spelled("overwrite", "true"));
  }
}

std::string RunFolder::go_on_from(const RunPlan& earlier, const RefitCheck& refit) {
  if (std::string changes = plan_changes(earlier, plan_); !changes.empty()) return changes;
  const Journal journal = stored_journal(path_, earlier, grid_);
  bool lacks_fits = false;
  for (std::size_t cell = 0; cell < grid_.cells.size(); ++cell)
    lacks_fits = lacks_fits || !journal.missing(plan_.part(cell)).empty();
  const bool finished = earlier.finished && earlier.replications == plan_.replications &&
                        !lacks_fits && earlier.has_limits_for(grid_);
  if (has_unverified_header(earlier, plan_) || (!finished && !share_a_build(earlier, plan_))) {
    if (std::string changes = refit(journal); !changes.empty()) return changes;
  }

  if (!lacks_fits) {
    plan_.hardware = earlier.hardware;
    plan_.version = earlier.version;
    plan_.builds = earlier.builds;
  } else if (!journal.empty()) {
    mix_in(plan_, earlier);
  }
  plan_.id = earlier.id;
  plan_.seconds = earlier.seconds;
  plan_.timed_fits = earlier.timed_fits;
  if (earlier.has_limits_for(grid_)) plan_.limits = earlier.limits;
  plan_.finished = finished;
  is_complete_ = finished && ResultFiles(path_, plan_, grid_).are_whole();
  if (is_complete_) {
    plan_.format = earlier.format;
    return "";
  }
  journal.name_files();
  replace_file(plan_file(path_), plan_json(plan_));
  return "";
}

void RunFolder::start_afresh() {
  fs::remove(plan_file(path_));
  Journal::erase(journal_folder(path_));
  plan_.id = boost::uuids::to_string(boost::uuids::random_generator()());
  replace_file(plan_file(path_), plan_json(plan_));
}

StudyResult RunFolder::finish(std::vector<Limit> limits, double seconds, std::uint64_t timed_fits) {
  const Journal journal = stored_journal(path_, plan_, grid_);
  plan_.limits = std::move(limits);
  std::vector<CellSummary> summaries;
  summaries.reserve(grid_.cells.size());
  for (std::size_t cell = 0; cell < grid_.cells.size(); ++cell) {
    summaries.push_back(
        summarise(journal, plan_.part(cell), plan_.limits.at(cell), grid_.cells[cell].request.n));
  }
  StudyResult result{summary_table(grid_, summaries),
                     {},
                     summary_view(grid_, summaries, plan_.limits),
                     "Results are in " + path_.string()};
  if (is_complete_) return result;

  if (plan_.finished) {
    tell("Files in {} were missing or incomplete, and are rebuilt from its journal.\n",
         path_.string());
  } else {
    plan_.seconds += seconds;
    plan_.timed_fits += timed_fits;
    tell_of_mix(plan_);
  }
  plan_.files = ResultFiles(path_, plan_, grid_).write(journal, result.summary);
  plan_.finished = true;
  replace_file(plan_file(path_), plan_json(plan_));
  return result;
}

}  // namespace advest

#include "host/study/run_folder.hpp"

#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/file.hpp"
#include "host/study/tables.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

// run.json is last: a folder that has it is complete.
constexpr std::array<std::string_view, 4> file_names{"study.toml", "replications.csv",
                                                     "summary.csv", "run.json"};

}  // namespace

RunFolder::RunFolder(fs::path path, RunPlan plan, bool overwrite)
    : path_(std::move(path)), plan_(std::move(plan)), lock_(nullptr, closedir) {
  lock();
  std::optional<RunPlan> earlier;
  try {
    earlier = read_plan(plan_file(path_));
  } catch (const BadInput&) {
    if (!overwrite) throw;
  }
  if (overwrite && earlier &&
      (earlier->finished || earlier->identity() != plan_.identity() ||
       earlier->replications != plan_.replications)) {
    earlier.reset();
  }
  if (earlier) {
    go_on_from(*earlier);
  } else {
    if (!overwrite) refuse_to_replace_results();
    fs::create_directories(journal_folder(path_));
    fs::remove(plan_file(path_));
    Journal::erase(journal_folder(path_));
  }
  if (!plan_.finished) replace_file(plan_file(path_), plan_json(plan_));
}

RunFolder::~RunFolder() {
  std::error_code ignored;
  for (const std::string_view name : file_names) fs::remove(partial(name), ignored);
}

void RunFolder::lock() {
  std::error_code error;
  fs::create_directories(path_, error);
  if (!error) lock_.reset(opendir(path_.c_str()));
  if (lock_ == nullptr) {
    throw BadInput("--out {}: cannot make a folder there: {}", path_.string(),
                   error ? error.message() : std::generic_category().message(errno));
  }
  // Some network file systems have no locks; only a lock that another run holds is a refusal.
  if (flock(dirfd(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw BadInput("--out {}: another run is writing to this folder", path_.string());
  }
}

void RunFolder::go_on_from(const RunPlan& earlier) {
  std::string changes = differences(earlier.identity(), plan_.identity());
  if (changes.empty() && plan_.replications < earlier.replications) {
    changes = fmt::format("replications was {}, and can be raised but not lowered to {}",
                          earlier.replications, plan_.replications);
  }
  if (!changes.empty()) {
    throw BadInput(
        "{} holds another run: {}. Choose another folder with --out, or pass --overwrite",
        path_.string(), changes);
  }
  plan_.seconds = earlier.seconds;
  plan_.timed_fits = earlier.timed_fits;
  plan_.limits = earlier.limits;
  plan_.finished = earlier.finished && earlier.replications == plan_.replications &&
                   std::ranges::all_of(
                       file_names, [&](std::string_view name) { return fs::exists(path_ / name); });
}

void RunFolder::refuse_to_replace_results() const {
  for (const std::string_view name : file_names) {
    if (!fs::exists(fs::symlink_status(path_ / name))) continue;
    throw BadInput(
        "{} already exists, with no journal to go on from; choose another folder with --out, or "
        "pass --overwrite",
        (path_ / name).string());
  }
}

std::vector<CellSummary> RunFolder::finish(const Study& study, std::vector<Limit> limits,
                                           double seconds, std::uint64_t timed_fits) {
  const Journal journal(journal_folder(path_));
  plan_.limits = std::move(limits);
  std::vector<CellSummary> summaries;
  summaries.reserve(study.cells.size());
  for (std::size_t cell = 0; cell < study.cells.size(); ++cell) {
    summaries.push_back(summarise(journal, plan_.part(cell), plan_.limits.at(cell)));
  }
  if (plan_.finished) return summaries;

  plan_.seconds += seconds;
  plan_.timed_fits += timed_fits;
  ReplicationsCsv csv(study);
  File replications(partial("replications.csv"));
  replications.write(csv.header());
  for (std::size_t cell = 0; cell < study.cells.size(); ++cell) {
    journal.for_each_row(plan_.part(cell),
                         [&](const Row& row) { replications.write(csv.line(cell, row)); });
  }
  replications.close();
  for (const auto& [name, text] : {std::pair{"summary.csv", summary_csv(study, summaries)},
                                   {"study.toml", study.text},
                                   {"run.json", run_json(plan_)}}) {
    File file(partial(name));
    file.write(text);
    file.close();
  }
  fs::remove(path_ / file_names.back());
  for (const std::string_view name : file_names) fs::rename(partial(name), path_ / name);
  plan_.finished = true;
  replace_file(plan_file(path_), plan_json(plan_));
  return summaries;
}

fs::path RunFolder::partial(std::string_view name) const {
  return path_ / fmt::format(".advest-{}.partial", name);
}

}  // namespace advest

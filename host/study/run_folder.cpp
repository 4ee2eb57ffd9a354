#include "host/study/run_folder.hpp"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/base/csv.hpp"
#include "host/study/tables.hpp"
#include "host/study/views.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

// run.json is last: a folder that has it is complete.
constexpr std::array<std::string_view, 4> file_names{"study.toml", "replications.csv",
                                                     "summary.csv", "run.json"};

}  // namespace

RunFolder::RunFolder(fs::path path, RunPlan plan, bool overwrite)
    : path_(std::move(path)), plan_(std::move(plan)) {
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
  const std::string option = spelled("out", path_.string());
  try {
    fs::create_directories(path_);
    if (lock_.emplace(path_, File::Mode::read).lock()) return;
  } catch (const std::system_error& error) {
    throw BadInput("{}: cannot make a folder there: {}", option, error.code().message());
  }
  throw BadInput("{}: another run is writing to this folder", option);
}

void RunFolder::go_on_from(const RunPlan& earlier) {
  std::string changes = differences(earlier.identity(), plan_.identity());
  if (changes.empty() && plan_.replications < earlier.replications) {
    changes = fmt::format("replications was {}, and can be raised but not lowered to {}",
                          earlier.replications, plan_.replications);
  }
  if (!changes.empty()) {
    throw BadInput("{} holds another run: {}. Choose another folder with {}, or pass {}",
                   path_.string(), changes, spelled("out"), spelled("overwrite", "true"));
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
        "{} already exists, with no journal to go on from; choose another folder with {}, or pass "
        "{}",
        (path_ / name).string(), spelled("out"), spelled("overwrite", "true"));
  }
}

StudyResult RunFolder::finish(const StudyGrid& grid, std::vector<Limit> limits, double seconds,
                              std::uint64_t timed_fits) {
  const Journal journal(journal_folder(path_));
  plan_.limits = std::move(limits);
  std::vector<CellSummary> summaries;
  summaries.reserve(grid.cells.size());
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    summaries.push_back(
        summarise(journal, plan_.part(cell), plan_.limits.at(cell), grid.cells[cell].request.n));
  }
  StudyResult result{summary_table(grid, summaries),
                     {},
                     summary_view(grid, summaries, plan_.limits),
                     "Results are in " + path_.string()};
  if (plan_.finished) return result;

  plan_.seconds += seconds;
  plan_.timed_fits += timed_fits;
  File replications(partial("replications.csv"));
  const Table empty = replications_table(grid);
  Table rows = empty;
  const auto write_rows = [&] {
    write_csv_rows(rows, [&](std::string_view text) { replications.write(text); });
    rows = empty;
  };
  replications.write(csv_header(empty));
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    journal.for_each_row(plan_.part(cell), [&](const Row& row) {
      add_replication(rows, grid.cells[cell], row);
      if (rows.rows() == 1024) write_rows();  // So memory does not grow with the replications.
    });
  }
  write_rows();
  replications.close();
  for (const auto& [name, text] : {std::pair{"summary.csv", csv_text(result.summary)},
                                   {"study.toml", grid.text},
                                   {"run.json", run_json(plan_)}}) {
    File file(partial(name));
    file.write(text);
    file.close();
  }
  fs::remove(path_ / file_names.back());
  for (const std::string_view name : file_names) fs::rename(partial(name), path_ / name);
  plan_.finished = true;
  replace_file(plan_file(path_), plan_json(plan_));
  return result;
}

fs::path RunFolder::partial(std::string_view name) const {
  return path_ / fmt::format(".advest-{}.partial", name);
}

}  // namespace advest

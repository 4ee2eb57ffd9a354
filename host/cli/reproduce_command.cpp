#include "host/cli/reproduce_command.hpp"

#include <fmt/format.h>

#include <array>
#include <deque>
#include <filesystem>
#include <set>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/base/text_table.hpp"
#include "host/cli/report_command.hpp"
#include "host/report/paper_page.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

// The manifest is first, so that a folder stops being complete before anything else changes.
constexpr std::array own_files{reproduction_manifest, comparison_file, page_file, latex_file};

struct PlannedRun {
  const PaperTable* table;
  Study study;
  RunArguments arguments;
};

std::vector<PlannedRun> plan_runs(const ReproduceArguments& arguments) {
  std::set<int> chosen;
  for (const std::string& number : arguments.tables) chosen.insert(find_table(number).number);
  std::vector<PlannedRun> runs;
  for (const PaperTable& table : paper_tables()) {
    if (!chosen.empty() && !chosen.contains(table.number)) continue;
    PlannedRun run{
        &table,
        table.cells(arguments.full ? infinity : arguments.lambda_max, arguments.run.overrides),
        arguments.run};
    run.arguments.study = table.name();
    runs.push_back(run);
  }
  return runs;
}

// An unfinished reproduction has none of its own files yet, and goes on.
void refuse_to_overwrite(const fs::path& folder, bool overwrite) {
  std::error_code ignored;  // Making the folder will say what is wrong with it.
  if (fs::exists(folder / "run.json", ignored)) {
    throw BadInput("{} holds a run; choose another folder with --out", folder.string());
  }
  for (const std::string_view name : own_files) {
    if (overwrite || !fs::exists(fs::symlink_status(folder / name, ignored))) continue;
    throw BadInput("{} already exists; choose another folder with --out, or pass --overwrite",
                   (folder / name).string());
  }
}

std::string terminal_text(const page::Table& source) {
  Table table;
  std::vector<std::string> headings;
  std::string_view group;
  for (const page::Column& column : source.columns) {
    const Align align = column.content == page::Content::words ? Align::left : Align::right;
    table.columns.push_back({column.group == group ? "" : column.group, align});
    group = column.group;
    headings.push_back(column.heading);
    if (field_count(column) == 1) continue;
    table.columns.emplace_back();
    headings.emplace_back();
  }
  table.rows.push_back(headings);
  for (const page::Row& row : source.rows) {
    std::vector<std::string>& fields = table.rows.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      fields.push_back(row[i].text);
      if (field_count(source.columns[i]) == 2) fields.push_back(row[i].error);
    }
  }
  return table.text();
}

}  // namespace

void reproduce_command(const ReproduceArguments& arguments) {
  const fs::path folder = arguments.run.out.empty() ? "runs/reproduction" : arguments.run.out;
  const std::vector<PlannedRun> runs = plan_runs(arguments);
  std::deque<StudyRun> opened;  // All at once, so that none is refused after hours of work.
  for (const PlannedRun& run : runs) opened.emplace_back(run.study, run.arguments);
  refuse_to_overwrite(folder, arguments.run.overwrite);
  for (std::size_t i = 0; i < runs.size(); ++i) opened[i].open(folder / runs[i].table->folder());
  for (const std::string_view name : own_files) fs::remove(folder / name);

  std::vector<Comparison> comparisons;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const PaperTable& table = *runs[i].table;
    console().results(fmt::format("{}. {}\n", table.name(), table.subject));
    opened[i].complete(folder / table.folder(), Ranks(false));
    comparisons.push_back(compare_with_paper(table, folder));
    console().results(terminal_text(page::comparison_table(comparisons.back())) + '\n');
  }
  console().results(terminal_text(page::verdict_table(comparisons)) +
                    "\nMonte Carlo standard errors are in brackets. Failed fits are left out.\n");
  if (const std::string left_out = page::omissions(comparisons); !left_out.empty())
    console().results(left_out + '\n');
  finish_reproduction(folder, comparisons);
}

}  // namespace advest

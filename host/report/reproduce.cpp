// Runs the studies of the paper's tables, and compares their results with the published ones.

#include <fmt/format.h>

#include <array>
#include <deque>
#include <filesystem>
#include <set>

#include "host/base/file.hpp"
#include "host/report/pages.hpp"
#include "host/report/report.hpp"
#include "host/study/folder_files.hpp"
#include "host/study/study_run.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view comparison_file = "comparison.csv";
// The manifest is first, so that a folder stops being complete before anything else changes.
constexpr std::array own_files{reproduction_manifest, comparison_file, page_file, latex_file};

auto load_tables(std::span<const std::string> numbers, const UserRequest& request) {
  if (request.full && request.lambda_max)
    throw BadOption("lambda_max", "cannot be used with " + spelled("full"));
  const double lambda_max =
      request.full ? infinity : request.lambda_max.value_or(default_lambda_max);
  std::set<int> chosen;
  for (const std::string& number : numbers) chosen.insert(find_table(number).number);
  std::vector<std::pair<const PaperTable*, LoadedStudy>> runs;
  for (const PaperTable& table : paper_tables()) {
    if (chosen.empty() || chosen.contains(table.number))
      runs.push_back({&table, load_study(table.up_to(lambda_max), request.run)});
  }
  return runs;
}

// An unfinished reproduction has none of its own files yet, and goes on.
void refuse_to_overwrite(const fs::path& folder, bool overwrite) {
  std::error_code ignored;  // Making the folder will say what is wrong with it.
  if (fs::exists(folder / run_file, ignored)) {
    throw BadInput("{} holds a run; choose another folder with --out", folder.string());
  }
  require_room_for_report(folder);
  require_replaceable(folder / comparison_file, "table,method,divergence,");
  require_replaceable(folder / reproduction_manifest, "\"tables\": [");
  for (const std::string_view name : own_files) {
    if (overwrite || !is_taken(folder / name)) continue;
    throw BadInput("{} already exists; choose another folder with --out, or pass --overwrite",
                   (folder / name).string());
  }
}

}  // namespace

void reproduce(std::span<const std::string> numbers, const UserRequest& request,
               const std::function<void(std::string_view)>& print) {
  const fs::path folder = request.run.out.empty() ? "runs/reproduction" : request.run.out;
  const auto runs = load_tables(numbers, request);
  std::deque<StudyRun> opened;  // All at once, so that none is refused after hours of work.
  for (const auto& [table, study] : runs)
    opened.emplace_back(study, folder / table->folder(),
                        RunOptions{.overwrite = request.run.overwrite}, Ranks(false));
  refuse_to_overwrite(folder, request.run.overwrite);
  for (StudyRun& run : opened) run.open(request.run.overwrite);
  for (const std::string_view name : own_files) fs::remove(folder / name);

  std::vector<Comparison> comparisons;
  std::vector<int> done;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const PaperTable& table = *runs[i].first;
    print(fmt::format("{}. {}\n", table.name(), table.subject));
    opened[i].complete(Ranks(false));
    done.push_back(table.number);
    comparisons.push_back(compare_with_paper(table, folder));
    print(terminal_text(page::comparison_table(comparisons.back())) + '\n');
  }
  print(terminal_text(page::verdict_table(comparisons)) +
        "\nMonte Carlo standard errors are in brackets. Failed fits are left out.\n");
  if (const std::string left_out = page::omissions(comparisons); !left_out.empty())
    print(left_out + '\n');
  replace_file(folder / comparison_file, comparison_csv(comparisons));
  replace_file(folder / reproduction_manifest, reproduction_json(done));
  write_report(folder, page::paper_page(comparisons, {}));
}

}  // namespace advest

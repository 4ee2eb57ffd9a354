#include "host/report/report.hpp"

#include <stdexcept>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/base/file.hpp"
#include "host/report/pages.hpp"
#include "host/study/folder_files.hpp"
#include "host/study/plan.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

// The tables are written even if the figures cannot be drawn.
void write_page(const fs::path& path, const page::Page& page) {
  bool missing = false;
  std::string failure;
  const auto paint = [&](const page::Plot& plot) -> std::string {
    try {
      const auto svg = missing ? std::nullopt : page::draw(plot);
      if (svg) return *svg;
      missing = true;
    } catch (const std::runtime_error& error) {
      check_interrupt();
      failure = error.what();
    }
    return "";
  };
  replace_file(path, page::html(page, paint));
  tell("The report is {}\n", path.string());
  if (missing) {
    tell(
        "advest: the report has no figures, because gnuplot was not found. Install it (on Debian "
        "or Ubuntu, apt install gnuplot-nox) and write the report again.\n");
  }
  if (!failure.empty()) throw std::runtime_error("the report lacks figures, because " + failure);
}

std::vector<Comparison> read_reproduction(const fs::path& folder) {
  const fs::path path = folder / reproduction_manifest;
  const std::vector<int> numbers = read_reproduction_json(path);
  std::vector<Comparison> comparisons;
  for (const PaperTable& table : paper_tables()) {
    if (std::ranges::count(numbers, table.number) == 0) continue;
    comparisons.push_back(compare_with_paper(table, folder));
  }
  if (numbers.empty() || comparisons.size() != numbers.size()) {
    throw BadInput("{} is damaged: it must list tables that advest can reproduce", path.string());
  }
  return comparisons;
}

}  // namespace

void check_fit_report_path(const fs::path& path) {
  if (path.empty()) return;
  // Any other ending is more likely a slip that would overwrite the data.
  if (path.extension() != ".html" && path.extension() != ".htm")
    throw BadOption("report", "the file's name must end in .html");
  if (!fs::is_directory(fs::absolute(path).parent_path()))
    throw BadOption("report", "there is no folder " + path.parent_path().string());
  require_replaceable(path, page_mark);
}

void write_fit_report(const fs::path& path, const FitResult& result) {
  if (!path.empty()) write_page(path, page::fit_page(result));
}

void require_room_for_report(const fs::path& folder) {
  require_replaceable(folder / latex_file, latex_mark);
  require_replaceable(folder / page_file, page_mark);
}

void write_report(const fs::path& folder, const page::Page& page) {
  require_room_for_report(folder);
  replace_file(folder / latex_file, page::latex(page));
  write_page(folder / page_file, page);
  tell("Its tables are also in {}\n", (folder / latex_file).string());
}

void write_folder_report(const fs::path& folder, std::span<const std::string> baseline) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) {
    throw BadInput("{}: {}; give the folder that advest run or advest reproduce wrote",
                   folder.string(), error ? error.message() : "not a folder");
  }
  if (fs::exists(folder / run_file)) {
    write_report(folder, page::run_page(read_run(folder), baseline));
  } else if (fs::exists(folder / reproduction_manifest)) {
    write_report(folder, page::paper_page(read_reproduction(folder), baseline));
  } else if (fs::exists(plan_file(folder))) {
    throw BadInput(
        "{0} holds no finished run. Run its command again, and it will go on; `advest rows {0}` "
        "prints the rows that it has so far",
        folder.string());
  } else {
    throw BadInput("{} has neither run.json nor {}, so it holds no finished run or reproduction",
                   folder.string(), reproduction_manifest);
  }
}

}  // namespace advest

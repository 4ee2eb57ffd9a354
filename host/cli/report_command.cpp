#include "host/cli/report_command.hpp"

#include <fmt/format.h>

#include <exception>
#include <stdexcept>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/base/console.hpp"
#include "host/base/file.hpp"
#include "host/report/paper_page.hpp"
#include "host/report/run_page.hpp"
#include "host/study/manifest.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

void write_report(const fs::path& folder, const page::Page& page) {
  replace_file(folder / latex_file, page::latex(page));
  write_page(folder / page_file, page);
  tell("Its tables are also in {}\n", (folder / latex_file).string());
}

std::vector<Comparison> read_reproduction(const fs::path& folder) {
  const fs::path path = folder / reproduction_manifest;
  const auto numbers = read_manifest(path, [](const nlohmann::ordered_json& manifest) {
    return manifest.at("tables").get<std::vector<int>>();
  });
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

void write_page(const fs::path& path, const page::Page& page) {
  bool missing = false;
  std::string failure;
  const auto paint = [&](const page::Plot& plot) -> std::string {
    try {
      return missing ? "" : page::draw(plot);
    } catch (const page::NoGnuplot&) {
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
        "or "
        "Ubuntu, apt install gnuplot-nox) and write the report again.\n");
  }
  if (!failure.empty()) throw std::runtime_error("the report lacks figures, because " + failure);
}

void report_command(const fs::path& folder, std::span<const std::string> baseline) {
  std::error_code error;
  if (!fs::is_directory(folder, error)) {
    throw BadInput("{}: {}; give the folder that advest run or advest reproduce wrote",
                   folder.string(), error ? error.message() : "not a folder");
  }
  if (fs::exists(folder / "run.json")) {
    write_report(folder, page::run_page(read_run(folder), baseline));
  } else if (fs::exists(folder / reproduction_manifest)) {
    write_report(folder, page::paper_page(read_reproduction(folder), baseline));
  } else {
    throw BadInput("{} has neither run.json nor {}, so it holds no finished run or reproduction",
                   folder.string(), reproduction_manifest);
  }
}

void finish_reproduction(const fs::path& folder, std::span<const Comparison> comparisons) {
  nlohmann::ordered_json manifest{{"format", run_format}, {"version", ADVEST_VERSION}};
  for (const Comparison& each : comparisons) manifest["tables"].push_back(each.table->number);
  replace_file(folder / comparison_file, comparison_csv(comparisons));
  replace_file(folder / reproduction_manifest, manifest.dump(2) + '\n');
  write_report(folder, page::paper_page(comparisons, {}));
}

}  // namespace advest

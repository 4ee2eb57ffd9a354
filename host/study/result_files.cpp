#include "host/study/result_files.hpp"

#include <array>

#include "host/base/csv.hpp"
#include "host/study/folder_files.hpp"
#include "host/study/tables.hpp"

namespace advest {
namespace {

// run.json is last: a folder that has it is complete.
constexpr std::array result_names{study_file, replications_file, summary_file, run_file};

}  // namespace

std::optional<Fingerprints> recorded_files(const std::filesystem::path& folder) try {
  return read_run_json(folder / run_file).files;
} catch (const BadInput&) {
  return std::nullopt;
}

ResultFiles::~ResultFiles() {
  std::error_code ignored;
  for (const std::string_view name : result_names) std::filesystem::remove(partial(name), ignored);
}

bool ResultFiles::are_whole() const {
  return std::ranges::all_of(result_names, [&](std::string_view name) { return is_whole(name); });
}

// Rows are counted, and not compared, because a spreadsheet may have saved a table again.
bool ResultFiles::is_whole(std::string_view name) const {
  if (name == run_file) return recorded_files(folder_).has_value();
  if (name == study_file)
    return is_as_written(folder_ / study_file_among(plan_.files), plan_.files);
  std::uint64_t rows = 0;
  for (const GridCell& cell : grid_.cells)
    rows += name == summary_file ? cell.estimate_names.size() : plan_.part(0).count;
  return line_count(folder_ / name) > rows;
}

bool ResultFiles::may_replace(std::string_view name, std::string_view by) const {
  const std::filesystem::path path = folder_ / name;
  return !is_taken(path) || is_as_written(path, plan_.files) || is_start_of(path, partial(by)) ||
         (name == run_file && recorded_files(folder_));
}

Fingerprints ResultFiles::write(const Journal& journal, const Table& summary) const {
  RunPlan record = plan_;
  std::vector<std::pair<std::string_view, std::string_view>> drafts;  // With their final names.
  const auto draft = [&](std::string_view name, const auto& fill) {
    if (plan_.finished && name != run_file && is_whole(name)) return;
    File file(partial(name));
    fill(file);
    file.close();
    std::string_view target = name;
    if (name == study_file) {
      // A study.toml that has been edited may be the very study that is running.
      if (record.files.contains(std::string(filled_study_file)) || !may_replace(name, name))
        target = filled_study_file;
      record.files.erase(std::string(study_file));
    }
    record.files[std::string(target)] = fingerprint(partial(name));
    drafts.emplace_back(name, target);
  };
  draft(study_file, [&](File& file) { file.write(plan_.text); });
  draft(replications_file, [&](File& file) {
    write_replications(grid_, journal, plan_, [&](std::string_view text) { file.write(text); });
  });
  draft(summary_file, [&](File& file) { file.write(csv_text(summary)); });
  const Fingerprints files = record.files;
  draft(run_file, [&](File& file) { file.write(run_json(record)); });

  for (const auto& [name, target] : drafts) {
    if (!may_replace(target, name)) set_aside(folder_ / target);
  }
  std::filesystem::remove(folder_ / run_file);
  for (const auto& [name, mark] : {std::pair{page_file, page_mark}, {latex_file, latex_mark}}) {
    if (plan_.finished || plan_.files.empty() || !has_mark(folder_ / name, mark)) continue;
    std::filesystem::remove(folder_ / name);
  }
  for (const auto& [name, target] : drafts)
    std::filesystem::rename(partial(name), folder_ / target);
  return files;
}

std::filesystem::path ResultFiles::partial(std::string_view name) const {
  return folder_ / fmt::format(".advest-{}.partial", name);
}

}  // namespace advest

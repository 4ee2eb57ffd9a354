// The files that advest writes into a folder, and how they are told from the user's own.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "host/study/plan.hpp"

namespace advest {

inline constexpr std::string_view study_file = "study.toml";
// The filled-in study has this name where study.toml is the user's.
inline constexpr std::string_view filled_study_file = "study.filled.toml";
inline constexpr std::string_view replications_file = "replications.csv";
inline constexpr std::string_view summary_file = "summary.csv";
inline constexpr std::string_view run_file = "run.json";
inline constexpr std::string_view page_file = "report.html";
inline constexpr std::string_view latex_file = "tables.tex";

inline std::filesystem::path journal_folder(const std::filesystem::path& run) {
  return run / "journal";
}
inline std::filesystem::path plan_file(const std::filesystem::path& run) {
  return journal_folder(run) / "plan.json";
}
// Which of its two names the filled-in study has.
inline std::string_view study_file_among(const Fingerprints& files) {
  return files.contains(std::string(filled_study_file)) ? filled_study_file : study_file;
}

// Whether anything has this name, even a link to nothing.
bool is_taken(const std::filesystem::path& path);

// A file's size and checksum.
std::string fingerprint(const std::filesystem::path& path);
// Whether the file is just as advest wrote it, by a run's record of its files.
bool is_as_written(const std::filesystem::path& path, const Fingerprints& files);
// Whether `whole` begins with all that is in `part`, so that it can replace it with no loss.
bool is_start_of(const std::filesystem::path& part, const std::filesystem::path& whole);
// The number of complete lines. It is 0 if there is no such file.
std::uint64_t line_count(const std::filesystem::path& path);
// Renames summary.csv, say, to summary.edited.csv, or to the next such name that is free.
void set_aside(const std::filesystem::path& path);

// The LaTeX and the page of every release's reports have these marks, within this many bytes.
inline constexpr std::size_t mark_reach = 400;
inline constexpr std::string_view latex_mark =
    "% Written by `advest report`, which will replace it.";
inline constexpr std::string_view page_mark =
    R"(content="default-src 'none'; img-src data:; style-src 'unsafe-inline'")";

bool has_mark(const std::filesystem::path& path, std::string_view mark);
// Throws BadInput if writing here would replace anything but an empty file, or one with this mark.
void require_replaceable(const std::filesystem::path& path, std::string_view mark);
[[noreturn]] void refuse_to_replace(const std::filesystem::path& path);

}  // namespace advest

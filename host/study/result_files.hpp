// Writes a run's files of results. They take their names only once all are complete, and nothing
// that a user wrote is lost.
#pragma once

#include <filesystem>

#include "host/study/journal.hpp"
#include "host/study/plan.hpp"
#include "host/types/table.hpp"

namespace advest {

class ResultFiles {
 public:
  // The caller holds the folder's lock. `plan` is that of the results that are to be written.
  ResultFiles(std::filesystem::path folder, const RunPlan& plan, const StudyGrid& grid)
      : folder_(std::move(folder)), plan_(plan), grid_(grid) {}
  ResultFiles(const ResultFiles&) = delete;
  ResultFiles& operator=(const ResultFiles&) = delete;
  ~ResultFiles();

  // Whether a finished run's files are all there, with all their rows.
  [[nodiscard]] bool are_whole() const;
  // If the plan has finished before, this writes only the files that are not whole. Otherwise it
  // replaces them all, and removes any report on the old ones.
  Fingerprints write(const Journal& journal, const Table& summary) const;

 private:
  [[nodiscard]] bool is_whole(std::string_view name) const;
  [[nodiscard]] bool may_replace(std::string_view name, std::string_view by) const;
  [[nodiscard]] std::filesystem::path partial(std::string_view name) const;

  std::filesystem::path folder_;
  const RunPlan& plan_;
  const StudyGrid& grid_;
};

// The record of the results that a folder holds, if run.json has one.
std::optional<Fingerprints> recorded_files(const std::filesystem::path& folder);

}  // namespace advest

// Runs a study into a folder, alone, on the ranks of MPI, or in shards.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "host/run/execution.hpp"
#include "host/run/ranks.hpp"
#include "host/study/run_folder.hpp"
#include "host/study/study.hpp"
#include "host/types/results.hpp"

namespace advest {

// The whole of `run`, with the context's resources.
StudyResult run_study(const Study& source, const RunOptions& options, const Ranks& ranks);

// One rank's part in running a study into a folder. Each step refuses bad input as early as it can.
class StudyRun {
 public:
  StudyRun(const LoadedStudy& study, std::filesystem::path folder, const RunOptions& options,
           const Ranks& ranks);

  // The leading rank calls this, before any rank calls `complete`.
  void open(bool overwrite);
  // Fits what the folder lacks. Only the leading rank gets a result.
  StudyResult complete(const Ranks& ranks);

 private:
  // The plan that the leading rank wrote. Throws BadInput if this rank would fit anything else.
  [[nodiscard]] RunPlan agreed_plan(const Ranks& ranks) const;

  const LoadedStudy& study_;
  std::filesystem::path path_;
  Execution execution_;
  RunPlan plan_;
  std::optional<RunFolder> folder_;
};

// Joins the folders of a study's shards. Of the options it reads `out` and `overwrite`.
StudyResult merge_shards(std::span<const std::string> folders, const RunOptions& options);

}  // namespace advest

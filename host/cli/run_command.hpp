// `advest run`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/run/execution.hpp"
#include "host/run/ranks.hpp"
#include "host/study/run_folder.hpp"
#include "host/study/study.hpp"

namespace advest {

struct RunArguments {
  std::string study;
  std::optional<std::string> study_text;  // In place of the file, which `study` then only names.
  std::string out;                        // Empty for runs/STUDY.
  Resources resources;
  bool threads_given = false;
  bool joins_mpi = false;
  Overrides overrides;
  Shard shard;
  std::optional<std::uint32_t> only;
  bool dry_run = false;
  bool overwrite = false;
  bool quiet = false;
};

Study study_of(const RunArguments& arguments);

void run_command(RunArguments arguments);

// One rank's part in running a study into a folder. Each step throws whatever BadInput it can.
class StudyRun {
 public:
  StudyRun(const Study& study, const RunArguments& arguments);

  [[nodiscard]] const Execution& execution() const { return execution_; }

  // By the leading rank, before any calls `complete`.
  void open(const std::filesystem::path& folder);
  // Fits what the folder lacks. Only the leading rank gets the summaries.
  std::vector<CellSummary> complete(const std::filesystem::path& folder, const Ranks& ranks);
  // Such as "500 fits in 0.10 s, ...".
  [[nodiscard]] std::string account() const;

 private:
  const Study& study_;
  const RunArguments& arguments_;
  Execution execution_;
  RunPlan plan_;
  std::optional<RunFolder> folder_;
  std::uint64_t fit_count_ = 0;
  double seconds_ = 0;
  std::size_t rank_count_ = 1;
};

}  // namespace advest

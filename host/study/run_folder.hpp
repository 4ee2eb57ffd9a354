// A folder that a run or a merge is writing to: its lock, its plan, and what it can go on from.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "host/base/file.hpp"
#include "host/study/journal.hpp"
#include "host/study/plan.hpp"
#include "host/types/results.hpp"

namespace advest {

// Says how a journal's rows differ from those that would be fitted now. Empty if they do not.
using RefitCheck = std::function<std::string(const Journal&)>;

class RunFolder {
 public:
  // Creates the folder and locks it, ready to go on with the run that it holds. Throws BadInput if
  // it cannot be written, if another process has it, or if it holds anything but this run with at
  // most as many replications. With `overwrite`, only this very run is kept, and only if it is
  // unfinished. The grid must outlive it.
  RunFolder(std::filesystem::path path, RunPlan plan, const StudyGrid& grid, bool overwrite,
            const RefitCheck& refit);

  [[nodiscard]] const RunPlan& plan() const { return plan_; }

  // Once the journal has every fit. Files that were already complete are left as they are. The
  // result has no replications.
  StudyResult finish(std::vector<Limit> limits, double seconds, std::uint64_t timed_fits);

 private:
  void lock();
  void refuse_results_without_journal(bool overwrite) const;
  // Returns why it cannot, having changed nothing, or else an empty text.
  std::string go_on_from(const RunPlan& earlier, const RefitCheck& refit);
  void start_afresh();

  std::filesystem::path path_;
  RunPlan plan_;
  const StudyGrid& grid_;
  std::optional<File> lock_;
  bool is_complete_ = false;  // Nothing is left to fit or to write.
};

}  // namespace advest

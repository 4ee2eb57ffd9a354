// A run's folder. Its results take their names only once all are complete.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "host/base/file.hpp"
#include "host/study/grid.hpp"
#include "host/study/plan.hpp"
#include "host/types/results.hpp"

namespace advest {

inline std::filesystem::path journal_folder(const std::filesystem::path& run) {
  return run / "journal";
}
inline std::filesystem::path plan_file(const std::filesystem::path& run) {
  return journal_folder(run) / "plan.json";
}

class RunFolder {
 public:
  // Creates the folder and locks it, ready to go on with the run that it holds. Throws BadInput if
  // it cannot be written, if another process has it, or if it holds anything but this run with at
  // most as many replications. With `overwrite`, only this very run is kept, and only if it is
  // unfinished.
  RunFolder(std::filesystem::path path, RunPlan plan, bool overwrite);
  ~RunFolder();

  // From an earlier finish, or else empty.
  [[nodiscard]] const std::vector<Limit>& limits() const { return plan_.limits; }

  // Once the journal has every fit. Files that were already complete are left as they are. The
  // result has no replications.
  StudyResult finish(const StudyGrid& grid, std::vector<Limit> limits, double seconds,
                     std::uint64_t timed_fits);

 private:
  void lock();
  void go_on_from(const RunPlan& earlier);
  void refuse_to_replace_results() const;
  [[nodiscard]] std::filesystem::path partial(std::string_view name) const;

  std::filesystem::path path_;
  RunPlan plan_;
  std::optional<File> lock_;  // The folder itself, opened so that it can be locked.
};

}  // namespace advest

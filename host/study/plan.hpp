// A folder's record of the run that it holds, which is written before any fit, and its run.json.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/run/runner.hpp"
#include "host/study/grid.hpp"
#include "host/study/theory.hpp"

namespace advest {

inline constexpr int run_format = 2;

// The shard's share of some consecutive replications.
inline Part share_of(Shard shard, Part whole) {
  const auto edge = [&](std::uint64_t i) {
    return static_cast<std::uint32_t>(i * whole.count / shard.count);
  };
  return {whole.cell, whole.first + edge(shard.index), edge(shard.index + 1) - edge(shard.index)};
}

// The fingerprint of each file of results, by name, as it was written. It is empty if unknown.
using Fingerprints = std::map<std::string, std::string>;

struct RunPlan {
  int format = run_format;  // As it was read. It is always written in today's.
  std::string id{};         // Each of its journal's files begins with this.

  Identity study{};     // All that shapes the results, but for the number of replications.
  Defaults defaults{};  // They stay the run's own, whatever later releases choose.
  std::string cells{};  // A digest of the cells, in order. Empty if unknown.
  std::string text{};   // The filled-in study. Empty if unknown.
  Outlines models{};
  Shard shard{};
  std::uint32_t replications = 0;

  // Where these differ between its rows, they are "mixed".
  Hardware hardware{};
  std::string version = ADVEST_VERSION;
  std::vector<std::string> builds{};  // Those of advest that are known to give its rows.

  bool finished = false;
  // The time spent on `timed_fits`, which leave out the fits of a command that was stopped.
  double seconds = 0;
  std::uint64_t timed_fits = 0;
  std::vector<Limit> limits{};  // Once it has finished.
  Fingerprints files{};

  [[nodiscard]] Part part(std::size_t cell) const {
    return share_of(shard, {cell, 0, replications});
  }
  // Whether it has a limit for each estimate of this grid.
  [[nodiscard]] bool has_limits_for(const StudyGrid& grid) const;
};

// Both throw BadInput for a file that is damaged, or of a newer format. The second fills in only
// what run.json holds.
std::optional<RunPlan> read_plan(const std::filesystem::path& path);
RunPlan read_run_json(const std::filesystem::path& path);

std::string plan_json(const RunPlan& plan);
std::string run_json(const RunPlan& plan);

// A reproduction's folder lists the numbers of its tables, in the same format.
std::string reproduction_json(const std::vector<int>& tables);
std::vector<int> read_reproduction_json(const std::filesystem::path& path);

}  // namespace advest

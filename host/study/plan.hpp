// A folder's record of the run that it holds, which is written before any fit, and its run.json.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/run/runner.hpp"
#include "host/study/grid.hpp"
#include "host/study/theory.hpp"

namespace advest {

inline constexpr int run_format = 1;

// The shard's share of some consecutive replications.
inline Part share_of(Shard shard, Part whole) {
  const auto edge = [&](std::uint64_t i) {
    return static_cast<std::uint32_t>(i * whole.count / shard.count);
  };
  return {whole.cell, whole.first + edge(shard.index), edge(shard.index + 1) - edge(shard.index)};
}

struct RunPlan {
  Identity study;  // All that shapes the results, but for the number of replications.
  Outlines models;
  Hardware hardware;
  Shard shard;
  std::uint32_t replications = 0;
  std::string version = ADVEST_VERSION;

  bool finished = false;
  // The time spent on `timed_fits`, which leave out the fits of a command that was stopped.
  double seconds = 0;
  std::uint64_t timed_fits = 0;
  std::vector<Limit> limits{};  // Once it has finished.

  // What must be the same for a run to go on: the study's identity, the version and the hardware.
  [[nodiscard]] Identity identity() const;
  [[nodiscard]] Part part(std::size_t cell) const {
    return share_of(shard, {cell, 0, replications});
  }
};

// Such as "seed was 1, and is now 2". Empty if they are the same.
std::string differences(const Identity& was, const Identity& now);

std::string plan_json(const RunPlan& plan);
std::string run_json(const RunPlan& plan);

// Each throws BadInput for a file that is damaged, or of another format. The second fills in only
// what run.json holds.
std::optional<RunPlan> read_plan(const std::filesystem::path& path);
RunPlan read_run_json(const std::filesystem::path& path);

// A reproduction's folder lists the numbers of its tables, in the same format.
std::string reproduction_json(const std::vector<int>& tables);
std::vector<int> read_reproduction_json(const std::filesystem::path& path);

}  // namespace advest

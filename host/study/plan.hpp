// A folder's record of the run that it holds, which is written before any fit, and its run.json.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/run/runner.hpp"
#include "host/study/study.hpp"
#include "host/study/theory.hpp"

namespace advest {

inline constexpr int run_format = 1;

// One of `count` runs of consecutive replications.
struct Shard {
  std::uint32_t index = 0;
  std::uint32_t count = 1;

  [[nodiscard]] Part of(Part whole) const {
    const auto edge = [&](std::uint64_t i) {
      return static_cast<std::uint32_t>(i * whole.count / count);
    };
    return {whole.cell, whole.first + edge(index), edge(index + 1) - edge(index)};
  }
};

using Identity = std::map<std::string, std::string>;

struct RunPlan {
  Identity study;  // All that shapes the results, but for the number of replications.
  Hardware hardware;
  std::string version = ADVEST_VERSION;
  Shard shard;
  std::uint32_t replications = 0;
  std::map<std::string, ModelOutline> models;

  bool finished = false;
  double seconds =
      0;  // Spent on `timed_fits`, which leave out those of a command that was stopped.
  std::uint64_t timed_fits = 0;
  std::vector<Limit> limits;  // Once it has finished.

  static RunPlan of(const Study& study, const Hardware& hardware, Shard shard);

  // With the version, the back end and the instruction set.
  [[nodiscard]] Identity identity() const;
  [[nodiscard]] Part part(std::size_t cell) const { return shard.of({cell, 0, replications}); }
};

// Such as "seed was 1, and is now 2". Empty if they are the same.
std::string differences(const Identity& was, const Identity& now);

std::string plan_json(const RunPlan& plan);
std::string run_json(const RunPlan& plan);

// Each throws BadInput for a file that is damaged, or of another format. The second fills in only
// what run.json holds.
std::optional<RunPlan> read_plan(const std::filesystem::path& path);
RunPlan read_run_json(const std::filesystem::path& path);

}  // namespace advest

// A study's file as axes of typed settings, before they are crossed into a grid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/request/options.hpp"

namespace advest {

// One value of one key. Each parameter in a table, such as `start`, is a key of its own.
struct Setting {
  std::size_t option;  // Its position among a study's options.
  std::string key;     // In full: "estimator.method", "truth.parameters.sd".
  std::string column;  // Its name in the results: "method", "truth_sd".
  std::string origin;  // "study.toml:12", or the file's name alone for a default.
  OptionValue value{};
  std::string text{};  // The value as the results show it.

  [[noreturn]] void refuse(std::string_view reason) const {
    throw BadInput("{}: {}: {}", origin, key, reason);
  }
};

// The settings at one point of an axis. There are several if the axis is a list of tables.
using Choice = std::vector<Setting>;

struct Axis {
  std::vector<Choice> choices;
  bool listed = false;  // It was written as a list, so its keys become columns.
};

// The values that a study's keys got by default, as TOML, by key.
using Defaults = std::map<std::string, std::string>;

// A function of the parameters that a study follows.
struct DerivedSetting {
  Setting setting;  // Its column is its name, and its text an expression or a function's version.
  bool is_in_memory;
};

struct Axes {
  std::uint64_t seed = 0;
  std::uint32_t replications = 0;
  std::vector<Axis> axes;               // The last varies fastest.
  std::map<std::string, Setting> keys;  // Where each key is, or would be, for messages.
  std::filesystem::path folder;         // Where the paths of the study's files start.
  bool names_files = false;
  bool directory_given = false;
  bool has_adapted = false;  // Then its results also have intervals and a test of fit.
  Defaults defaults;
  Defaults former_defaults;  // Those of them that are not today's.
  // The study as TOML, with every default filled in and the method named. It has no `directory`,
  // since it is published.
  std::string text;
  std::vector<DerivedSetting> derived;
};

// The option's key in a study, such as "estimator.method".
std::string key_of(const Option& option);

// Checks each key's spelling, type and range. Checks that involve several keys come later.
// `overrides` may replace the seed and the number of replications. `recorded` has the defaults
// that a stored run began with, which take the place of today's. `in_memory` names further
// models, which come before the built-in ones.
Axes read_axes(std::string_view text, const std::string& file_name, const RunOptions& overrides,
               Features default_features, const Defaults& recorded, const TextList& in_memory);

}  // namespace advest

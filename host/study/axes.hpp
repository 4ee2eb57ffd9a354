// A study file as axes of typed settings, before they are crossed into cells.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/study/study.hpp"

namespace advest {

// One value of one key.
struct Setting {
  std::string key;     // In full: "estimator.method", "truth.parameters.sd".
  std::string column;  // Its name in the results: "method", "truth_sd".
  std::string text;    // As the results show it.
  double number = 0;   // For a name, its position among the key's choices.
  std::string origin;  // "study.toml:12", or the file's name alone for a default.
  Layers layers{};

  [[noreturn]] void refuse(std::string_view reason) const {
    throw BadInput("{}: {}: {}", origin, key, reason);
  }
};

// The settings that one step along an axis makes. There are several in a list of tables.
using Choice = std::vector<Setting>;

struct Axis {
  std::vector<Choice> choices;
  bool listed = false;  // Written as a list, so its keys become columns.
};

struct Axes {
  std::uint64_t seed = 0;
  std::uint32_t replications = 0;
  std::vector<Axis> axes;                 // The last varies fastest.
  std::map<std::string, Setting> tables;  // By key: where to point when a parameter is missing.
  std::filesystem::path folder;           // Where the paths of its files start.
  bool features_given = false;
  std::string text;
};

// Checks each key's spelling, type and range. Checks that involve several keys come later.
Axes read_axes(std::string_view text, const std::string& file_name, const Overrides& overrides,
               Features default_features);

}  // namespace advest

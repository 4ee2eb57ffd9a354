// A study crossed into its grid of cells: what each asks for, and what its results are called.
// This needs no model's code, so a run's folder can be read without its headers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/study/axes.hpp"

namespace advest {

inline constexpr std::size_t cell_count_max = 10'000;

// The names and sizes of a model. A run's folder records them for each that is not built in.
struct ModelOutline {
  std::string name;
  std::string formula;
  std::vector<std::string> parameters;  // With any log_normaliser, which is last.
  std::size_t outcomes = 0;
  std::size_t covariates = 0;
  std::size_t own_features = 0;
  Density density = Density::none;
};

ModelOutline outline_of(const ModelInfo& model);

// By `model_files`, or by name for a model in memory.
using Outlines = std::map<std::string, ModelOutline>;

// Such as "model.hpp", or "normal with features.hpp". Empty if neither is a file.
std::string model_files(const std::string& model, const std::string& features);

// A value for each key column of a grid. It is empty where a cell ignores that key.
using Keys = TextList;

// A cell that ignores a key, and so leaves it empty, goes with any value of it.
bool compatible(const Keys& a, const Keys& b);
// `a`, with its empty keys taken from `b`.
Keys merged(Keys a, const Keys& b);

struct GridCell {
  Keys keys;
  UserRequest request;
  std::vector<std::string> estimate_names;  // Those that are fitted, the scores, and the derived.
  std::size_t score_count;
  std::string truth_name;
  std::string model_name;
  std::string model_formula;
  std::size_t combination;             // Which choice of a point on each axis it came from.
  bool is_built_in;                    // Its truth, its model and its features all are.
  std::vector<std::size_t> derived{};  // Those of the study's that it has the parameters for.

  [[nodiscard]] TextList fitted_names() const {
    const auto others = static_cast<std::ptrdiff_t>(score_count + derived.size());
    return {estimate_names.begin(), estimate_names.end() - others};
  }
};

// All that shapes a run's results, by name.
using Identity = std::map<std::string, std::string>;

struct StudyGrid : Axes {
  std::string name{};  // Of its file, for messages.
  std::vector<std::string> key_columns{};
  std::vector<GridCell> cells{};
  std::vector<std::size_t> varying_keys{};  // The key columns in which the cells differ.
  Identity identity{};                      // Each key but `replications`, in our spelling.

  // Such as "method age, divergence kl, scheme one-sample, n 100, lambda 10".
  [[nodiscard]] std::string describe(const GridCell& cell) const;
  [[nodiscard]] std::size_t key_index(std::string_view column) const {
    return std::ranges::find(key_columns, column) - key_columns.begin();
  }
  // The cell's value in a key column. Empty if it has none.
  [[nodiscard]] std::string key(const GridCell& cell, std::string_view column) const {
    return key_index(column) < cell.keys.size() ? cell.keys[key_index(column)] : "";
  }
  // With a lambda of `auto` replaced by what it means to the paper's methods.
  [[nodiscard]] Keys with_fixed_lambda(Keys cell_keys) const;
  // The distinct values in a key column, in order, without the empty one.
  [[nodiscard]] TextList values(std::string_view column) const;
  // The other key columns that are not empty, each with its one value.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> constant_keys() const;
  // Throws `error` again, with the file, the line and the key of the option at fault.
  [[noreturn]] void refuse(const GridCell& cell, const BadOption& error) const;
};

// Gives the outline of a model that involves a file or is in memory, if it has one. `features` is
// empty if any will do.
using OutlineSource = std::function<std::optional<ModelOutline>(
    const std::filesystem::path& folder, const std::string& model, const std::string& features)>;

// Throws BadInput, which names the file, the line and the key. `defaults` are a stored run's.
StudyGrid read_grid(const Study& study, const RunOptions& overrides, const OutlineSource& source,
                    const Defaults& defaults = {});
// The same, for a study whose own models are known only by the outlines that a run has recorded.
StudyGrid read_recorded_grid(const Study& study, const Outlines& outlines,
                             const Defaults& defaults = {}, const RunOptions& overrides = {});

}  // namespace advest

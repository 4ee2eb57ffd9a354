// The paper's tables: their studies, and the figures that it prints.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "host/study/grid.hpp"

namespace advest {

inline constexpr std::uint32_t paper_replications = 500;

struct PaperTable {
  int number;
  std::string subject;
  std::string_view setting;
  std::string study;           // As TOML, with the paper's whole grid.
  std::string_view axis;       // The key that the variance is plotted against.
  std::string remark{};        // On known differences from the paper.
  bool by_likelihood = false;  // It gives one run's likelihoods, in place of variances.

  [[nodiscard]] std::string name() const { return "Table " + std::to_string(number); }
  [[nodiscard]] std::filesystem::path folder() const { return "table-" + std::to_string(number); }
  [[nodiscard]] StudyGrid grid() const { return read_recorded_grid({name(), study}, {}); }
  // The study without the cells whose lambda is larger.
  [[nodiscard]] Study up_to(double lambda_max) const;
};

std::span<const PaperTable> paper_tables();
// Throws BadInput if we have none such.
const PaperTable& find_table(std::string_view number);

// As printed, so the last digit shows the rounding. Empty where the paper has none.
struct Published {
  std::string variance;
  std::string squared_bias;
  std::string nll;
};

// The paper's figures for a cell. A published row with no divergence or lambda stands for each.
Published published_figures(const PaperTable& table, const StudyGrid& grid, const GridCell& cell);

}  // namespace advest

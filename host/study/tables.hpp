// The text of replications.csv, summary.csv and theory. Numbers read back exactly, in any locale,
// and one that does not exist is an empty field.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/study/journal.hpp"
#include "host/study/study.hpp"
#include "host/study/summary.hpp"

namespace advest {

class ReplicationsCsv {
 public:
  explicit ReplicationsCsv(const Study& study);

  [[nodiscard]] std::string header() const;
  // Valid until the next call.
  std::string_view line(std::size_t cell, const Row& row);

 private:
  struct CellColumns {
    std::string keys;
    std::vector<std::size_t> parameters;  // For each column's name; p if the model has none such.
  };

  std::string key_columns_;
  std::vector<std::string_view> parameter_names_;  // Of all the study's models.
  std::vector<CellColumns> cells_;
  fmt::memory_buffer line_;
};

std::string summary_csv(const Study& study, std::span<const CellSummary> summaries);
std::string theory_csv(const Study& study, std::span<const Limit> limits);

}  // namespace advest

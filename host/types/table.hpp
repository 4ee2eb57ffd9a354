// Tables in memory.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace advest {

// Named columns of equal length, like a data frame. NaN marks a missing value.
struct Table {
  struct Column {
    std::string name;
    std::vector<double> values{};
    // If there are any, the column holds text, and each value is a position in this list.
    std::vector<std::string> labels{};
    bool is_count = false;  // Whether its values are whole numbers by nature.

    void add_text(std::string_view text) {
      if (labels.empty() || labels.back() != text) labels.emplace_back(text);
      values.push_back(static_cast<double>(labels.size() - 1));
    }
  };

  std::vector<Column> columns{};

  [[nodiscard]] std::size_t rows() const { return columns.empty() ? 0 : columns[0].values.size(); }
};

// The outcomes and then the covariates of a model, stored column by column as in a Batch.
struct RealSample {
  std::vector<double> values;
  std::size_t rows = 0;
  std::vector<double> weights{};  // Each row's sampling weight, if it has one.

  [[nodiscard]] std::size_t columns() const { return values.size() / rows; }
  [[nodiscard]] std::span<const double> column(std::size_t c) const {
    return std::span(values).subspan(c * rows, rows);
  }
};

}  // namespace advest

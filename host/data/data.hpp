// A table of the user's data, from a file or from memory, and the choice of its columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/types/request.hpp"

namespace advest {

inline constexpr std::size_t data_rows_max = 10'000'000;

// Which columns to read.
struct Selection {
  std::vector<std::size_t> numbers;     // Columns, by position.
  std::optional<std::size_t> groups{};  // A column of labels, which may be text.
  bool drop_missing = false;
  bool offers_to_drop = false;  // Whether the refusal of a missing value mentions that option.
};

struct Selected {
  RealSample sample;
  std::vector<std::uint32_t> groups;  // Each row's label, numbered from 0 as they first appear.
  std::size_t dropped = 0;
};

// Reads chosen columns from a file or from a table. Every refusal is a BadInput.
class DataReader {
 public:
  DataReader() = default;
  DataReader(const DataReader&) = delete;
  DataReader& operator=(const DataReader&) = delete;
  virtual ~DataReader() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& headings() const { return headings_; }
  // Those that hold numbers, but for an unnamed first column of row numbers.
  [[nodiscard]] const std::vector<std::size_t>& numeric_columns() const { return numeric_; }

  // Exactly or, failing that, whatever the letter case.
  [[nodiscard]] std::size_t find(std::string_view heading) const;
  [[nodiscard]] std::vector<std::size_t> find_all(std::span<const std::string> headings) const;

  // It may be called only once. The result has at least one row.
  Selected read(const Selection& selection);

 protected:
  // Calls `add_row` or `miss_row` for each row.
  virtual void read_rows(const Selection& selection) = 0;
  void add_row(std::span<const double> numbers, std::optional<std::uint32_t> group);
  // Drops or refuses a row. `place` is such as "line 12", and `why` such as "is empty".
  void miss_row(const Selection& selection, const std::string& place, std::size_t column,
                std::string_view why);

  std::string name_;
  std::vector<std::string> headings_;
  std::vector<std::size_t> numeric_;
  std::vector<std::vector<double>> columns_;  // Those selected, as far as they have been read.

 private:
  Selected selected_;
};

// `wanted` are headings that a file should have, which help to tell its header from a title.
std::unique_ptr<DataReader> open_data(const DataSource& source,
                                      std::span<const std::string> wanted = {});
std::unique_ptr<DataReader> open_data_file(const std::filesystem::path& path,
                                           std::span<const std::string> wanted);

}  // namespace advest

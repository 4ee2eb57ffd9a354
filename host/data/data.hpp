// A table of the user's data, from a file or from memory, and the reading of chosen columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/data/number_column.hpp"
#include "host/data/origin.hpp"
#include "host/data/totals.hpp"
#include "host/types/request.hpp"

namespace advest {

inline constexpr std::size_t data_rows_max = 10'000'000;

// Which columns to read. Each is given by its position.
struct Selection {
  std::vector<std::size_t> numbers;
  std::optional<std::size_t> groups{};  // A column of labels, which may be text.
  bool drop_missing = false;
  bool offers_to_drop = false;    // Whether the refusal of a missing value mentions that option.
  std::size_t outcome_count = 0;  // How many of the first `numbers` are outcomes.
  std::vector<std::size_t> unobserved{};  // Those of `numbers` whose missing values stay, as NaN.
  bool keeps_gaps = false;  // Whether a row is kept that lacks some of its outcomes, but not all.
  // The places in `numbers`, at its end, of the sampling weights and then the frequencies.
  std::optional<std::size_t> weights{};
  std::optional<std::size_t> frequencies{};
  // Columns that were passed over because they seemed to hold no numbers. If one does, the choice
  // was a guess, and is refused.
  std::vector<std::size_t> passed_over{};
};

struct Selected {
  RealSample sample;
  std::vector<std::uint32_t> groups;  // Each row's label, numbered from 0 as they first appear.
  std::size_t dropped = 0;
  std::uint64_t gaps = 0;  // A bit for each outcome that has any.
  // A bound on the memory that was in use at any time while reading, these members included.
  std::size_t peak_bytes = 0;

  // What stays in use afterwards.
  [[nodiscard]] std::size_t bytes() const {
    return std::span(sample.values).size_bytes() + std::span(sample.weights).size_bytes() +
           std::span(groups).size_bytes();
  }
};

// Reads chosen columns from a file or from a table. Every refusal is a BadInput.
class DataReader {
 public:
  explicit DataReader(DataOrigin origin) : origin_(std::move(origin)) {}
  DataReader(const DataReader&) = delete;
  DataReader& operator=(const DataReader&) = delete;
  virtual ~DataReader() = default;

  [[nodiscard]] const std::string& name() const { return origin_.name; }
  [[nodiscard]] const std::vector<std::string>& headings() const { return headings_; }
  // Those with anything like a number in them, as far as a file's first rows show. Row names are
  // left out, here and below.
  [[nodiscard]] const std::vector<std::size_t>& numeric_columns() const { return numeric_; }
  // Those that have a name, and only missing values so far.
  [[nodiscard]] const std::vector<std::size_t>& empty_columns() const { return empty_; }
  [[nodiscard]] bool has_row_names() const { return has_row_names_; }
  // Whether the columns are called 0, 1 and so on, as those of an array in memory are.
  [[nodiscard]] bool is_array() const { return is_array_; }

  // Exactly or, failing that, whatever the letter case. In an array, -1 is the last.
  [[nodiscard]] std::size_t find(std::string_view heading) const;
  // A list is split at commas, so neighbours that make up one heading are joined again.
  [[nodiscard]] std::vector<std::size_t> find_all(std::span<const std::string> headings) const;

  // It may be called only once. The result has at least one row.
  Selected read(const Selection& selection);

 protected:
  // Calls `add_row` for each row, and then makes the checks that need them all.
  virtual void read_rows(const Selection& selection) = 0;
  // Keeps, drops or refuses a row, and says whether it was kept. NaN marks a missing number, and
  // an empty label a missing group.
  bool add_row(const Selection& selection, std::size_t place, std::span<const double> numbers,
               std::string_view label);
  // For a cell in one of the columns that were passed over.
  void refuse_number(std::size_t column, std::string_view cell, std::size_t place) const;
  // Once every row has been added, and noted in `totals_`.
  void refuse_totals(const Selection& selection) const;

  DataOrigin origin_;
  TotalRows totals_{origin_};
  std::vector<std::string> headings_;
  std::vector<std::size_t> numeric_;
  std::vector<std::size_t> empty_;
  bool has_row_names_ = false;
  bool is_array_ = false;
  std::size_t buffer_bytes_ = 0;  // What the source holds besides the rows.
  // For each selected column, its reader and what has been kept of it.
  std::vector<NumberColumn> readers_;
  std::vector<std::vector<double>> columns_;

 private:
  // How many rows one stands for. That is none if its weight or its frequency is 0.
  [[nodiscard]] double count_row(const Selection& selection, std::size_t place,
                                 std::span<const double> numbers) const;
  void repeat_rows();

  Selected selected_;
  double row_count_ = 0;  // With their repeats.
  std::unordered_map<std::string, std::uint32_t> labels_;
};

// `wanted` are headings that a file should have, which help to tell its header from a title.
// Refusals offer the options of `format` only if it is given.
std::unique_ptr<DataReader> open_data(const DataSource& source,
                                      std::span<const std::string> wanted = {},
                                      const std::optional<DataFormat>& format = std::nullopt);
std::unique_ptr<DataReader> open_data_file(DataOrigin origin, std::span<const std::string> wanted);
std::unique_ptr<DataReader> open_data_table(DataOrigin origin, const Table& table);

}  // namespace advest

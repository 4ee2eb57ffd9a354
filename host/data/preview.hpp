// A file's first records as they would be read with one separator, and the header among them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/csv.hpp"
#include "host/data/origin.hpp"

namespace advest {

// The separator of a file with one column.
inline constexpr char no_separator = '\x1f';

class Preview {
 public:
  // `wanted` are headings that the user expects.
  Preview(std::string_view head, char separator, const DataOrigin& origin,
          std::span<const std::string> wanted);

  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] const std::optional<Record>& header() const { return header_; }
  // The records below the header. Without one, they are all but the comments at the top.
  [[nodiscard]] const std::vector<Record>& rows() const { return rows_; }
  // The number of fields that most rows have.
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] bool has_numbers() const;
  [[nodiscard]] bool names_wanted() const { return names_wanted_; }
  // Whether each row begins with a name that has no heading, as R's write.table writes them.
  [[nodiscard]] bool lacks_first_heading() const;
  // Why another line could be the header, or none. It is empty if that is not so.
  [[nodiscard]] const std::string& doubt() const { return doubt_; }

  // Whether more than half of the rows pass the test.
  [[nodiscard]] bool mostly(const auto& test) const {
    std::size_t count = 0;
    for (const Record& row : rows_) count += test(row) ? 1 : 0;
    return 2 * count > rows_.size();
  }

 private:
  // Of the cells that stand in columns of numbers.
  struct Tally {
    std::size_t numbers = 0;  // Spellings of a missing value count too.
    std::size_t words = 0;
  };

  void find_number_columns();
  std::optional<std::size_t> find_header(std::span<const std::string> wanted);
  std::optional<std::size_t> choose_header(std::size_t first_data);
  [[nodiscard]] Tally tally(const Record& record) const;
  [[nodiscard]] bool is_data(const Record& record) const;
  [[nodiscard]] bool has_numbers_as_names(std::size_t position) const;
  [[nodiscard]] bool is_unlike_the_rest(std::size_t position) const;
  [[nodiscard]] bool may_be_title(std::size_t position) const;
  void doubt_line(const Record& record);
  void doubt_between(const Record& first, const Record& second);

  const DataOrigin* origin_;
  char separator_;
  std::optional<Record> header_;
  std::vector<Record> rows_;
  std::size_t width_ = 0;
  std::vector<std::size_t> number_columns_;
  bool names_wanted_ = false;
  std::string doubt_;
};

}  // namespace advest

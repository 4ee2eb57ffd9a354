// Finds a spreadsheet's rows of totals and means, which would pass for observations.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "host/data/origin.hpp"

namespace advest {

class TotalRows {
 public:
  explicit TotalRows(const DataOrigin& origin) : origin_(origin) {}

  // For each row that is kept: first its cells, and then the row itself.
  void note_cell(std::string_view cell, std::size_t place) {
    if (cell.size() >= 2 && cell.size() <= 40 && cell.front() >= 'A') note_text(cell, place);
  }
  void note_row(std::size_t place) { last_places_[rows_++ % footer_rows_max] = place; }

  // These throw BadInput. The first goes by the rows' labels, and the second by a column's values.
  void check_labels() const;
  void check_values(std::string_view heading, std::span<const double> values) const;

 private:
  struct Label {
    std::string text;
    std::size_t place = 0;  // These two are of its first row.
    std::size_t row = 0;
    std::size_t count = 0;
  };

  void note_text(std::string_view cell, std::size_t place);
  [[noreturn]] void refuse(std::string_view finding) const;

  static constexpr std::size_t footer_rows_max = 10;

  const DataOrigin& origin_;
  std::size_t rows_ = 0;
  std::array<std::size_t, footer_rows_max> last_places_{};  // A ring.
  std::map<std::size_t, Label> labels_;                     // By position in the list of words.
};

}  // namespace advest

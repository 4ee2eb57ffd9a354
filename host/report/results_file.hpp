// A table of results that advest wrote, and that a spreadsheet may since have saved again.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "host/base/csv.hpp"

namespace advest {

// Equal as text or as numbers, since a spreadsheet respells 1e+05 and 0.10.
bool same_field(std::string_view a, std::string_view b);
// Only for a plain number, with a point as its decimal mark.
std::optional<double> to_number(std::string_view text);

// Finds columns by their headings. Every refusal is a BadInput that names the line.
class ResultsFile : public CsvReader {
 public:
  explicit ResultsFile(const auto&... source) : CsvReader(source...) { read_headings(); }

  // Like `next`, but the row must be as wide as the header.
  bool next_row();
  [[nodiscard]] std::string_view text(std::string_view heading) const;
  // NaN for an empty field.
  [[nodiscard]] double number(std::string_view heading) const;

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  void read_headings();

  std::multimap<std::string, std::size_t, std::less<>> columns_;
};

}  // namespace advest

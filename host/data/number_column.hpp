// Reads the cells of one column as numbers, and refuses any whose meaning is in doubt.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/csv.hpp"
#include "host/data/origin.hpp"

namespace advest {

// The first number that was seen in each notation.
class Notations {
 public:
  struct Example {
    std::string cell;  // It is empty if there was none.
    std::size_t place = 0;

    explicit operator bool() const { return !cell.empty(); }
  };

  void note(const Reading& reading, std::string_view cell, std::size_t place);
  const Example& operator[](Notation notation) const {
    return examples_.at(static_cast<std::size_t>(notation));
  }

 private:
  std::array<Example, static_cast<std::size_t>(Notation::comma_or_thousands) + 1> examples_;
};

class NumberColumn {
 public:
  NumberColumn(const DataOrigin& origin, std::string heading);

  // Both give NaN for a missing value, and throw BadInput for anything else that is not a number.
  double read(std::string_view cell, std::size_t place);
  [[nodiscard]] double accept(double value, std::size_t place) const {
    return missing_codes_.empty() && !std::isinf(value) ? value : screen(value, place);
  }

  // Once all are read, refuses a column whose decimal mark is in doubt. `whole_file` has the
  // notations of every column. Semicolons between fields speak against a decimal point.
  void check_marks(const Notations& whole_file, bool has_semicolons) const;

 private:
  [[nodiscard]] double screen(double value, std::size_t place) const;
  double read_other(std::string_view cell, std::size_t place);
  [[noreturn]] void refuse(std::string_view cell, std::size_t place, std::string_view why) const;

  const DataOrigin* origin_;
  std::string heading_;
  std::vector<double> missing_codes_;  // Such as -9999, which -9999.0 must match too.
  Notations notations_;
  Notations::Example logical_;
  bool has_other_than_0_or_1_ = false;
};

}  // namespace advest

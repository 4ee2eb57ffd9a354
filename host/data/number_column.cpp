#include "host/data/number_column.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/base/bad_input.hpp"
#include "host/data/cells.hpp"

namespace advest {

void Notations::note(const Reading& reading, std::string_view cell, std::size_t place) {
  // Zero is often written without decimals, so it says nothing about the rest.
  if (!reading.is_number() || (reading.notation == Notation::whole && reading.value == 0)) return;
  Example& example = examples_.at(static_cast<std::size_t>(reading.notation));
  if (!example) example = {std::string(cell.substr(0, 40)), place};
}

NumberColumn::NumberColumn(const DataOrigin& origin, std::string heading)
    : origin_(&origin), heading_(std::move(heading)) {
  for (const std::string& spelling : origin.format.missing) {
    if (const Reading code = read_number(spelling); code.is_number())
      missing_codes_.push_back(code.value);
  }
}

double NumberColumn::screen(double value, std::size_t place) const {
  if (std::isinf(value)) refuse(fmt::to_string(value), place, "which is not a finite number");
  return std::ranges::count(missing_codes_, value) > 0 ? not_a_number : value;
}

double NumberColumn::read(std::string_view cell, std::size_t place) {
  const Reading reading = read_number(cell);
  const bool has_comma = reading.notation >= Notation::comma;
  const bool has_point = reading.notation >= Notation::point && !has_comma;
  const DecimalMark mark = origin_->format.decimal;
  if (!reading.is_number() || (has_comma && mark == DecimalMark::point) ||
      (has_point && mark == DecimalMark::comma)) {
    return read_other(cell, place);
  }
  const double value = accept(reading.value, place);
  if (std::isnan(value)) return value;
  notations_.note(reading, cell, place);
  has_other_than_0_or_1_ |= value != 0 && value != 1;
  return value;
}

double NumberColumn::read_other(std::string_view cell, std::size_t place) {
  const DataFormat& format = origin_->format;
  if (is_missing(cell, format.missing)) return not_a_number;
  if (const auto value = read_logical(cell)) {
    if (!logical_) logical_ = {std::string(cell), place};
    return *value;
  }
  for (const auto& [mark, letter] :
       {std::pair(DecimalMark::point, '.'), {DecimalMark::comma, ','}}) {
    const auto value = read_grouped(cell, letter);
    if (value && format.decimal == mark) return accept(*value, place);
    if (!value || format.decimal != DecimalMark::automatic) continue;
    refuse(cell, place,
           "which has groups of digits. Save the numbers without thousands separators" +
               origin_->offer("decimal", name(mark), "reads them as they are"));
  }
  if (read_number(cell).is_number())
    refuse(cell, place, "which does not agree with " + spelled("decimal", name(format.decimal)));
  if (resembles_number(cell)) {
    refuse(cell, place,
           "which is not a plain, finite number. Write it as one, with no unit, symbol or "
           "brackets");
  }
  refuse(cell, place,
         "which is not a number" +
             origin_->offer("missing", "", "names further spellings of a missing value"));
}

void NumberColumn::check_marks(const Notations& whole_file, bool has_semicolons) const {
  using enum Notation;
  if (logical_ && has_other_than_0_or_1_)
    refuse(logical_.cell, logical_.place, "but the column has numbers other than 0 and 1");
  if (origin_->format.decimal != DecimalMark::automatic) return;
  const std::string remedy = "Save the numbers with a decimal point and no thousands separators" +
                             origin_->offer("decimal", "", "says which is the decimal mark");
  const auto& with_point = notations_[notations_[point] ? point : point_or_thousands];
  const auto& with_comma = notations_[notations_[comma] ? comma : comma_or_thousands];
  if (with_point && with_comma) {
    refuse(with_comma.cell, with_comma.place,
           fmt::format("but {} has a number with a point, {}. {}", origin_->place(with_point.place),
                       with_point.cell, remedy));
  }
  if (notations_[point] || notations_[comma] || (!with_point && !with_comma)) return;

  // Every mark in the column has three digits after it, so the rest of the file must decide.
  const bool is_contradicted =
      notations_[whole] || (with_point ? whole_file[comma] || whole_file[comma_or_thousands]
                                       : whole_file[point] || whole_file[point_or_thousands]);
  const bool is_supported =
      whole_file[with_point ? point : comma] || (with_point && !has_semicolons);
  if (is_supported && !is_contradicted) return;
  const auto& example = with_point ? with_point : with_comma;
  refuse(example.cell, example.place,
         fmt::format("where the {} may be a decimal mark or a thousands separator. {}",
                     with_point ? "point" : "comma", remedy));
}

void NumberColumn::refuse(std::string_view cell, std::size_t place, std::string_view why) const {
  throw BadInput("{}: {}, column {} is {}, {}", origin_->name, origin_->place(place),
                 shown_cell(heading_), shown_cell(cell), why);
}

}  // namespace advest

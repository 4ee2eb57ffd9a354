#include "host/report/results_file.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/base/bad_input.hpp"

namespace advest {
namespace {

constexpr std::string_view saving_advice =
    "a spreadsheet must save it as CSV in UTF-8, with commas between fields and points in numbers";

}  // namespace

std::optional<double> to_number(std::string_view text) {
  const auto value = parsed<double>(text);
  return value && !std::isnan(*value) ? value : std::nullopt;
}

bool same_field(std::string_view a, std::string_view b) {
  if (a == b) return true;
  const auto x = to_number(a);
  const auto y = to_number(b);
  // A spreadsheet keeps 15 digits.
  return x && y && std::abs(*x - *y) <= 1e-14 * std::fmin(std::abs(*x), std::abs(*y));
}

void ResultsFile::read_headings() {
  if (!next()) throw BadInput("{} is empty", name());
  header_ = record();
}

std::size_t ResultsFile::column(std::string_view heading) const {
  const std::vector<std::string>& headings = header_.fields;
  const auto count = std::ranges::count(headings, heading);
  if (count > 1) throw BadInput("{}: there are {} columns named {}", name(), count, heading);
  if (count == 0) {
    const bool unsplit = std::ranges::count(headings, "") + 1 >= std::ssize(headings);
    throw BadInput("{}: the first row has no column named {}{}", name(), heading,
                   unsplit ? fmt::format("; {}, and the header on top", saving_advice) : "");
  }
  return static_cast<std::size_t>(std::ranges::find(headings, heading) - headings.begin());
}

bool ResultsFile::next_row() {
  if (!next()) return false;
  if (record().width == header_.width) return true;
  refuse(
      fmt::format("this row has {} fields, and the header has {}", record().width, header_.width));
}

double ResultsFile::number(std::size_t column) const {
  if (text(column).empty()) return std::numeric_limits<double>::quiet_NaN();
  if (const auto value = to_number(text(column))) return *value;
  refuse(fmt::format("{} is {:?}, which is not a plain number; {}", header_.fields[column],
                     text(column).substr(0, 40), saving_advice));
}

void ResultsFile::refuse(std::string_view reason) const {
  throw BadInput("{}:{}: {}", name(), record().line, reason);
}

}  // namespace advest

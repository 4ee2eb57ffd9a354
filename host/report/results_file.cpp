#include "host/report/results_file.hpp"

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
  if (record().fields.size() < 2)
    throw BadInput("{}: the first row has one column; {}, and the header on top", name(),
                   saving_advice);
  for (std::size_t c = 0; c < record().width; ++c) columns_.emplace(record().field(c), c);
}

bool ResultsFile::next_row() {
  if (!next()) return false;
  if (record().width == columns_.size()) return true;
  refuse(fmt::format("this row has {} fields, and the header has {}", record().width,
                     columns_.size()));
}

std::string_view ResultsFile::text(std::string_view heading) const {
  const std::size_t count = columns_.count(heading);
  if (count == 0) throw BadInput("{}: the first row has no column named {}", name(), heading);
  if (count > 1) throw BadInput("{}: there are {} columns named {}", name(), count, heading);
  return record().field(columns_.find(heading)->second);
}

double ResultsFile::number(std::string_view heading) const {
  const std::string_view field = text(heading);
  if (field.empty()) return std::numeric_limits<double>::quiet_NaN();
  if (const auto value = to_number(field)) return *value;
  refuse(fmt::format("{} is {:?}, which is not a plain number; {}", heading, field.substr(0, 40),
                     saving_advice));
}

void ResultsFile::refuse(std::string_view reason) const {
  throw BadInput("{}:{}: {}", name(), record().line, reason);
}

}  // namespace advest

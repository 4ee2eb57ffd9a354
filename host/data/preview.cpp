#include "host/data/preview.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "host/base/bad_input.hpp"
#include "host/data/cells.hpp"

namespace advest {
namespace {

// Excel's hint of the separator counts as one.
bool is_comment(const Record& record) {
  const std::string_view first = record.field(0);
  return (first.starts_with('#') && !record.starts_quoted && !is_missing(first)) ||
         first.starts_with("sep=");
}

// NumPy's savetxt writes its header as a comment.
Record uncommented(Record record, char separator) {
  std::string& first = record.fields.front();
  if (first == "#" && separator == ' ' && record.fields.size() > 1) {
    record.fields.erase(record.fields.begin());
    --record.width;
  } else if (is_comment(record) && first != "#") {
    first.erase(0, first.find_first_not_of("# "));
  }
  return record;
}

// A wanted name may be part of a heading that has commas.
bool names_all(const Record& record, std::span<const std::string> wanted) {
  if (wanted.empty()) return false;
  std::vector<std::string_view> parts;
  for (std::string_view field : record.fields) {
    parts.push_back(field);
    if (field.find(',') == std::string::npos) continue;
    for (std::size_t comma = 0; comma != std::string::npos; field.remove_prefix(comma + 1)) {
      comma = field.find(',');
      parts.push_back(field.substr(0, comma));
    }
  }
  return std::ranges::all_of(wanted, [&](const std::string& name) {
    return std::ranges::any_of(parts, [&](auto part) { return same_heading(part, name); });
  });
}

// A cell such as 10yr resembles a number, but is as likely to be a heading.
bool is_word(std::string_view cell) {
  if (read_number(cell).is_number()) return false;
  const auto has = [&](auto test) {
    return std::ranges::any_of(cell, [&](unsigned char letter) { return test(letter) != 0; });
  };
  return !resembles_number(cell) || (has(::isdigit) && has(::isalpha));
}

bool is_year(std::string_view cell) {
  const int year = parsed<int>(cell).value_or(0);
  return year >= 1800 && year <= 2100;
}

std::vector<Record> first_records(std::string_view head, char separator, std::size_t first_line) {
  CsvReader csv("", head);
  csv.set_separator(separator);
  std::vector<Record> records;
  // A file of very many columns gets fewer rows, to bound the memory.
  constexpr std::size_t records_max = 1000;
  constexpr std::size_t cells_max = 20'000;
  std::size_t cells = 0;
  try {
    while (records.size() < records_max && (cells < cells_max || records.size() < 10) &&
           csv.next()) {
      if (csv.record().line < first_line) continue;
      records.push_back(copy_of(csv.record()));
      cells += csv.record().fields.size();
    }
  } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): reading the file will report it.
  }
  return records;
}

}  // namespace

Preview::Preview(std::string_view head, char separator, const DataOrigin& origin,
                 std::span<const std::string> wanted)
    : origin_(&origin),
      separator_(separator),
      rows_(first_records(head, separator, origin.format.header_line.value_or(0))) {
  if (rows_.empty()) return;
  find_number_columns();
  std::optional<std::size_t> position;
  if (const auto line = origin.format.header_line; !line) {
    position = find_header(wanted);
    if (position && may_be_title(*position)) doubt_between(rows_[*position], rows_[*position + 1]);
  } else if (*line > 0) {
    position = 0;
  }
  if (!position) {
    rows_.erase(rows_.begin(), std::ranges::find_if_not(rows_, is_comment));
    return;
  }
  const Record& found = rows_[*position];
  const bool wants_the_mark = std::ranges::count(wanted, found.fields.front()) > 0;
  header_ = wants_the_mark ? found : uncommented(found, separator);
  names_wanted_ = names_all(*header_, wanted);
  rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(*position) + 1);
}

bool Preview::has_numbers() const { return !number_columns_.empty(); }

void Preview::find_number_columns() {
  std::map<std::size_t, std::size_t> width_counts;
  std::vector<Tally> columns;
  for (const Record& record : rows_) {
    if (is_comment(record)) continue;
    if (++width_counts[record.width] >= width_counts[width_]) width_ = record.width;
    columns.resize(std::max(columns.size(), record.fields.size()));
    for (std::size_t c = 0; c < record.fields.size(); ++c) {
      const std::string& cell = record.fields[c];
      if (cell.empty()) continue;
      const bool is_value = resembles_number(cell) || is_missing(cell, origin_->format.missing);
      ++(is_value ? columns[c].numbers : columns[c].words);
    }
  }
  // A title and the header may add a word each.
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (columns[c].numbers > 0 && columns[c].numbers + 2 >= columns[c].words)
      number_columns_.push_back(c);
  }
}

Preview::Tally Preview::tally(const Record& record) const {
  Tally found;
  for (const std::size_t c : number_columns_) {
    if (c >= record.fields.size()) break;
    const std::string& cell = record.fields[c];
    if (cell.empty()) continue;
    ++(!is_missing(cell, origin_->format.missing) && is_word(cell) ? found.words : found.numbers);
  }
  return found;
}

bool Preview::is_data(const Record& record) const {
  const Tally found = tally(record);
  return found.numbers > 0 && found.words == 0 && !is_comment(record);
}

// Whether the numbers in a record are 0, 1, 2 and so on, as pandas names columns, or else years.
bool Preview::has_numbers_as_names(std::size_t position) const {
  const Record& record = rows_[position];
  int count = 0;
  bool counts = true;
  bool has_year = false;
  for (const std::size_t c : number_columns_) {
    const std::string_view cell = record.field(c);
    if (cell.empty() || is_word(cell)) continue;
    if (!parsed<int>(cell)) return false;
    counts = counts && parsed<int>(cell) == count++;
    has_year |= is_year(cell) && !mostly([&](const Record& row) { return is_year(row.field(c)); });
  }
  return has_year || (counts && count > 0);
}

// Whether it has only whole numbers, above a column where they are rare, or alone is in quotes.
bool Preview::is_unlike_the_rest(std::size_t position) const {
  const Record& record = rows_[position];
  const auto has_decimals = [](const Record& row, std::size_t c) {
    return read_number(row.field(c)).notation > Notation::whole;
  };
  if (record.starts_quoted && !mostly([](const Record& row) { return row.starts_quoted; }))
    return number_columns_.front() == 0;
  if (std::ranges::any_of(number_columns_, [&](std::size_t c) { return has_decimals(record, c); }))
    return false;
  return std::ranges::any_of(number_columns_, [&](std::size_t c) {
    return read_number(record.field(c)).is_number() &&
           mostly([&](const Record& row) { return has_decimals(row, c); });
  });
}

void Preview::doubt_line(const Record& record) {
  doubt_ = fmt::format(
      "line {} may be the header or a row of data: it begins {}. Give the columns names in "
      "words{}{}",
      record.line, shown_cell(fmt::to_string(fmt::join(record.fields, ", "))),
      origin_->offer("header_line", std::to_string(record.line), "says that it is the header"),
      origin_->offer("header_line", "0", "that there is none"));
}

void Preview::doubt_between(const Record& first, const Record& second) {
  doubt_ = fmt::format(
      "the header may be line {} ({}) or line {} ({}). Delete a title or a row of units, or "
      "correct the value{}",
      first.line, shown_cell(fmt::to_string(fmt::join(first.fields, ", "))), second.line,
      shown_cell(fmt::to_string(fmt::join(second.fields, ", "))),
      origin_->offer("header_line", "", "says which line is the header"));
}

// A title such as "Wages, 2020" passes for the header, above a header that passes for data.
bool Preview::may_be_title(std::size_t position) const {
  if (position + 2 >= rows_.size()) return false;
  const Record& record = rows_[position];
  const Record& next = rows_[position + 1];
  if (record.spans_lines || next.line == record.line + 1) return false;
  const bool is_double_spaced = rows_[position + 2].line == next.line + 2 && !next.spans_lines;
  if (is_double_spaced) return false;
  return std::ranges::any_of(record.fields, is_year) || has_numbers_as_names(position + 1);
}

std::optional<std::size_t> Preview::find_header(std::span<const std::string> wanted) {
  // A lone number above wider rows may be a title.
  const bool is_wide = mostly([](const Record& row) { return row.fields.size() > 1; });
  std::size_t first_data = 0;
  while (first_data < rows_.size() &&
         !(is_data(rows_[first_data]) && (!is_wide || rows_[first_data].fields.size() > 1))) {
    ++first_data;
  }
  // A block of notes may have numbers in it, but then a blank line parts it from the header.
  constexpr std::size_t notes_max = 30;
  std::optional<std::size_t> named;
  for (std::size_t i = 0; i < std::min(rows_.size(), first_data + notes_max); ++i) {
    const Record& record = rows_[i];
    if (i > first_data && (named || record.line == rows_[i - 1].line + 1)) continue;
    if (is_data(record) || (named && record.fields.size() <= rows_[*named].fields.size())) continue;
    if (!names_all(record, wanted) && !names_all(uncommented(record, separator_), wanted)) continue;
    named = i;
    if (record.fields.size() + 1 >= width_ && record.fields.size() > 1 && !is_comment(record))
      break;
  }
  // A name that is a number could be any cell of a row with a bad value.
  if (named && !std::ranges::all_of(wanted, [](auto& name) { return !is_word(name); }))
    return named;

  const auto chosen = choose_header(first_data);
  if (chosen && (chosen == named || first_data == rows_.size())) {
    if (chosen == named && *chosen + 1 == first_data) doubt_.clear();
    return chosen;
  }
  if (first_data == rows_.size()) return chosen;
  // Below a comment, a title or nothing, the first line of numbers may yet be the header.
  if (chosen && is_comment(rows_[*chosen]) && has_numbers_as_names(first_data))
    doubt_line(rows_[first_data]);
  if (chosen && (tally(rows_[*chosen]).words > 0 && (rows_[*chosen].fields.size() > 1 || !is_wide)))
    return chosen;
  const Record& first = rows_[first_data];
  const bool as_names = has_numbers_as_names(first_data);
  const bool heads_index = first.fields.front().empty() && first_data + 1 < rows_.size() &&
                           rows_[first_data + 1].field(0) == "0";
  if (as_names && (heads_index || names_all(first, wanted))) {
    doubt_.clear();
    return first_data;
  }
  if (!chosen && (as_names || is_unlike_the_rest(first_data))) doubt_line(first);
  return chosen;
}

// Goes by the shape of the lines above the data: a title is narrower than the header, or a blank
// line follows it.
std::optional<std::size_t> Preview::choose_header(std::size_t first_data) {
  std::size_t widest = 0;
  for (const Record& record : std::span(rows_).first(first_data)) {
    if (!is_comment(record) && !is_data(record)) widest = std::max(widest, record.fields.size());
  }
  if (widest == 0) {
    const auto after = std::ranges::find_if_not(rows_, is_comment);
    if (after == rows_.begin() || !after[-1].fields.front().starts_with('#')) return std::nullopt;
    if (uncommented(after[-1], separator_).width != width_) return std::nullopt;
    return after - rows_.begin() - 1;
  }
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < first_data; ++i) {
    const Record& record = rows_[i];
    if (is_comment(record) || is_data(record) || record.fields.size() < std::min(widest, width_))
      continue;
    // With no numbers in sight, every line would be a candidate.
    if (first_data == rows_.size()) return i;
    // A cell such as `3 kg` below a candidate is a bad value, and reading it will say so.
    const auto is_value = [&](std::size_t c) { return resembles_number(record.field(c)); };
    if (!candidates.empty() && std::ranges::all_of(number_columns_, is_value) &&
        tally(record).numbers == 0)
      break;
    if (i > 0 && record.line > rows_[i - 1].line + 1 && !rows_[i - 1].spans_lines)
      candidates.clear();
    candidates.push_back(i);
  }
  if (candidates.empty()) return std::nullopt;
  const Record& header = rows_[candidates.front()];
  const Tally found = tally(header);
  if (candidates.size() > 1) {
    doubt_between(header, rows_[candidates[1]]);
  } else if (header.width >= width_ && has_numbers() &&
             (found.words == 0 ||
              (found.numbers > 0 && !has_numbers_as_names(candidates.front())))) {
    doubt_line(header);
  }
  return candidates.front();
}

// An extra column at the end would look the same, so the first must be as R writes row names.
bool Preview::lacks_first_heading() const {
  if (!header_ || rows_.empty() || header_->width + 1 != width_ ||
      header_->fields.size() != header_->width ||
      mostly([&](const Record& row) { return row.fields.size() < width_; })) {
    return false;
  }
  bool quoted = header_->starts_quoted;
  bool whole = true;
  bool counts = true;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const auto number = parsed<std::size_t>(rows_[i].field(0));
    quoted = quoted && rows_[i].starts_quoted;
    whole = whole && number;
    counts = counts && number == i + 1;
  }
  // Between commas, the extra field may be the decimals of a number.
  if (separator_ == ',') return quoted && whole;
  return quoted || (counts && !names_identifier(header_->fields.front()));
}

}  // namespace advest

#include "host/data/file_layout.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "host/base/bad_input.hpp"
#include "host/data/cells.hpp"
#include "host/data/preview.hpp"

namespace advest {
namespace {

bool has_stray_quotes(const Preview& preview) {
  return preview.mostly([](const Record& row) { return row.has_stray_quote; });
}

bool has_words_as_header(const Preview& preview) {
  const auto is_number = [](const std::string& cell) { return read_number(cell).is_number(); };
  return preview.header() && std::ranges::none_of(preview.header()->fields, is_number);
}

// How well a separator accounts for the file. The members are in order of weight.
auto plausibility(const Preview& preview) {
  const auto& header = preview.header();
  const bool header_fits =
      !header || preview.lacks_first_heading() ||
      preview.mostly([&](const Record& row) { return row.fields.size() <= header->width; });
  return std::tuple(preview.has_numbers(), preview.names_wanted() && header_fits, header_fits,
                    !has_stray_quotes(preview),
                    header && header->width == preview.width() && has_words_as_header(preview));
}

Preview choose_separator(std::string_view head, const DataOrigin& origin,
                         std::span<const std::string> wanted) {
  const auto with = [&](char separator) { return Preview(head, separator, origin, wanted); };
  // In the order of FieldSeparator.
  constexpr std::array separators{no_separator, ',', ';', '\t', '|', ' '};
  Preview undivided = with(separators.at(static_cast<std::size_t>(origin.format.separator)));
  if (origin.format.separator != FieldSeparator::automatic) return undivided;

  const bool lines_are_numbers = undivided.mostly([](const Record& row) {
    return read_number(row.field(0)).is_number() || read_grouped(row.field(0), '.') ||
           read_grouped(row.field(0), ',') || is_missing(row.field(0));
  });
  if (lines_are_numbers && origin.format.decimal == DecimalMark::comma) return undivided;
  // A space may also stand inside a number, or before its unit.
  const bool spaces_are_inside =
      !has_stray_quotes(undivided) &&
      undivided.mostly([](const Record& row) { return resembles_number(row.field(0)); });
  std::optional<Preview> best;
  // Of equals the first wins, so those that numbers and names may contain come last.
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (head.find(separator) == std::string::npos) continue;
    Preview preview = with(separator);
    const auto& header = preview.header();
    const bool is_named = header && header->width > 1 && preview.names_wanted();
    if (separator == ' ' && (spaces_are_inside ? !is_named : !preview.has_numbers())) continue;
    if (preview.width() < 2 && (!is_named || separator == ' ')) continue;
    if (!best || plausibility(preview) > plausibility(*best)) best = std::move(preview);
  }
  if (!best || (lines_are_numbers && plausibility(undivided) > plausibility(*best)))
    return undivided;
  return std::move(*best);
}

// Under one heading, 1,5346 is a number with a decimal comma, or a row's name and a whole number.
void refuse_possible_row_names(const Preview& preview, const DataOrigin& origin) {
  if (preview.separator() != no_separator || origin.format.decimal != DecimalMark::automatic)
    return;
  std::set<long> names;
  long last = 0;
  bool ascends = true;
  bool has_leading_zero = false;
  for (const Record& row : preview.rows()) {
    const std::string_view cell = row.field(0);
    const std::size_t comma = cell.find(',');
    const auto name = parsed<long>(cell.substr(0, comma));
    if (comma == std::string::npos || !name || row.starts_quoted || cell.starts_with('-')) return;
    ascends = ascends && *name >= last;
    names.insert(last = *name);
    has_leading_zero |= cell.size() > comma + 2 && cell[comma + 1] == '0';
  }
  const bool differ = names.size() == preview.rows().size();
  if (names.empty() || (has_leading_zero ? !(differ && ascends) : !(differ || ascends))) return;
  const Record& first = preview.rows().front();
  throw BadInput(
      "{}: line {} is {}, under one heading. Its comma may be a decimal mark, or follow a row's "
      "name. Give each column a heading{}",
      origin.name, first.line, shown_cell(first.field(0)),
      origin.offer("decimal", "comma", "says that it is a decimal mark"));
}

// With no header to count the columns, 48,5 may be one number or two.
void refuse_commas_within_numbers(const Preview& preview, std::string_view head,
                                  const DataOrigin& origin) {
  const auto& header = preview.header();
  if (preview.separator() != ',' || origin.format.separator != FieldSeparator::automatic ||
      (header && !std::ranges::all_of(header->fields, resembles_number)) ||
      has_words_as_header(preview))
    return;
  const auto has_comma = [](const std::string& cell) { return cell.find(',') != cell.npos; };
  const auto is_one_number = [&](const std::string& cell) {
    if (cell.front() == ',' || cell.back() == ',') return false;
    return read_grouped(cell, '.') || (origin.format.decimal != DecimalMark::point &&
                                       (read_number(cell).is_number() || read_grouped(cell, ',')));
  };
  const auto is_in_doubt = [&](const Record& row) {
    const auto fits = [&](const auto& cell) { return !has_comma(cell) || is_one_number(cell); };
    return std::ranges::any_of(row.fields, has_comma) && std::ranges::all_of(row.fields, fits);
  };
  const Preview spaced(head, ' ', origin, {});
  if (!spaced.mostly(is_in_doubt)) return;
  const Record& row = *std::ranges::find_if(spaced.rows(), is_in_doubt);
  throw BadInput(
      "{}: line {} has {}, which may be one number or several. Give each column a name "
      "in words{}",
      origin.name, row.line, shown_cell(*std::ranges::find_if(row.fields, has_comma)),
      origin.offer("separator", "comma", "says that commas separate the fields"));
}

void describe_columns(FileLayout& layout, const Preview& preview, const DataOrigin& origin) {
  for (const Record& row : preview.rows()) {
    for (std::size_t c = 0; c < layout.columns.size(); ++c) {
      FileLayout::Column& column = layout.columns[c];
      const std::string_view cell = row.field(c);
      if (is_missing(cell, origin.format.missing)) {
        column.has_gaps = true;
      } else {
        (resembles_number(cell) ? column.has_numbers : column.has_text) = true;
        layout.notations.note(read_number(cell), cell, row.line);
      }
    }
  }
}

// Three previews may be held at once, and a reader with its own copies of the head.
std::size_t bytes_for(const Preview& preview, std::string_view head) {
  std::size_t bytes = 0;
  for (const Record& row : preview.rows()) {
    bytes += 2 * sizeof(Record) + row.width * sizeof(std::string);
    for (const std::string& field : row.fields) bytes += field.size();
  }
  return 3 * bytes + 3 * head.size();
}

}  // namespace

FileLayout find_layout(std::string_view head, const DataOrigin& origin,
                       std::span<const std::string> wanted) {
  const Preview preview = choose_separator(head, origin, wanted);
  const auto& header = preview.header();
  const auto& rows = preview.rows();
  if (const std::size_t line = origin.format.header_line.value_or(0);
      line > 0 && (!header || header->line != line)) {
    throw BadOption("header_line",
                    fmt::format("no row of {} begins on line {}", origin.name, line));
  }
  if (!preview.doubt().empty()) throw BadInput("{}: {}", origin.name, preview.doubt());
  refuse_possible_row_names(preview, origin);
  refuse_commas_within_numbers(preview, head, origin);

  FileLayout layout{.separator = preview.separator(), .width = preview.width()};
  if (header) {
    layout.header_line = header->line;
    layout.first_line = header->line + 1;
    layout.width = std::max(layout.width, header->width);
    if (preview.lacks_first_heading()) layout.columns.emplace_back();
    for (const std::string& heading : header->fields) layout.columns.push_back({heading});
    const std::string& first = layout.columns.front().heading;
    layout.has_row_names = layout.columns.size() > 1 && (first.empty() || first == "rownames");
  } else if (!rows.empty()) {
    layout.first_line = rows.front().line;
    for (const Record& row : rows) {
      while (layout.columns.size() < std::min(row.fields.size(), layout.width))
        layout.columns.push_back({fmt::format("column {}", layout.columns.size() + 1)});
    }
  }
  const auto adjoin = [](const Record& a, const Record& b) { return b.line != a.line + 2; };
  layout.is_double_spaced = std::ranges::adjacent_find(rows, adjoin) == rows.end();
  describe_columns(layout, preview, origin);
  layout.preview_bytes = bytes_for(preview, head);
  return layout;
}

}  // namespace advest

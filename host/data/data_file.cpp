// The rows of a text file. None is lost, gained or reinterpreted without a word.
#include <algorithm>
#include <filesystem>
#include <system_error>

#include "host/base/bad_input.hpp"
#include "host/base/csv.hpp"
#include "host/base/wording.hpp"
#include "host/data/cells.hpp"
#include "host/data/data.hpp"
#include "host/data/file_kind.hpp"
#include "host/data/file_layout.hpp"

namespace advest {
namespace {

constexpr std::size_t head_size = std::size_t{1} << 20;
constexpr std::uintmax_t file_size_max = std::uintmax_t{4} << 30;

class DataFile final : public DataReader {
 public:
  DataFile(DataOrigin origin, std::span<const std::string> wanted)
      : DataReader(std::move(origin)), csv_(std::filesystem::path(name())) {
    std::string_view head = csv_.peek(head_size);
    require_text_file(name(), head);
    if (head.size() == head_size) head = head.substr(0, head.find_last_of("\r\n") + 1);
    layout_ = find_layout(head, origin_, wanted);
    csv_.set_separator(layout_.separator);
    buffer_bytes_ = head.size() + layout_.preview_bytes;
    has_row_names_ = layout_.has_row_names;
    for (const FileLayout::Column& column : layout_.columns) {
      const std::size_t c = headings_.size();
      headings_.push_back(column.heading);
      if (c == 0 && has_row_names_) continue;
      if (column.has_numbers) {
        numeric_.push_back(c);
      } else if (!column.has_text && !column.heading.empty()) {
        empty_.push_back(c);
      }
    }
    if (headings_.empty() || (numeric_.empty() && empty_.empty() && wanted.empty())) {
      while (csv_.next()) check_interrupt();  // An open quotation mark is the better explanation.
      throw BadInput(
          "{} has no column of numbers. Its fields must be separated by commas, semicolons, tabs, "
          "bars or spaces",
          name());
    }
  }

 private:
  void read_rows(const Selection& selection) override {
    numbers_.resize(selection.numbers.size());
    bool has_begun = false;
    while (csv_.next_or_blank()) {
      const RecordView& record = csv_.record();
      if (record.spans_lines && record.line >= layout_.header_line)
        refuse_swallowed_rows(record, selection);
      if (record.line < layout_.first_line) continue;
      if (record.fields.empty() && !record.starts_quoted) {
        note_blank(record, selection, has_begun);
        continue;
      }
      take_blanks(selection);
      take(record, selection);
      has_begun = true;
    }
    for (const NumberColumn& reader : readers_)
      reader.check_marks(layout_.notations, layout_.separator == ';');
    refuse_totals(selection);
    if (skipped_ > 0) tell("Skipped {} in {}.\n", counted(skipped_, "empty row"), name());
  }

  // With one column, a blank line between rows is how a spreadsheet writes an empty cell. With
  // more, a row of bare separators is only spacing, unless all its values may be unobserved.
  void note_blank(const RecordView& record, const Selection& selection, bool has_begun) {
    const bool is_row = record.width > 1 ? headings_.size() == 1 || selection.unobserved.size() ==
                                                                        selection.numbers.size()
                                         : layout_.width == 1 && !layout_.is_double_spaced;
    if (is_row && (has_begun || record.width > 1 || layout_.header_line > 0)) {
      if (blank_rows_++ == 0) first_blank_line_ = record.line;
    } else if (record.width > 1) {
      ++spacing_rows_;
    }
  }

  // Blank rows count only once another row follows them, since files often end in some.
  void take_blanks(const Selection& selection) {
    skipped_ += std::exchange(spacing_rows_, 0);
    for (std::size_t line = first_blank_line_; blank_rows_ > 0; --blank_rows_)
      take({.line = line++, .fields = {}, .width = layout_.width}, selection);
  }

  void take(const RecordView& record, const Selection& selection) {
    if (record.fields.size() > headings_.size()) refuse_width(record);
    for (const std::size_t c : selection.passed_over)
      refuse_number(c, record.field(c), record.line);
    for (std::size_t i = 0; i < numbers_.size(); ++i)
      numbers_[i] = readers_[i].read(record.field(selection.numbers[i]), record.line);
    std::string_view label = selection.groups ? record.field(*selection.groups) : "";
    if (selection.groups && is_missing(label, origin_.format.missing)) label = "";
    if (!add_row(selection, record.line, numbers_, label)) return;
    if (record.width != layout_.width && may_be_shifted(record)) refuse_width(record);
    for (const std::string_view cell : record.fields) totals_.note_cell(cell, record.line);
    totals_.note_row(record.line);
  }

  // Whether a lost or an extra separator may have moved cells into other columns.
  [[nodiscard]] bool may_be_shifted(const RecordView& record) const {
    const std::span columns(layout_.columns);
    if (record.width > layout_.width)
      return record.fields.size() == columns.size() && columns.back().has_gaps &&
             columns.size() > 1;
    // Notes at the end of a row are often left off, separators and all.
    return record.width < columns.size() &&
           (layout_.separator == ' ' ||
            std::ranges::any_of(
                columns.subspan(record.width),
                [](const auto& column) { return column.has_numbers && !column.has_text; }));
  }

  [[noreturn]] void refuse_width(const RecordView& record) const {
    throw BadInput(
        "{}: line {} has {}, but {} {}. {}{}", name(), record.line, counted(record.width, "field"),
        layout_.header_line > 0 ? "the header has" : "other rows have", headings_.size(),
        record.width < headings_.size()
            ? "Write NA for a missing value"
            : "Each column needs a heading, and a field that holds the separator needs quotes",
        origin_.offer("separator", "", "says what separates the fields"));
  }

  // Two stray quotation marks make one valid field of all the rows between them. It shows as a
  // line of that field which is as wide as a row, with a value in a column in use.
  void refuse_swallowed_rows(const RecordView& record, const Selection& selection) const {
    std::string text;
    for (std::size_t c = 0; c < record.width; ++c) {
      std::string field(record.field(c));
      if (field.find_first_of("\r\n") == std::string::npos)
        std::ranges::replace(field, layout_.separator, '_');
      std::erase(field, '"');
      text.append(field) += c + 1 < record.width ? layout_.separator : '\n';
    }
    CsvReader lines(name(), text);
    lines.set_separator(layout_.separator);
    std::size_t rows = 0;
    while (lines.next()) {
      const RecordView& line = lines.record();
      const auto has_value = [&](std::size_t c) {
        return !line.field(c).empty() &&
               (resembles_number(line.field(c)) || is_missing(line.field(c)));
      };
      rows += line.width >= headings_.size() && std::ranges::any_of(selection.numbers, has_value)
                  ? 1
                  : 0;
    }
    if (rows <= (record.line == layout_.header_line ? 0 : 1) ||
        (record.line == layout_.header_line && headings_.size() == 1))
      return;
    throw BadInput(
        "{}: a quotation mark on line {} joins {} into one field. Remove it, or close it on that "
        "line",
        name(), record.line, counted(rows, "row"));
  }

  CsvReader csv_;
  FileLayout layout_;
  std::vector<double> numbers_;
  // Since the last row that had anything in it.
  std::size_t blank_rows_ = 0;
  std::size_t first_blank_line_ = 0;
  std::size_t spacing_rows_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

std::unique_ptr<DataReader> open_data_file(DataOrigin origin, std::span<const std::string> wanted) {
  if (std::error_code error;
      std::filesystem::file_size(origin.name, error) > file_size_max && !error)
    throw BadInput("{} is over 4 GiB, which is the limit", origin.name);
  return std::make_unique<DataFile>(std::move(origin), wanted);
}

}  // namespace advest

// Reads and writes CSV, and reads the numbers in its fields.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <forward_list>
#include <functional>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/types/table.hpp"

namespace advest {

// One row of a file.
template <class Text>
struct RecordOf {
  std::size_t line = 1;      // Where it begins.
  std::vector<Text> fields;  // Trimmed, and without the empty ones at the end.
  std::size_t width = 0;     // The number of fields, counting those empty ones.
  bool starts_quoted = false;
  bool has_stray_quote = false;  // As in `"Big" Al` or `5" pipe`, where the marks are kept as text.
  bool spans_lines = false;

  [[nodiscard]] std::string_view field(std::size_t column) const {
    return column < fields.size() ? std::string_view(fields[column]) : "";
  }
};

using Record = RecordOf<std::string>;
using RecordView = RecordOf<std::string_view>;  // It lasts until its reader reads or peeks again.

Record copy_of(const RecordView& view);

// Reads one record at a time, in bounded memory. It throws BadInput for a file that cannot be read,
// is not text, or leaves a quotation mark open.
class CsvReader {
 public:
  struct Position {
    std::streamoff offset = 0;
    std::size_t lines = 0;  // How many have ended before it.
    bool after_return = false;
  };

  explicit CsvReader(const std::filesystem::path& path);
  CsvReader(std::string name, std::string_view text);

  [[nodiscard]] const std::string& name() const { return name_; }
  // It is a comma until this is called. If it is a space, a run of spaces is one separator.
  void set_separator(char separator) { separator_ = separator; }
  // The next `size` bytes, or all that are left. They stay unread, so this works on a pipe too.
  std::string_view peek(std::size_t size);

  // Moves to the next record that is not blank. Returns false at the end.
  bool next();
  // Like `next`, but it stops at blank records too.
  bool next_or_blank();
  [[nodiscard]] const RecordView& record() const { return record_; }

  // Where `next` will read from.
  [[nodiscard]] Position position() const { return position_; }
  void seek(Position position);

 private:
  CsvReader(std::string name, std::unique_ptr<std::istream> stream);

  std::string_view take_line();
  bool split(std::string_view line);
  std::string_view keep(std::string_view text) { return kept_.emplace_front(text); }

  std::string name_;
  std::unique_ptr<std::istream> stream_;
  std::string buffer_;
  std::string_view unread_;  // The end of `buffer_`.
  Position position_;
  char separator_ = ',';
  RecordView record_;
  // The record's text that is not in the buffer. Adding to a list moves none of it.
  std::forward_list<std::string> kept_;
  std::string quoted_;  // The text so far of a quoted field, which may span lines.
};

// Numbers read back exactly, in any locale, and text stays text in a spreadsheet. The rows are
// handed to `write` in pieces, with `missing` in place of NaN.
std::string csv_header(const Table& table);
void write_csv_rows(const Table& table, const std::function<void(std::string_view)>& write,
                    std::string_view missing = "");
std::string csv_text(const Table& table);

// Empty unless the whole text is a number of this type.
template <class Number>
std::optional<Number> parsed(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

// How a field is written.
enum class Notation : std::uint8_t {
  text,
  whole,               // With no decimal mark.
  point,               // 1.5
  point_or_thousands,  // 1.500
  comma,               // 1,5
  comma_or_thousands,  // 1,500
};

// What a field holds.
struct Reading {
  Notation notation;
  double value;  // Any comma is read as a decimal mark.

  [[nodiscard]] bool is_number() const { return notation >= Notation::whole; }
};

Reading read_number(std::string_view field);

}  // namespace advest

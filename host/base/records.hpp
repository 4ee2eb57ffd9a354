// Delimited text as records of fields, by libcsv, and the numbers in those fields.
#pragma once

#include <csv.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace advest {

struct Record {
  std::size_t line = 1;             // Where it begins.
  std::vector<std::string> fields;  // Trimmed, and without the empty ones at the end.

  [[nodiscard]] std::string_view field(std::size_t column) const {
    return column < fields.size() ? std::string_view(fields[column]) : "";
  }
};

// Blank records are left out.
class RecordParser {
 public:
  explicit RecordParser(char separator);
  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;
  ~RecordParser() { csv_free(&parser_); }

  void feed(std::string_view text);
  // False if the text ends within quotes.
  [[nodiscard]] bool finish();

  // The caller takes them away.
  std::deque<Record>& records() { return records_; }
  // Of the record that is not yet complete.
  [[nodiscard]] std::size_t open_line() const { return open_.line; }
  [[nodiscard]] std::size_t open_bytes() const { return open_bytes_; }

 private:
  static void end_field(void* text, std::size_t size, void* self);
  static void end_record(int terminator, void* self);

  csv_parser parser_{};
  std::deque<Record> records_;
  Record open_;
  std::size_t open_bytes_ = 0;
  std::size_t line_ = 1;
  bool after_return_ = false;
};

enum class Notation : std::uint8_t {
  text,
  missing,             // Empty, NA and the like.
  whole,               // With no decimal mark.
  point,               // 1.5
  comma,               // 1,5
  comma_or_thousands,  // 1,500
};

struct Reading {
  Notation notation;
  double value;  // With a comma as the decimal mark.

  [[nodiscard]] bool is_number() const { return notation >= Notation::whole; }
};

Reading read_number(std::string_view field);

}  // namespace advest

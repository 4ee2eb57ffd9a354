// A table for people to read. It can be written for a terminal, as HTML or as LaTeX.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace advest::page {

enum class Content : std::uint8_t { words, number, number_and_error };
enum class Tone : std::uint8_t { plain, quiet, good, warning };

struct Column {
  std::string heading;
  Content content = Content::words;
  std::string group{};  // Neighbours with the same group share a heading above their own.
};

struct Entry {
  std::string text;
  std::string error{};
  Tone tone = Tone::plain;
};

using Row = std::vector<Entry>;

struct Table {
  std::string caption;
  std::vector<Column> columns{};
  std::vector<Row> rows{};

  // Extends the last row. The first row sets the columns, so every row must have the same ones.
  void add(const Column& column, const Entry& entry) {
    if (rows.size() == 1) columns.push_back(column);
    rows.back().push_back(entry);
  }
};

// A number and its error take two fields.
inline std::size_t field_count(const Column& column) {
  return column.content == Content::number_and_error ? 2 : 1;
}

// Aligned with spaces, and without the caption.
std::string terminal_text(const Table& table);

}  // namespace advest::page

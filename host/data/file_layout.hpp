// How a data file is laid out, as its first rows show.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/data/number_column.hpp"
#include "host/data/origin.hpp"

namespace advest {

struct FileLayout {
  struct Column {
    std::string heading;
    bool has_numbers = false;  // Or anything that resembles one.
    bool has_text = false;
    bool has_gaps = false;
  };

  char separator = ',';
  std::size_t header_line = 0;  // It is 0 if there is no header.
  std::size_t first_line = 0;   // Of the rows.
  std::vector<Column> columns{};
  std::size_t width = 0;  // The most fields that a row should have, counting empty ones at its end.
  bool has_row_names = false;
  bool is_double_spaced = false;
  Notations notations{};
  std::size_t preview_bytes = 0;  // A bound on the memory that finding all this took.
};

// `head` is the start of the file. Throws BadInput if it could be read in more than one way.
FileLayout find_layout(std::string_view head, const DataOrigin& origin,
                       std::span<const std::string> wanted);

}  // namespace advest

// Aligned text for a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace advest {

enum class Align : std::uint8_t { left, right };

struct Column {
  std::string heading;
  Align align = Align::left;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;

  [[nodiscard]] std::string text() const;
};

// Such as "512MiB": rounded up, and in a form that --memory accepts.
std::string format_bytes(std::size_t bytes);

}  // namespace advest

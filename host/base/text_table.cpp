#include "host/base/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace advest {

std::string Table::text() const {
  std::vector<std::string> headings;
  std::vector<std::size_t> widths;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    headings.push_back(columns[i].heading);
    widths.push_back(columns[i].heading.size());
    for (const auto& row : rows) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  const auto add_line = [&](const std::vector<std::string>& fields) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      text += columns[i].align == Align::left ? fmt::format("{:<{}}  ", fields[i], widths[i])
                                              : fmt::format("{:>{}}  ", fields[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  add_line(headings);
  std::ranges::for_each(rows, add_line);
  return text;
}

std::string format_bytes(std::size_t bytes) {
  const std::size_t kibibytes = (bytes + 1023) / 1024;
  if (kibibytes < 1024) return fmt::format("{}KiB", kibibytes);
  return fmt::format("{}MiB", (kibibytes + 1023) / 1024);
}

}  // namespace advest

#include "host/base/text_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace advest::page {

std::string terminal_text(const Table& table) {
  // The lines are the groups' headings, the columns' headings, and then the rows.
  std::vector<std::string> lines(2 + table.rows.size());
  const auto add_fields = [&](const std::vector<std::string>& fields, bool on_left) {
    const std::size_t width = std::ranges::max(fields, {}, &std::string::size).size();
    for (std::size_t i = 0; i < lines.size(); ++i)
      lines[i] += fmt::format(fmt::runtime(on_left ? "{:<{}}  " : "{:>{}}  "), fields[i], width);
  };
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    const Column& column = table.columns[c];
    const bool same_group = c > 0 && column.group == table.columns[c - 1].group;
    std::vector<std::string> texts{same_group ? "" : column.group, column.heading};
    std::vector<std::string> errors(2);
    for (const Row& row : table.rows) {
      texts.push_back(row[c].text);
      errors.push_back(row[c].error);
    }
    add_fields(texts, column.content == Content::words);
    if (column.content == Content::number_and_error) add_fields(errors, true);
  }
  std::string text;
  for (std::string& line : lines) {
    line.erase(line.find_last_not_of(' ') + 1);
    if (!line.empty()) text += line + '\n';
  }
  return text;
}

}  // namespace advest::page

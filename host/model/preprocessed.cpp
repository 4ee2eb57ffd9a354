#include "host/model/preprocessed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iterator>

namespace advest {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// A marker reads # LINE "FILE" FLAGS. Flag 1 enters a file, 2 returns to one, and 3 marks it as the
// system's.
bool is_marker(std::string_view line) {
  return line.size() > 2 && line.starts_with("# ") && line[2] >= '0' && line[2] <= '9' &&
         line.find('"') < line.rfind('"');
}

std::string marked_file(std::string_view marker) {
  std::string name;
  for (std::size_t i = marker.find('"') + 1, end = marker.rfind('"'); i < end; ++i) {
    unsigned char letter = marker[i];
    if (letter == '\\') {
      letter = marker[++i] == 't' ? '\t' : marker[i];
      const char* const digits = marker.data() + i;
      if (i + 3 <= end && std::from_chars(digits, digits + 3, letter, 8).ptr != digits) i += 2;
    }
    name += static_cast<char>(letter);
  }
  return name;
}

}  // namespace

std::string unmarked(std::string_view output) {
  std::string code;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    const std::size_t indent = line.find_first_not_of(' ');
    if (indent != std::string_view::npos && !is_marker(line))
      code.append(line.substr(indent)) += '\n';
  }
  return code;
}

std::set<std::string> entered_files(std::string_view output) {
  std::set<std::string> files;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    if (is_marker(line) && line.substr(line.rfind('"') + 1).starts_with(" 1"))
      files.insert(marked_file(line));
  }
  return files;
}

OwnCode OwnCode::of(std::string_view output, std::string_view advest_folder) {
  OwnCode own;
  std::vector<bool> open_files;  // Whether each is the user's.
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    if (!is_marker(line)) {
      if (open_files.empty() || !open_files.back() || line.starts_with('#')) continue;
      std::ranges::copy_if(line, std::back_inserter(own.code),
                           [](unsigned char letter) { return std::isspace(letter) == 0; });
      continue;
    }
    const std::string_view flags = line.substr(line.rfind('"') + 1);
    if (flags.starts_with(" 2") && !open_files.empty()) open_files.pop_back();
    if (!flags.starts_with(" 1")) continue;
    const std::string name = marked_file(line);
    open_files.push_back(!flags.starts_with(" 1 3") && !name.starts_with(advest_folder));
    if (open_files.back()) own.files.push_back(name);
  }
  return own;
}

std::string OwnCode::asserted_type(std::string_view kind) const {
  std::size_t begin = 0;
  for (const std::string_view scope : {"", "advest::"}) {
    const std::string opening = fmt::format("static_assert({}{}<", scope, kind);
    if (const std::size_t at = code.rfind(opening); at != std::string::npos)
      begin = std::max(begin, at + opening.size());
  }
  const std::size_t end = std::min(code.find(">)", begin), code.find(">,\"", begin));
  return begin == 0 || end == std::string::npos ? "" : code.substr(begin, end - begin);
}

}  // namespace advest

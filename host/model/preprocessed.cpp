#include "host/model/preprocessed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iterator>
#include <optional>

namespace advest {
namespace {

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// It reads # LINE "FILE" FLAGS.
class Marker {
 public:
  static std::optional<Marker> of(std::string_view line) {
    const bool is_one = line.size() > 2 && line.starts_with("# ") && line[2] >= '0' &&
                        line[2] <= '9' && line.find('"') < line.rfind('"');
    return is_one ? std::optional(Marker(line)) : std::nullopt;
  }

  [[nodiscard]] bool enters() const { return flags_.starts_with(" 1"); }
  [[nodiscard]] bool enters_system_header() const { return flags_.starts_with(" 1 3"); }
  [[nodiscard]] bool returns() const { return flags_.starts_with(" 2"); }

  [[nodiscard]] std::string file() const {
    std::string name;
    for (std::size_t i = 0; i < escaped_.size(); ++i) {
      unsigned char letter = escaped_[i];
      if (letter == '\\' && ++i < escaped_.size()) {
        letter = escaped_[i] == 't' ? '\t' : escaped_[i];
        const char* const digits = &escaped_[i];
        if (i + 3 <= escaped_.size() &&
            std::from_chars(digits, digits + 3, letter, 8).ptr != digits)
          i += 2;
      }
      name += static_cast<char>(letter);
    }
    return name;
  }

 private:
  explicit Marker(std::string_view line)
      : escaped_(line.substr(0, line.rfind('"')).substr(line.find('"') + 1)),
        flags_(line.substr(line.rfind('"') + 1)) {}

  std::string_view escaped_;
  std::string_view flags_;
};

}  // namespace

std::string unmarked(std::string_view output) {
  std::string code;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    const std::size_t indent = line.find_first_not_of(' ');
    if (indent != std::string_view::npos && !Marker::of(line))
      code.append(line.substr(indent)) += '\n';
  }
  return code;
}

std::set<std::string> entered_files(std::string_view output) {
  std::set<std::string> files;
  while (!output.empty()) {
    const std::optional<Marker> marker = Marker::of(take_line(output));
    if (marker && marker->enters()) files.insert(marker->file());
  }
  return files;
}

OwnCode OwnCode::of(std::string_view output, std::string_view advest_folder) {
  OwnCode own;
  std::vector<bool> open_files;  // Whether each is the user's.
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    const std::optional<Marker> marker = Marker::of(line);
    if (!marker) {
      if (open_files.empty() || !open_files.back() || line.starts_with('#')) continue;
      std::ranges::copy_if(line, std::back_inserter(own.code),
                           [](unsigned char letter) { return std::isspace(letter) == 0; });
      continue;
    }
    if (marker->returns() && !open_files.empty()) open_files.pop_back();
    if (!marker->enters()) continue;
    const std::string name = marker->file();
    open_files.push_back(!marker->enters_system_header() && !name.starts_with(advest_folder));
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

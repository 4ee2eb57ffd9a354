#include "host/model/own_files.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <set>
#include <sstream>
#include <string_view>

#include "host/base/bad_input.hpp"
#include "host/base/digest.hpp"

namespace advest {
namespace {

// The file's text, with Unix line ends, and with lines that end in a backslash joined.
std::string spliced_text(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) throw BadInput("cannot read {}", path.string());
  std::string text;
  for (std::string line; std::getline(file, line);) {
    if (text.empty() && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    text += line.ends_with('\\') ? line.substr(0, line.size() - 1) : line + '\n';
  }
  return text;
}

// The length of the comment, literal, word or single character that `code` begins with.
std::size_t token_size(std::string_view code) {
  const auto past = [&](std::string_view ending, std::size_t from) {
    return std::min(std::min(code.find(ending, from), code.size()) + ending.size(), code.size());
  };
  if (code.starts_with("//")) return std::min(code.find('\n'), code.size());
  if (code.starts_with("/*")) return past("*/", 2);
  std::size_t size = 1;
  if (code[0] == '"' || code[0] == '\'') {
    while (size < code.size() && code[size] != code[0] && code[size] != '\n')
      size += code[size] == '\\' ? 2 : 1;
    return std::min(size + 1, code.size());
  }
  const auto in_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  if (!in_word(code[0])) return 1;
  const bool is_number = code[0] >= '0' && code[0] <= '9';  // Then ' separates digits.
  while (size < code.size() && (in_word(code[size]) || (is_number && code[size] == '\''))) ++size;
  const bool is_raw_string = code[size - 1] == 'R' && code.substr(size).starts_with('"');
  if (!is_raw_string) return size;
  const std::size_t opening = code.find('(', size);
  return past(fmt::format("){}\"", code.substr(size + 1, opening - size - 1)), opening);
}

// Each run of spaces and comments becomes one space, or one line end if it has any.
std::string without_comments(std::string_view code) {
  std::string result;
  std::string_view gap;
  while (!code.empty()) {
    const std::string_view token = code.substr(0, token_size(code));
    code.remove_prefix(token.size());
    if (token == "\n") {
      gap = "\n";
    } else if (token.starts_with("//") || token.starts_with("/*") ||
               std::isspace(static_cast<unsigned char>(token[0])) != 0) {
      if (gap.empty()) gap = " ";
    } else {
      if (!result.empty()) result += gap;
      result += token;
      gap = "";
    }
  }
  return result;
}

// The name in a line such as #include "name", or nothing.
std::string quoted_include(const std::string& line) {
  const std::size_t opening = line.find('"');
  std::string directive = line.substr(0, opening);
  std::erase(directive, ' ');
  if (opening == std::string::npos || directive != "#include") return "";
  return line.substr(opening + 1, line.find('"', opening + 1) - opening - 1);
}

void add_digests(const std::filesystem::path& path, std::set<std::filesystem::path>& seen,
                 std::string& digests) {
  if (!seen.insert(std::filesystem::weakly_canonical(path)).second) return;
  const std::string code = without_comments(spliced_text(path));
  digests += digest(code);
  std::istringstream lines(code);
  for (std::string line; std::getline(lines, line);) {
    const std::string name = quoted_include(line);
    std::error_code ignored;
    if (!name.empty() && std::filesystem::is_regular_file(path.parent_path() / name, ignored))
      add_digests(path.parent_path() / name, seen, digests);
  }
}

}  // namespace

std::string digest_of_own_files(std::span<const std::filesystem::path> files) {
  std::set<std::filesystem::path> seen;
  std::string digests;
  for (const std::filesystem::path& path : files) add_digests(path, seen, digests);
  return digest(digests);
}

}  // namespace advest

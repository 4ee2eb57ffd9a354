#include "host/model/compiler_log.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "host/base/bad_input.hpp"

namespace advest {
namespace {

std::string source_line(const std::filesystem::path& path, int number) {
  std::ifstream file(path);
  std::string line;
  for (int i = 0; i < number; ++i) std::getline(file, line);
  return line;
}

}  // namespace

void refuse_headers(std::string log, std::span<const LinkedHeader> headers) {
  for (const LinkedHeader& header : headers) {
    const std::string folder = header.path.parent_path() / "";
    for (const std::string& seen : {"./" + header.link + '/', header.link + '/'}) {
      for (std::size_t at = 0; (at = log.find(seen, at)) != std::string::npos; at += folder.size())
        log.replace(at, seen.size(), folder);
    }
  }
  std::string place = headers.empty() ? "advest" : headers.front().path.string();
  std::string quoted;
  std::string error;
  std::string excerpt;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (excerpt.size() < 3000) excerpt += fmt::format("{:.300}\n", line);
    if (!error.empty()) continue;
    if (const std::size_t at = line.find("error");
        at != std::string::npos && (line.find("error: ") == at || line.find("error #") == at)) {
      error = line.substr(at);
    }
    for (const LinkedHeader& header : headers) {
      const std::string path = header.path.string();
      const std::size_t at = line.find(path);
      if (at == std::string::npos || line.find(" from ") < at || (!quoted.empty() && error.empty()))
        continue;
      const auto number = static_cast<int>(
          std::strtol(line.c_str() + std::min(at + path.size() + 1, line.size()), nullptr, 10));
      if (number <= 0) continue;
      place = fmt::format("{}:{}", path, number);
      quoted = source_line(header.path, number) + '\n';
    }
  }
  if (error.empty()) throw std::runtime_error("the compiler failed:\n" + excerpt);
  throw BadInput("{}: {:.400}\n{}\nThe compiler's output begins:\n{}", place, error, quoted,
                 excerpt);
}

}  // namespace advest

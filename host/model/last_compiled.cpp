#include "host/model/last_compiled.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <string>
#include <vector>

#include "host/base/digest.hpp"
#include "host/base/file.hpp"
#include "host/model/cache.hpp"
#include "host/model/own_files.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

// A record is a run of fields, each ended by a zero byte, which no path holds. An empty one ends a
// list.
void write_field(std::string& record, std::string_view field) { (record += field) += '\0'; }

void write_list(std::string& record, std::span<const fs::path> files) {
  for (const fs::path& file : files) write_field(record, file.native());
  write_field(record, "");
}

std::string read_field(std::istream& record) {
  std::string field;
  std::getline(record, field, '\0');
  return field;
}

std::vector<fs::path> read_list(std::istream& record) {
  std::vector<fs::path> files;
  for (std::string file; !(file = read_field(record)).empty();) files.emplace_back(file);
  return files;
}

}  // namespace

std::string stamps_of(std::span<const fs::path> files) {
  std::string stamps;
  for (const fs::path& file : files) {
    struct stat found{};
    stat(file.c_str(), &found);  // A missing file's are all zero.
    stamps += fmt::format("{} {} {} {}\n", found.st_ino, found.st_size, found.st_ctim.tv_sec,
                          found.st_ctim.tv_nsec);
  }
  return digest(stamps);
}

LastCompiled::LastCompiled(const Recipe& recipe, std::string_view toolchain) {
  std::string key =
      fmt::format("{}\n{}\n{}\n", embedded_headers_digest(), toolchain, recipe.builtin);
  for (const auto& header : {recipe.model, recipe.features})
    write_field(key, header ? fs::absolute(header->path).native() : "");
  record_ = cache_root() / ("last-" + digest(key));
}

std::optional<fs::path> LastCompiled::recall(Recipe& recipe) const {
  std::ifstream record(record_);
  fs::path object = cache_root() / read_field(record);
  const std::string stamps = read_field(record);
  if (stamps_of(read_list(record)) != stamps || !fs::is_regular_file(object)) return std::nullopt;
  Recipe found = recipe;
  for (std::optional<Header>* const header : {&found.model, &found.features}) {
    if (!header->has_value()) continue;
    Header& own = header->value();
    own.type = read_field(record);
    own.digest = read_field(record);
    own.files = read_list(record);
    // The text shows an edit within one tick of the clock, and a new file beside the header.
    if (!record || digest_of_own_files(own.files) != own.digest) return std::nullopt;
  }
  recipe = found;
  return object;
}

void LastCompiled::remember(const Recipe& recipe, std::span<const fs::path> files,
                            std::string_view stamps, const fs::path& object) const {
  std::string record;
  write_field(record, object.lexically_relative(cache_root()).native());
  write_field(record, stamps);
  write_list(record, files);
  for (const auto& header : {recipe.model, recipe.features}) {
    if (!header) continue;
    write_field(record, header->type);
    write_field(record, header->digest);
    write_list(record, header->files);
  }
  try {
    replace_file(record_, record);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // A cache that is read-only still serves, only more slowly.
  }
}

}  // namespace advest

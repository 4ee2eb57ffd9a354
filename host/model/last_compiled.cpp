#include "host/model/last_compiled.hpp"

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "host/base/digest.hpp"
#include "host/base/file.hpp"
#include "host/base/process.hpp"
#include "host/model/cache.hpp"
#include "host/model/own_files.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;

// Records are in CBOR since, unlike JSON, it takes paths that are not UTF-8.
using Json = nlohmann::json;
using Paths = std::vector<fs::path>;

void keep(const fs::path& record, std::string_view bytes) {
  try {
    replace_file(record, bytes);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // A cache that is read-only still serves, only more slowly.
  }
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
    (key += header ? fs::absolute(header->path).native() : "") += '\0';
  record_ = cache_root() / ("last-" + digest(key));
}

std::optional<fs::path> LastCompiled::recall(Recipe& recipe) const {
  const Json record = Json::from_cbor(std::ifstream(record_, std::ios::binary), true, false);
  if (!record.is_object()) return std::nullopt;
  fs::path object = cache_root() / record.at("object").get<fs::path>();
  if (record.at("stamps") != stamps_of(record.at("files").get<Paths>()) ||
      !fs::is_regular_file(object))
    return std::nullopt;
  Recipe found = recipe;
  std::size_t next = 0;
  for (std::optional<Header>* const header : {&found.model, &found.features}) {
    if (!header->has_value()) continue;
    Header& own = header->value();
    const Json& kept = record.at("headers").at(next++);
    own = {own.path, kept.at("type"), kept.at("files").get<Paths>(), kept.at("digest")};
    // The text shows an edit within one tick of the clock, and a new file beside the header.
    if (digest_of_own_files(own.files) != own.digest) return std::nullopt;
  }
  recipe = found;
  return object;
}

void LastCompiled::remember(const Recipe& recipe, std::span<const fs::path> files,
                            std::string_view stamps, const fs::path& object) const {
  Json record{{"object", object.lexically_relative(cache_root())},
              {"stamps", stamps},
              {"files", Paths(files.begin(), files.end())}};
  for (const auto& header : {recipe.model, recipe.features}) {
    if (!header) continue;
    record["headers"].push_back(
        {{"type", header->type}, {"files", header->files}, {"digest", header->digest}});
  }
  std::string bytes;
  Json::to_cbor(record, bytes);
  keep(record_, bytes);
}

std::string last_answer(const std::string& program, std::span<const std::string> arguments,
                        const std::function<std::string()>& ask) {
  const fs::path file = program_on_path(program);
  const fs::path record =
      cache_root() / ("answer-" + digest(fmt::format("{}{}", file.native(), arguments)));
  std::string setting = stamps_of({&file, 1});
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable)
    (setting += *variable) += '\0';
  setting = digest(setting);
  std::string kept_setting;
  std::string answer;
  if (std::ifstream(record) >> kept_setting >> answer && kept_setting == setting) return answer;
  answer = digest(ask());
  keep(record, setting + ' ' + answer);
  return answer;
}

}  // namespace advest

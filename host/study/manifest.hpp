// Reads a JSON file that states a folder's format.
#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "host/base/bad_input.hpp"
#include "host/study/plan.hpp"

namespace advest {

// Returns what `read` makes of the file. A value that is missing or mistyped is a BadInput.
auto read_manifest(const std::filesystem::path& path, const auto& read) {
  std::ifstream file(path);
  if (!std::filesystem::is_regular_file(path) || !file) {
    throw BadInput("cannot read {}, so this folder is not complete", path.string());
  }
  try {
    const auto manifest = nlohmann::ordered_json::parse(file);
    if (const auto format = manifest.at("format").get<double>(); format != run_format) {
      throw BadInput("{}: the folder has format {}, and this advest reads format {}{}",
                     path.string(), format, run_format,
                     format > run_format ? "; use a newer advest" : "");
    }
    return read(manifest);
  } catch (const nlohmann::json::exception& error) {
    throw BadInput("{} is damaged: {}", path.string(), error.what());
  }
}

}  // namespace advest

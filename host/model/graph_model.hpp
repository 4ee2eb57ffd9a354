// A traced model: a graph in JSON, which the engine differentiates and interprets.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "kernels/catalog.hpp"

namespace advest {

// Throws BadInput, whose message begins with `source`. The model lasts as long as the process, and
// the same text gives the same object.
const ModelInfo& load_graph(std::string_view json, const std::string& source);
const ModelInfo& load_graph_file(const std::filesystem::path& file);

}  // namespace advest

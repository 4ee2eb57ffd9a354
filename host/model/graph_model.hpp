// A traced model: a graph in JSON, which the engine differentiates and interprets.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/catalog.hpp"

namespace advest {

// Throws BadInput, whose message begins with `source`. The model lasts as long as the process, and
// the same text gives the same object.
const ModelInfo& load_graph(std::string_view json, const std::string& source);
const ModelInfo& load_graph_file(const std::filesystem::path& file);

// A graph's inputs are its latents, then any state, and then its covariates.
std::size_t graph_input_count(const ModelInfo& model);

// Runs a graph on one column of inputs after another. It gives the outcomes' columns, then any next
// state's, and then if wanted each one's slope in each parameter.
std::vector<double> evaluate_graph(const ModelInfo& model, std::span<const double> theta,
                                   std::span<const double> inputs, bool with_slopes);

}  // namespace advest

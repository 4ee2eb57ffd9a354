// Reads the JSON of a saved model, which docs/saved-models.md describes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "host/model/declared_model.hpp"
#include "host/model/graph.hpp"

namespace advest::traced {

struct GraphFile {
  static constexpr int version = 2;
  static constexpr std::size_t bytes_max = std::size_t{16} << 20;
  static constexpr std::size_t node_count_max = 200'000;

  Declaration declaration;
  Graph graph;                  // A series' state follows its latents.
  std::vector<NodeId> results;  // The outcomes, and then the next state.
};

// Throws BadInput, whose message begins with `source`.
GraphFile read_graph(std::string_view json, const std::string& source);
// The same keys without `nodes` and `results`, which is how a black box is described.
Declaration read_declaration(std::string_view json, const std::string& source);

}  // namespace advest::traced

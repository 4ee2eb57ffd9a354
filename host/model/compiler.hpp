// Compiles a user's headers into a shared object, in the cache.
#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

#include "kernels/cpu/backend.hpp"

namespace advest {

struct NoCompiler : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A header, as the preprocessor sees it.
struct Header {
  std::filesystem::path path;
  std::string type;    // The name in its last static_assert of the concept.
  std::string digest;  // Of it and all that it includes, less comments.
};

// Throws BadInput if it cannot be read, or names no type. `kind` is Model or FeatureSet.
Header read_header(const std::filesystem::path& path, std::string_view kind);

struct Recipe {
  std::optional<Header> model;
  std::size_t builtin = 0;  // If there is no header for the model, its place in models().
  std::optional<Header> features;
  std::optional<Features> fused;
  cpu::InstructionSet instruction_set = cpu::InstructionSet::baseline;
};

// The first exports `advest_model`, and the second `advest_add_cuda_kernels`. An error in a header
// is a BadInput that begins with its line.
std::filesystem::path compile_for_cpu(const Recipe& recipe);
std::filesystem::path compile_for_cuda(const Recipe& recipe, int compute_capability);

}  // namespace advest

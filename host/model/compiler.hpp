// Compiles a user's headers into a shared object, in the cache.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/cpu/backend.hpp"

namespace advest {

struct NoCompiler : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Header {
  std::filesystem::path path;
  std::string type{};                          // The name in its last static_assert of the concept.
  std::vector<std::filesystem::path> files{};  // It, and the user's own files that it includes.
  std::string digest{};                        // Of those alone, whatever the compiler.
};

struct Recipe {
  std::optional<Header> model;
  std::size_t builtin = 0;  // If there is no header for the model, its place in models().
  std::optional<Header> features;
  std::optional<Features> fused;
  cpu::InstructionSet instruction_set = cpu::InstructionSet::baseline;
};

// The paper's methods' or the default method's. Each takes about a minute, so they are kept apart.
enum class CudaKernels : std::uint8_t { fused, adapted };

// The first exports `advest_model`, and fills in the headers, which need only their paths. The
// second then exports `advest_add_cuda_kernels`. An error in a header is a BadInput that begins
// with its line.
std::filesystem::path compile_for_cpu(Recipe& recipe);
std::filesystem::path compile_for_cuda(const Recipe& recipe, int compute_capability,
                                       CudaKernels kernels);

}  // namespace advest

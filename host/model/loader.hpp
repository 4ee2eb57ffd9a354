// Models that come from headers and saved graphs. Once loaded, they last as long as the process.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "host/base/current_context.hpp"
#include "host/model/compiler.hpp"

namespace advest {

// By its ending, such as .hpp or .json.
bool names_header(std::string_view text);
bool names_saved_model(std::string_view text);
inline bool names_model_file(std::string_view text) {
  return names_header(text) || names_saved_model(text);
}

struct ModelChoice {
  std::string model;                // A built-in's name, in our spelling, or a file's path.
  std::string features{};           // A header's path, or empty.
  std::filesystem::path folder{};   // Where relative paths start.
  std::optional<Features> fused{};  // Those whose sums a GPU is to keep in registers.
  cpu::InstructionSet instruction_set = context().resources.widest();
};

// Compiles what the cache lacks, for the CPU. Throws BadInput for a mistake in a file.
const ModelInfo& load_model(const ModelChoice& choice);

// Gives a loaded model its CUDA kernels. A built-in one has them already.
void load_for_cuda(const ModelInfo& model, int compute_capability, CudaKernels kernels);
bool needs_nvcc(const ModelInfo& model);

// Equal for the same text of the user's, wherever it is and whatever compiles it. The second also
// covers a features header.
std::string model_digest(const ModelInfo& model);
std::string model_and_features_digest(const ModelInfo& model);

}  // namespace advest

#include "host/model/loader.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "host/base/bad_input.hpp"
#include "host/model/declared_model.hpp"
#include "host/model/graph_model.hpp"

namespace advest {
namespace {

struct Loaded {
  Recipe recipe;
  std::string name;
  ModelInfo info;
  ModelEntries entries;  // Its own copy, since its GPU kernels depend on the recipe.
};

std::mutex loaded_mutex;

// By shared object, name and fused features.
std::map<std::string, Loaded>& loaded_models() {
  static std::map<std::string, Loaded> all;
  return all;
}

const Recipe* recipe_of(const ModelInfo& model) {
  const std::scoped_lock lock(loaded_mutex);
  for (const auto& [key, loaded] : loaded_models()) {
    if (&loaded.info == &model) return &loaded.recipe;
  }
  return nullptr;
}

template <class Function>
Function* find_entry(const std::filesystem::path& file, const char* name) {
  void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol != nullptr) return reinterpret_cast<Function*>(symbol);
  throw std::runtime_error(
      fmt::format("cannot load a compiled model: {}. If it is damaged, delete {}", dlerror(),
                  file.parent_path().string()));
}

std::string ending_of(std::string_view text) {
  std::string ending = std::filesystem::path(text).extension();
  for (char& letter : ending)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return ending;
}

}  // namespace

bool names_header(std::string_view text) {
  const std::string ending = ending_of(text);
  return ending == ".hpp" || ending == ".h" || ending == ".hh" || ending == ".cuh";
}

bool names_saved_model(std::string_view text) { return ending_of(text) == ".json"; }

const ModelInfo& load_model(const ModelChoice& choice) {
  if (names_saved_model(choice.model)) {
    if (choice.features.empty()) return load_graph_file(choice.folder / choice.model);
    throw BadOption("features", "a header cannot be added to a saved model");
  }
  const ModelInfo* const builtin = names_header(choice.model) ? nullptr : find_model(choice.model);
  // A quick build leaves out the slowest built-in models, which are then compiled as headers are.
  if (builtin != nullptr && choice.features.empty() && builtin->entries->is_compiled())
    return *builtin;

  Recipe recipe;
  recipe.fused = choice.fused;
  recipe.instruction_set = std::min(choice.instruction_set, cpu::best_instruction_set());
  if (builtin == nullptr) {
    recipe.model = Header{choice.folder / choice.model};
  } else {
    recipe.builtin = static_cast<std::size_t>(builtin - models().data());
  }
  if (!choice.features.empty()) recipe.features = Header{choice.folder / choice.features};
  const std::filesystem::path file = compile_for_cpu(recipe);
  const ModelInfo& compiled = *find_entry<const ModelInfo*()>(file, "advest_model")();
  check_parameters(compiled, choice.model);

  const std::string name = compiled.name.empty()
                               ? std::filesystem::path(choice.model).stem().string()
                               : std::string(compiled.name);
  const std::scoped_lock lock(loaded_mutex);
  const auto [place, added] = loaded_models().emplace(
      fmt::format("{} {} {}", file.string(), name, choice.fused ? advest::name(*choice.fused) : ""),
      Loaded{recipe, name, compiled, *compiled.entries});
  if (added) {
    place->second.info.name = place->second.name;
    place->second.info.entries = &place->second.entries;
  }
  return place->second.info;
}

void load_for_cuda(const ModelInfo& model, int compute_capability, CudaKernels kernels) {
  if (const Recipe* const recipe = recipe_of(model)) {
    find_entry<void(const ModelInfo*)>(compile_for_cuda(*recipe, compute_capability, kernels),
                                       "advest_add_cuda_kernels")(&model);
  }
}

bool needs_nvcc(const ModelInfo& model) { return recipe_of(model) != nullptr; }

std::string model_digest(const ModelInfo& model) {
  if (!model.digest.empty()) return std::string(model.digest);
  const Recipe* const recipe = recipe_of(model);
  return recipe != nullptr && recipe->model ? recipe->model->digest : std::string(model.name);
}

std::string model_and_features_digest(const ModelInfo& model) {
  const Recipe* const recipe = recipe_of(model);
  return model_digest(model) +
         (recipe != nullptr && recipe->features ? " " + recipe->features->digest : "");
}

}  // namespace advest

#include "host/model/loader.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>

#include "host/base/bad_input.hpp"
#include "host/model/compiler.hpp"
#include "kernels/entries.hpp"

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

// Parameters head columns of CSV files, and are keys in studies and options.
void check_parameters(const ModelInfo& model, const std::string& file) {
  constexpr std::array taken{"method", "divergence",  "scheme",     "n",
                             "lambda", "replication", "status",     "passes",
                             "nll",    "nll_se",      "excess_nll", "excess_nll_se"};
  std::set<std::string> seen(taken.begin(), taken.end());
  for (const Parameter& parameter : model.density_parameters) {
    const std::string name(parameter.name);
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_';
    };
    if (name.empty() || !std::ranges::all_of(name, is_plain)) {
      throw BadInput("{}: a parameter's name may have only letters, digits and _, unlike {:?}",
                     file, name);
    }
    if (!seen.insert(name).second || !seen.insert(name + "_se").second) {
      throw BadInput(
          "{}: rename the parameter {}, which another parameter or a column of the results has",
          file, name);
    }
    if (!(parameter.lower < parameter.upper))
      throw BadInput("{}: the bounds of {} leave it no value", file, name);
  }
}

}  // namespace

bool names_header(std::string_view text) {
  std::string ending = std::filesystem::path(text).extension();
  for (char& letter : ending)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return ending == ".hpp" || ending == ".h" || ending == ".hh" || ending == ".cuh";
}

const ModelInfo& load_model(const ModelChoice& choice) {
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

void load_for_cuda(const ModelInfo& model, int compute_capability) {
  if (const Recipe* const recipe = recipe_of(model)) {
    find_entry<void(const ModelInfo*)>(compile_for_cuda(*recipe, compute_capability),
                                       "advest_add_cuda_kernels")(&model);
  }
}

std::string model_digest(const ModelInfo& model) {
  const Recipe* const recipe = recipe_of(model);
  return recipe != nullptr && recipe->model ? recipe->model->digest : std::string(model.name);
}

std::string model_and_features_digest(const ModelInfo& model) {
  const Recipe* const recipe = recipe_of(model);
  return model_digest(model) +
         (recipe != nullptr && recipe->features ? " " + recipe->features->digest : "");
}

}  // namespace advest

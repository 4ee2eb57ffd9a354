// Only absolute paths are used, so that the current folder cannot supply code to load or to run.
#include "host/run/find_cublas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <vector>

#include "host/base/process.hpp"
#include "host/run/card.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

// The nvcc on the path may be a script in another folder, so the real one says where it is.
fs::path toolkit_of_nvcc() {
  const char* const chosen = std::getenv("ADVEST_NVCC");
  const fs::path nvcc = program_on_path(chosen != nullptr && *chosen != 0 ? chosen : "nvcc");
  if (nvcc.empty()) return {};
  const auto ran = run_program({nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null"});
  if (!ran) return {};
  constexpr std::string_view label = "_HERE_=";
  const std::size_t found = ran->messages.find(label);
  if (found == std::string::npos) return {};
  const std::string rest = ran->messages.substr(found + label.size());
  return fs::path(rest.substr(0, rest.find('\n'))).parent_path();
}

Folders toolkit_folders() {
  Folders roots;
  for (const char* const variable : {"CUDA_HOME", "CUDA_PATH"}) {
    const char* const root = std::getenv(variable);
    if (root != nullptr && *root == '/') roots.emplace_back(root);
  }
  if (const fs::path root = toolkit_of_nvcc(); root.is_absolute()) roots.push_back(root);
  roots.emplace_back("/usr/local/cuda");

  Folders folders;
  for (const fs::path& root : roots) folders.insert(folders.end(), {root / "lib64", root / "lib"});
  return folders;
}

// Where pip installed this very code, if it did, and then where python3 looks for packages.
Folders package_roots() {
  Folders roots;
  if (Dl_info own{}; dladdr(reinterpret_cast<void*>(&find_cublas), &own) != 0) {
    const fs::path root = fs::path(own.dli_fname).parent_path().parent_path();
    if (root.is_absolute() && root.filename().string().ends_with("-packages"))
      roots.push_back(root);
  }
  const fs::path python = program_on_path("python3");
  if (python.empty()) return roots;
  // It starts elsewhere, since Python takes relative entries of PYTHONPATH from where it starts.
  const auto ran = run_program({python, "-c", "import sys; print(*sys.path, sep='\\n')"}, "", "/");
  if (!ran || !ran->succeeded) return roots;
  for (const fs::path& root : absolute_paths(ran->output.c_str(), '\n')) roots.push_back(root);
  return roots;
}

// The packages for CUDA 13 share one folder, and those for CUDA 12 have one each.
Folders package_folders() {
  Folders folders;
  for (const fs::path& root : package_roots()) {
    folders.insert(folders.end(), {root / fmt::format("nvidia/cu{}/lib", cublas_version()),
                                   root / "nvidia/cublas/lib"});
  }
  return folders;
}

}  // namespace

std::string find_cublas() {
  if (can_open_cublas()) return "";
  const std::string file = fmt::format("libcublas.so.{}", cublas_version());
  std::string failure;
  const auto load = [&](const fs::path& path) {
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr && failure.empty()) failure = dlerror();
    return library;
  };
  for (const auto folders : {toolkit_folders, package_folders}) {
    for (const fs::path& folder : folders()) {
      if (access((folder / file).c_str(), F_OK) != 0) continue;
      // cuBLAS needs this one, and the two must be of one release.
      void* const helper = load(folder / fmt::format("libcublasLt.so.{}", cublas_version()));
      if (helper == nullptr) continue;
      // The loader answers a bare name with a library of that name that it already has.
      if (load(folder / file) != nullptr && can_open_cublas()) return "";
      dlclose(helper);
    }
  }
  if (!failure.empty()) return "the wide path needs cuBLAS, which cannot be loaded: " + failure;
  return fmt::format(
      "the wide path needs cuBLAS, and {} is not on the library path, in CUDA_HOME, beside nvcc or "
      "in python3's nvidia packages",
      file);
}

}  // namespace advest

#include "host/model/compiler.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/base/current_context.hpp"
#include "host/base/digest.hpp"
#include "host/base/file.hpp"
#include "host/base/process.hpp"
#include "host/model/cache.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Compiler {
  std::string program;
  std::string_view advice;

  static Compiler named(const char* variable, const char* usual, std::string_view advice) {
    const char* const chosen = std::getenv(variable);
    return {chosen != nullptr && *chosen != '\0' ? chosen : usual, advice};
  }
  static Compiler for_cpu() {
    return named("ADVEST_CXX", "g++",
                 "install g++ 11 or later, or set ADVEST_CXX to a C++20 compiler");
  }
  static Compiler for_cuda() {
    return named("ADVEST_NVCC", "nvcc",
                 "put the CUDA Toolkit's nvcc on the path, or use --backend cpu");
  }

  [[nodiscard]] Ran run(Words arguments, const fs::path& folder = {}) const {
    arguments.insert(arguments.begin(), program);
    const auto ran = run_program(std::move(arguments), "", folder);
    if (ran) return *ran;
    throw NoCompiler(
        fmt::format("a model's header needs {}, which was not found; {}", program, advice));
  }
};

fs::path include_folder() {
  return cached_folder(fmt::format("headers-{}", embedded_headers_digest()),
                       [](const fs::path& folder) {
                         for (const auto& [path, text] : embedded_headers()) {
                           fs::create_directories((folder / path).parent_path());
                           File file(folder / path);
                           file.write(text);
                           file.flush();
                         }
                       });
}

// A user's file, under the name that the compiler knows it by.
struct Alias {
  std::string seen;
  fs::path path;
};

std::string source_line(const fs::path& path, int number) {
  std::ifstream file(path);
  std::string line;
  for (int i = 0; i < number; ++i) std::getline(file, line);
  return line;
}

// The first error, led by the user's line that is nearest to it, and then the start of the log.
[[noreturn]] void refuse_headers(std::string log, const std::vector<Alias>& aliases) {
  for (const Alias& alias : aliases) {
    const std::string shown = alias.path.string();
    for (std::size_t at = 0; (at = log.find(alias.seen, at)) != std::string::npos;
         at += shown.size()) {
      log.replace(at, alias.seen.size(), shown);
    }
  }
  std::string place = aliases.empty() ? "advest" : aliases.front().path.string();
  std::string quoted;
  std::string error;
  std::string excerpt;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (excerpt.size() < 3000) excerpt += fmt::format("{:.300}\n", line);
    if (!error.empty()) continue;
    if (const std::size_t at = line.find("error");
        at != std::string::npos && (line.find("error: ") == at || line.find("error #") == at)) {
      error = line.substr(at);
    }
    for (const Alias& alias : aliases) {
      const std::string path = alias.path.string();
      const std::size_t at = line.find(path);
      if (at == std::string::npos || line.find(" from ") < at || (!quoted.empty() && error.empty()))
        continue;
      const auto number = static_cast<int>(
          std::strtol(line.c_str() + std::min(at + path.size() + 1, line.size()), nullptr, 10));
      if (number <= 0) continue;
      place = fmt::format("{}:{}", path, number);
      quoted = source_line(alias.path, number) + '\n';
    }
  }
  if (error.empty()) throw std::runtime_error("the compiler failed:\n" + excerpt);
  throw BadInput("{}: {:.400}\n{}\nThe compiler's output begins:\n{}", place, error, quoted,
                 excerpt);
}

// It names the user's files only by links of ours, so that no path can become code.
std::string source_of(const Recipe& recipe, std::string_view entry_header, std::string_view entry) {
  std::string text = "#include <advest/model.hpp>\nusing namespace advest;\n";
  if (recipe.model) {
    text +=
        fmt::format("#include \"advest-model.hpp\"\nusing AdvestBase = {};\n", recipe.model->type);
  } else {
    text += fmt::format(
        "#include <advest/kernels/builtin_models.hpp>\nusing AdvestBase = std::tuple_element_t<{}, "
        "Models>::Type;\n",
        recipe.builtin);
  }
  std::string given = "AdvestBase";
  if (recipe.features) {
    text += "#include \"advest-features.hpp\"\n";
    given = fmt::format("advest::WithFeatures<AdvestBase, {}>", recipe.features->type);
  }
  return text +
         fmt::format(
             "#include <advest/{}>\nextern \"C\" __attribute__((visibility(\"default\"))) {}\n",
             entry_header, fmt::format(fmt::runtime(entry), given));
}

fs::path compile(const Recipe& recipe, const Compiler& compiler, const std::string& source_name,
                 const std::string& source, Words flags) {
  struct Part {
    std::string link;
    const Header* header;
    std::string_view kind;
  };
  std::vector<Part> parts;
  if (recipe.model) parts.push_back({"advest-model", &*recipe.model, "Model"});
  if (recipe.features) parts.push_back({"advest-features", &*recipe.features, "FeatureSet"});
  std::string key = fmt::format("{}\n{}\n{}\n{}", embedded_headers_digest(),
                                compiler.run({"--version"}).output, flags, source);
  for (const Part& part : parts) key += part.header->digest;

  const auto fill = [&](const fs::path& folder) {
    tell("Compiling {} with {}; later runs will reuse it.\n",
         parts.empty() ? std::string(models()[recipe.builtin].name)
                       : parts.front().header->path.string(),
         compiler.program);
    const fs::path work = folder / "work";
    fs::create_directory(work);
    fs::create_directory_symlink(include_folder(), work / "include");
    flags.insert(flags.end(), {"-std=c++20", "-O3", "-DNDEBUG", "-shared", "-Iinclude", source_name,
                               "-o", "../model.so"});
    std::vector<Alias> aliases;
    for (const Part& part : parts) {
      const fs::path path = fs::absolute(part.header->path);
      fs::create_symlink(path, work / (part.link + ".hpp"));
      fs::create_directory_symlink(path.parent_path(), work / part.link);
      flags.push_back("-I" + part.link);
      aliases.push_back({part.link + ".hpp", part.header->path});
    }
    File file(work / source_name);
    file.write(source);
    file.flush();
    const Ran ran = compiler.run(flags, work);
    if (!ran.succeeded) refuse_headers(ran.messages + ran.output, aliases);
    for (const Part& part : parts) {
      if (read_header(part.header->path, part.kind).digest == part.header->digest) continue;
      throw BadInput("{} changed while it was being compiled; run the command again",
                     part.header->path.string());
    }
    fs::remove_all(work);
  };
  return cached_folder("model-" + digest(key), fill) / "model.so";
}

}  // namespace

Header read_header(const fs::path& path, std::string_view kind) {
  if (std::error_code error; !fs::is_regular_file(path, error)) {
    throw BadInput("cannot read {}: {}", path.string(),
                   error ? error.message() : "it is not a file");
  }
  const std::string absolute = fs::absolute(path);
  const Ran ran = Compiler::for_cpu().run(
      {"-std=c++20", "-E", "-P", "-w", "-I", include_folder(), "-x", "c++", absolute});
  if (!ran.succeeded) refuse_headers(ran.messages, {{absolute, path}});

  std::string packed = ran.output;
  std::erase_if(packed, [](unsigned char letter) { return std::isspace(letter) != 0; });
  std::size_t begin = 0;
  for (const std::string_view scope : {"", "advest::"}) {
    const std::string opening = fmt::format("static_assert({}{}<", scope, kind);
    if (const std::size_t at = packed.rfind(opening); at != std::string::npos)
      begin = std::max(begin, at + opening.size());
  }
  const std::size_t end = std::min(packed.find(">)", begin), packed.find(">,\"", begin));
  if (begin == 0 || end == std::string::npos) {
    throw BadInput(
        "{}: the header must end by naming its struct, as in static_assert({}<MyStruct>);",
        path.string(), kind);
  }
  return {path, packed.substr(begin, end - begin), digest(ran.output)};
}

fs::path compile_for_cpu(const Recipe& recipe) {
  Words flags{"-w",
              "-fPIC",
              "-fvisibility=hidden",
              "-fno-gnu-unique",
              "-ffp-contract=fast",
              "-fno-math-errno",
              "-fmax-errors=3",
              "-s"};
  if (recipe.instruction_set >= cpu::InstructionSet::avx2)
    flags.insert(flags.end(), {"-mavx2", "-mfma"});
  if (recipe.instruction_set == cpu::InstructionSet::avx512) {
    flags.insert(flags.end(), {"-mavx512f", "-mavx512cd", "-mavx512dq", "-mavx512bw"});
  }
  const char* const entry =
      "const advest::ModelInfo* advest_model() {{ return &advest::compile_model<{}>(); }}";
  return compile(recipe, Compiler::for_cpu(), "source.cpp", source_of(recipe, "compile.hpp", entry),
                 flags);
}

fs::path compile_for_cuda(const Recipe& recipe, int compute_capability) {
  // A host call in device code is only a warning, and an empty kernel. An unused name is harmless.
  const Words flags{"--expt-relaxed-constexpr",
                    "--Werror=all-warnings",
                    "--diag-suppress=177,550",
                    "--ftz=true",
                    "--prec-sqrt=false",
                    "--generate-line-info",
                    "-Xcompiler=-fPIC,-fvisibility=hidden,-fno-gnu-unique",
                    fmt::format("-arch=sm_{}", compute_capability)};
  const std::string entry =
      "void advest_add_cuda_kernels(const advest::ModelInfo* model) {{ "
      "advest::add_cuda_kernels<{}" +
      (recipe.fused ? fmt::format(", advest::Features({})", static_cast<int>(*recipe.fused)) : "") +
      ">(*model); }}";
  return compile(recipe, Compiler::for_cuda(), "source.cu", source_of(recipe, "compile.cuh", entry),
                 flags);
}

}  // namespace advest

#include "host/model/compiler.hpp"

#include <fmt/ranges.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/base/current_context.hpp"
#include "host/base/digest.hpp"
#include "host/base/file.hpp"
#include "host/base/process.hpp"
#include "host/model/cache.hpp"
#include "host/model/compiler_log.hpp"
#include "host/model/last_compiled.hpp"
#include "host/model/own_files.hpp"
#include "host/model/preprocessed.hpp"

namespace advest {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::string setting(const char* variable) {
  const char* const value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

struct Compiler {
  std::string program;
  std::string_view advice;

  static Compiler named(const char* variable, const char* usual, std::string_view advice) {
    const fs::path chosen = setting(variable);
    if (chosen.empty()) return {usual, advice};
    return {chosen.has_parent_path() ? fs::absolute(chosen) : chosen,
            advice};  // It runs elsewhere.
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

class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code error;
    const fs::path usual = fs::temp_directory_path(error);
    for (const fs::path& parent : {error ? "/tmp" : fs::absolute(usual), fs::path("/tmp")}) {
      path_ = parent / "advest-XXXXXX";
      if (mkdtemp(path_.data()) != nullptr) return;
    }
    throw std::system_error(errno, std::generic_category(),
                            "cannot make a folder to compile in (set TMPDIR to another)");
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] fs::path path() const { return path_; }

 private:
  std::string path_;
};

constexpr std::string_view advest_link = "advest-include";
constexpr std::string_view model_link = "advest-model";
constexpr std::string_view features_link = "advest-features";

// It brackets a header's part of the preprocessed source.
std::string divider(std::string_view link) {
  return fmt::format("static_assert(true, \"{}\");", link);
}

// A header's folder is on no search path, where its files could hide the system's or each other's.
// The header finds them all the same, since a quoted #include looks beside it first.
std::string inclusion(const LinkedHeader& header) {
  const std::string name = fs::path(header.link) / header.path.filename();
  for (const std::string_view marks : {"\"\"", "<>"}) {
    if (name.find_first_of(std::string{marks[1], '\n', '\r'}) != std::string::npos) continue;
    return fmt::format("{0}\n#include {1}{2}{3}\n{0}\n", divider(header.link), marks[0], name,
                       marks[1]);
  }
  throw BadInput("rename {:?}, which no #include can name", header.path.string());
}

// One recipe for one compiler, which both preprocesses and compiles it with the same flags. It
// reaches every folder by a link of ours, so that no path can become code or enter the cache's key.
class Compilation {
 public:
  Compilation(const Recipe& recipe, Compiler compiler, Words flags, std::string source_name,
              std::string_view entry_header)
      : recipe_(recipe),
        compiler_(std::move(compiler)),
        flags_(std::move(flags)),
        source_name_(std::move(source_name)),
        entry_inclusion_(fmt::format("#include <advest/{}>\n", entry_header)) {
    flags_.insert(flags_.end(),
                  {"-std=c++20", "-O3", "-DNDEBUG", fmt::format("-I{}", advest_link), "-I."});
    fs::create_directory_symlink(include_folder(), work_.path() / advest_link);
    source_ = "#include <advest/model.hpp>\nusing namespace advest;\n";
    if (recipe.model) {
      include(model_link, recipe.model->path);
    } else {
      source_ += "#include <advest/kernels/builtin_models.hpp>\n";
    }
    if (recipe.features) include(features_link, recipe.features->path);
  }

  // It stops before advest's kernels, which would take most of the time and have their own digest.
  void preprocess(Words options) {
    options.emplace_back("-E");
    preprocessed_ = run(source_, options);
  }

  // Fills in all but its path. `kind` is Model or FeatureSet.
  void describe(Header& header, std::string_view link, std::string_view kind) const {
    const std::string_view all = preprocessed_;
    const auto own_code = [&](std::size_t begin) {
      return OwnCode::of(all.substr(begin, all.rfind(divider(link)) - begin),
                         fmt::format("{}/", advest_link));
    };
    // The model's header may have included this one already, under #pragma once.
    header.type = own_code(all.find(divider(headers_.front().link))).asserted_type(kind);
    if (header.type.empty()) {
      throw BadInput(
          "{}: the header must end by naming its struct, as in static_assert({}<MyStruct>);",
          header.path.string(), kind);
    }
    header.files = {fs::absolute(header.path)};
    for (const std::string& name : own_code(all.find(divider(link))).files)
      header.files.push_back(fs::canonical(work_.path() / name));
    header.digest = digest_of_own_files(header.files);
  }

  // All that preprocessing read but advest's own headers, by paths that outlast our links.
  [[nodiscard]] std::vector<fs::path> files_read() const {
    std::vector<fs::path> files;
    for (const std::string& name : entered_files(preprocessed_)) {
      if (name.starts_with('/')) files.emplace_back(name);
      for (const LinkedHeader& header : headers_) {
        if (!name.starts_with(header.link + '/')) continue;
        files.emplace_back(fs::absolute(header.path).parent_path().native() +
                           name.substr(header.link.size()));
      }
    }
    return files;
  }

  // `entry` defines the function to export, with {} for the model's type. `toolchain` is whatever
  // else bears on the object, besides the compiler's version.
  [[nodiscard]] fs::path shared_object(std::string_view entry,
                                       std::string_view toolchain = "") const {
    const std::string ending = export_of(entry);
    std::string key = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", embedded_headers_digest(),
                                  compiler_.run({"--version"}).output, toolchain, flags_,
                                  unmarked(preprocessed_), ending);
    for (const auto& header : {recipe_.model, recipe_.features})
      key += header ? header->digest : "";

    const auto fill = [&](const fs::path& folder) {
      tell("Compiling {} with {}; later runs will reuse it.\n",
           headers_.empty() ? std::string(models()[recipe_.builtin].name)
                            : headers_.front().path.string(),
           compiler_.program);
      fs::create_directory_symlink(folder, work_.path() / "advest-out");
      run(source_ + ending, {"-shared", "-o", "advest-out/model.so"});
      for (const auto& header : {recipe_.model, recipe_.features}) {
        if (!header || digest_of_own_files(header->files) == header->digest) continue;
        throw BadInput("{} changed while it was being compiled; run the command again",
                       header->path.string());
      }
    };
    return cached_folder("model-" + digest(key), fill) / "model.so";
  }

 private:
  void include(std::string_view link, const fs::path& path) {
    if (std::error_code error; !fs::is_regular_file(path, error)) {
      throw BadInput("cannot read {}: {}", path.string(),
                     error ? error.message() : "it is not a file");
    }
    fs::create_directory_symlink(fs::absolute(path).parent_path(), work_.path() / link);
    headers_.push_back({std::string(link), path});
    source_ += inclusion(headers_.back());
  }

  [[nodiscard]] std::string export_of(std::string_view entry) const {
    const std::string base =
        recipe_.model ? recipe_.model->type
                      : fmt::format("std::tuple_element_t<{}, Models>::Type", recipe_.builtin);
    const std::string given =
        recipe_.features ? fmt::format("advest::WithFeatures<{}, {}>", base, recipe_.features->type)
                         : base;
    // The type is named before the rest of advest is included, which may use the same name.
    return fmt::format(
        "using AdvestModel = {};\n{}extern \"C\" __attribute__((visibility(\"default\"))) {}\n",
        given, entry_inclusion_, fmt::format(fmt::runtime(entry), "AdvestModel"));
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): only preprocessing prints anything.
  std::string run(std::string_view source, Words options) const {
    File file(work_.path() / source_name_);
    file.write(source);
    file.flush();
    options.insert(options.begin(), flags_.begin(), flags_.end());
    options.push_back(source_name_);
    Ran ran = compiler_.run(options, work_.path());
    if (!ran.succeeded) refuse_headers(ran.messages.empty() ? ran.output : ran.messages, headers_);
    return std::move(ran.output);
  }

  const Recipe& recipe_;
  Compiler compiler_;
  Words flags_;
  ScratchFolder work_;
  std::vector<LinkedHeader> headers_;
  std::string source_name_;
  std::string entry_inclusion_;
  std::string source_;  // Up to the export, which needs the names that preprocessing finds.
  std::string preprocessed_;
};

}  // namespace

fs::path compile_for_cpu(Recipe& recipe) {
  Words flags{"-w", "-fPIC", "-fvisibility=hidden", "-fno-gnu-unique", "-ffp-contract=fast",
              "-fno-math-errno", "-fmax-errors=3",
              // Only in a loop that is unrolled can the compiler drop derivatives that are zero.
              "--param=max-completely-peeled-insns=10000", "--param=max-peel-branches=10000", "-s"};
  if (recipe.instruction_set >= cpu::InstructionSet::avx2)
    flags.insert(flags.end(), {"-mavx2", "-mfma"});
  if (recipe.instruction_set == cpu::InstructionSet::avx512) {
    flags.insert(flags.end(), {"-mavx512f", "-mavx512cd", "-mavx512dq", "-mavx512bw"});
  }
  // With no source, the compiler still shows its version, its folders and what a wrapper adds.
  Words probe = flags;
  probe.insert(probe.end(), {"-E", "-v", "-dD", "-x", "c++", "/dev/null"});
  const Compiler compiler = Compiler::for_cpu();
  const LastCompiled last(recipe, last_answer(compiler.program, probe, [&] {
                            const Ran probed = compiler.run(probe, "/");
                            return probed.output + probed.messages;
                          }));
  if (const auto object = last.recall(recipe)) return *object;

  Compilation compilation(recipe, compiler, flags, "advest-source.cpp", "compile.hpp");
  // The macros that the compiler defines show any flags that a wrapper script adds.
  compilation.preprocess({"-dD"});
  if (recipe.model) compilation.describe(*recipe.model, model_link, "Model");
  if (recipe.features) compilation.describe(*recipe.features, features_link, "FeatureSet");
  const std::vector<fs::path> files = compilation.files_read();
  const std::string stamps = stamps_of(files);
  fs::path object = compilation.shared_object(
      "const advest::ModelInfo* advest_model() {{ return &advest::compile_model<{}>(); }}");
  last.remember(recipe, files, stamps, object);
  return object;
}

fs::path compile_for_cuda(const Recipe& recipe, int compute_capability, CudaKernels kernels) {
  // A host call in device code is only a warning, and an empty kernel. An unused name is harmless.
  Words flags{"--expt-relaxed-constexpr",
              "--Werror=all-warnings",
              "--diag-suppress=177,550",
              "--ftz=true",
              "--prec-sqrt=false",
              "--generate-line-info",
              "-Xcompiler=-fPIC,-fvisibility=hidden,-fno-gnu-unique",
              fmt::format("-arch=sm_{}", compute_capability)};
  const Compiler host = Compiler::for_cpu();
  if (!setting("ADVEST_CXX").empty()) flags.insert(flags.end(), {"-ccbin", host.program});
  Compilation compilation(recipe, Compiler::for_cuda(), flags, "advest-source.cu", "compile.cuh");
  compilation.preprocess({});
  const std::string fused =
      recipe.fused ? fmt::format(", advest::Features({})", static_cast<int>(*recipe.fused)) : "";
  const std::string entry =
      "void advest_add_cuda_kernels(const advest::ModelInfo* model) {{ advest::" +
      (kernels == CudaKernels::adapted ? "add_adapted_kernels<{}"
                                       : "add_fused_kernels<{}" + fused) +
      ">(*model); }}";
  return compilation.shared_object(
      entry, fmt::format("{}", Words{host.run({"--version"}).output, setting("NVCC_CCBIN"),
                                     setting("NVCC_PREPEND_FLAGS"), setting("NVCC_APPEND_FLAGS")}));
}

}  // namespace advest

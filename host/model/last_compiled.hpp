// Remembers what a recipe's headers last compiled to. Preprocessing them again would take longer
// than a small fit, so it is left out while every file that it read is as it was.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "host/model/compiler.hpp"

namespace advest {

class LastCompiled {
 public:
  // `toolchain` is all that bears on the object besides the files.
  LastCompiled(const Recipe& recipe, std::string_view toolchain);

  // The shared object, if nothing has changed. It then fills in the headers.
  [[nodiscard]] std::optional<std::filesystem::path> recall(Recipe& recipe) const;

  // `stamps` are those of the `files`, from before they were compiled.
  void remember(const Recipe& recipe, std::span<const std::filesystem::path> files,
                std::string_view stamps, const std::filesystem::path& object) const;

 private:
  std::filesystem::path record_;
};

// It changes whenever one of the files is written, replaced or removed.
std::string stamps_of(std::span<const std::filesystem::path> files);

// A digest of what `ask` returns when it runs the program. Even that takes as long as a small fit,
// so the last answer stands while the program's file and the whole environment are as they were.
std::string last_answer(const std::string& program, std::span<const std::string> arguments,
                        const std::function<std::string()>& ask);

}  // namespace advest

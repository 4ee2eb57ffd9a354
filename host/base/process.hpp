// Runs another program, with no shell between.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace advest {

struct Ran {
  bool succeeded;
  std::string output;
  std::string messages;
};

// Empty if there is no such program on the path. It starts in `folder`, if that is given.
std::optional<Ran> run_program(std::vector<std::string> command, std::string_view input = "",
                               const std::filesystem::path& folder = {});

// Those in a list such as PATH. The current folder must not supply code to load or to run.
std::vector<std::filesystem::path> absolute_paths(const char* list, char separator);

// Empty if there is none. An absolute `name` is taken as it is.
std::filesystem::path program_on_path(const std::filesystem::path& name);

}  // namespace advest

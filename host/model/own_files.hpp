// What a user wrote: a header and the files of theirs that it includes.
#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace advest {

// Of these files, and of all that they include in quotes from beside them, under any condition.
// It leaves out comments and spacing, and depends on no compiler and on no file's place.
std::string digest_of_own_files(std::span<const std::filesystem::path> files);

}  // namespace advest

// Folders that are made once, and shared by every run and job. None holds a path, so the cache and
// the program can be moved.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace advest {

std::filesystem::path cache_root();

// The folder of this name. If there is none, `fill` is given an empty one to make it in.
std::filesystem::path cached_folder(const std::string& name,
                                    const std::function<void(const std::filesystem::path&)>& fill);

// A header that compiling a model needs. embed.py builds them all into the program, and they are
// unpacked into the cache.
struct EmbeddedHeader {
  const char* path;
  const char* text;
};

std::span<const EmbeddedHeader> embedded_headers();
std::string_view embedded_headers_digest();

}  // namespace advest

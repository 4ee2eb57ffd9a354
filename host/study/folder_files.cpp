#include "host/study/folder_files.hpp"

#include <zlib.h>

#include <algorithm>

#include "host/base/file.hpp"
#include "host/study/format_1.hpp"

namespace advest {

namespace fs = std::filesystem;

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

std::string fingerprint(const fs::path& path) {
  uLong checksum = 0;
  File(path, File::Mode::read).read_pieces([&](std::string_view piece) {
    checksum = crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  });
  return fmt::format("{} {:08x}", fs::file_size(path), checksum);
}

bool is_as_written(const fs::path& path, const Fingerprints& files) {
  const auto recorded = files.find(path.filename());
  if (recorded == files.end() || !fs::is_regular_file(path)) return false;
  if (!recorded->second.empty()) return recorded->second == fingerprint(path);
  return path.filename() != study_file || format_1::is_filled_in_study(path);
}

bool is_start_of(const fs::path& part, const fs::path& whole) {
  if (!fs::is_regular_file(part)) return false;
  const File longer(whole, File::Mode::read);
  bool same = true;
  std::uint64_t offset = 0;
  std::string expected;
  File(part, File::Mode::read).read_pieces([&](std::string_view piece) {
    expected.resize(piece.size());
    same = same && longer.read(offset, std::as_writable_bytes(std::span(expected))) &&
           piece == expected;
    offset += piece.size();
  });
  return same;
}

std::uint64_t line_count(const fs::path& path) {
  if (!fs::is_regular_file(path)) return 0;
  std::uint64_t count = 0;
  File(path, File::Mode::read).read_pieces([&](std::string_view piece) {
    count += std::ranges::count(piece, '\n');
  });
  return count;
}

void set_aside(const fs::path& path) {
  fs::path kept = path;
  for (int i = 1; is_taken(kept); ++i) {
    kept.replace_filename(fmt::format("{}.edited{}{}", path.stem().string(),
                                      i > 1 ? fmt::format("-{}", i) : "",
                                      path.extension().string()));
  }
  fs::rename(path, kept);
  tell("{} was not as advest wrote it, so it is kept as {}.\n", path.string(),
       kept.filename().string());
}

bool has_mark(const fs::path& path, std::string_view mark) {
  return fs::is_regular_file(path) && file_start(path, mark_reach).find(mark) != std::string::npos;
}

void require_replaceable(const fs::path& path, std::string_view mark) {
  if (!is_taken(path) || has_mark(path, mark)) return;
  if (!fs::is_regular_file(path) || !fs::is_empty(path)) refuse_to_replace(path);
}

void refuse_to_replace(const fs::path& path) {
  throw BadInput(
      "{} is in the way, and advest replaces only files that it wrote; move or rename it",
      path.string());
}

}  // namespace advest

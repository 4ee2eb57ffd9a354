// A file whose every failure, a full disk included, is an exception that names it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace advest {

class File {
 public:
  enum class Mode : std::uint8_t { create, append, read };

  explicit File(std::filesystem::path path, Mode mode = Mode::create);

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  // False if the file ends first.
  [[nodiscard]] bool read(std::uint64_t offset, std::span<std::byte> bytes) const;
  // Hands over the whole file, a piece at a time.
  void read_pieces(const std::function<void(std::string_view)>& use) const;
  void truncate(std::uint64_t size);
  // False if another process has it. NFS shares the lock between nodes only if the file is open for
  // writing.
  [[nodiscard]] bool lock();

  // After this, what was written survives if the process is killed.
  void flush();
  // After this, it also survives if the machine loses power.
  void sync();
  void close();

 private:
  void require(bool succeeded) const;

  std::filesystem::path path_;
  Mode mode_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

// Its first `size` bytes, or all of a shorter file.
std::string file_start(const std::filesystem::path& path, std::size_t size);

// Both write through a temporary name, so the old file stays until the new one is complete.
void replace_file(const std::filesystem::path& path, const std::function<void(File&)>& fill);
void replace_file(const std::filesystem::path& path, std::string_view text);

}  // namespace advest

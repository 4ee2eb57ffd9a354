#include "host/base/file.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

namespace advest {

File::File(std::filesystem::path path, Mode mode)
    : path_(std::move(path)),
      mode_(mode),
      stream_(std::fopen(path_.c_str(),
                         std::array{"wbe", "abe", "rbe"}.at(static_cast<std::size_t>(mode))),
              std::fclose) {
  require(stream_ != nullptr);
}

void File::write(std::span<const std::byte> bytes) {
  require(std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size());
}

bool File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  const ssize_t size =
      pread(fileno(stream_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  require(size >= 0);
  return std::cmp_equal(size, bytes.size());
}

void File::read_pieces(const std::function<void(std::string_view)>& use) const {
  std::string piece(1 << 16, '\0');
  for (off_t offset = 0;;) {
    const ssize_t size = pread(fileno(stream_.get()), piece.data(), piece.size(), offset);
    require(size >= 0);
    if (size == 0) return;
    use({piece.data(), static_cast<std::size_t>(size)});
    offset += size;
  }
}

void File::truncate(std::uint64_t size) {
  require(ftruncate(fileno(stream_.get()), static_cast<off_t>(size)) == 0);
}

// Some network file systems have no locks; only one that another process holds is a refusal.
bool File::lock() {
  return flock(fileno(stream_.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void File::flush() { require(std::fflush(stream_.get()) == 0); }

void File::sync() {
  flush();
  require(fsync(fileno(stream_.get())) == 0);
}

void File::close() {
  sync();
  require(std::fclose(stream_.release()) == 0);
}

void File::require(bool succeeded) const {
  if (succeeded) return;
  const int error = errno;
  throw std::system_error(
      error, std::generic_category(),
      fmt::format("cannot {} {}", mode_ == Mode::read ? "read" : "write", path_.string()));
}

std::string file_start(const std::filesystem::path& path, std::size_t size) {
  const File file(path, File::Mode::read);
  std::string start(std::min<std::uintmax_t>(size, std::filesystem::file_size(path)), '\0');
  return file.read(0, std::as_writable_bytes(std::span(start))) ? start : "";
}

void replace_file(const std::filesystem::path& path, const std::function<void(File&)>& fill) {
  const std::filesystem::path partial =
      path.parent_path() / fmt::format(".advest-{}.{}.partial", path.filename().string(), getpid());
  try {
    File file(partial);
    fill(file);
    file.close();
    std::filesystem::rename(partial, path);
  } catch (...) {
    std::error_code ignored;
    std::filesystem::remove(partial, ignored);
    throw;
  }
}

void replace_file(const std::filesystem::path& path, std::string_view text) {
  replace_file(path, [&](File& file) { file.write(text); });
}

}  // namespace advest

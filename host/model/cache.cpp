#include "host/model/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "host/base/current_context.hpp"

namespace advest {
namespace {

// A folder in the making, under a temporary name. The lock only saves duplicate work. On a file
// system without locks, the first draft to be renamed wins.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& target) : work_(target.string() + ".XXXXXX") {
    std::error_code ignored;  // mkdtemp will say what is wrong.
    std::filesystem::create_directories(target.parent_path(), ignored);
    lock_ = open((target.string() + ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    while (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !stop_requested())
      usleep(20'000);
    if (mkdtemp(work_.data()) != nullptr) return;
    const int error = errno;
    close(lock_);
    throw std::system_error(error, std::generic_category(),
                            "cannot keep compiled models in " + target.parent_path().string() +
                                " (set ADVEST_CACHE to another folder)");
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    std::filesystem::remove_all(work_, ignored);
    close(lock_);
  }

  [[nodiscard]] std::filesystem::path folder() const {
    return std::filesystem::path(work_) / "made";
  }

 private:
  std::string work_;
  int lock_;
};

}  // namespace

std::filesystem::path cache_root() {
  for (const auto& [variable, below] :
       {std::pair{"ADVEST_CACHE", "."}, {"XDG_CACHE_HOME", "advest"}, {"HOME", ".cache/advest"}}) {
    const char* const value = std::getenv(variable);
    if (value != nullptr && *value != '\0')
      return (std::filesystem::absolute(value) / below).lexically_normal();
  }
  throw std::runtime_error(
      "there is nowhere to keep compiled models; set ADVEST_CACHE to a folder");
}

std::filesystem::path cached_folder(const std::string& name,
                                    const std::function<void(const std::filesystem::path&)>& fill) {
  std::filesystem::path target = cache_root() / name;
  std::error_code error;
  if (std::filesystem::exists(target, error)) return target;
  const Draft draft(target);
  check_interrupt();
  if (std::filesystem::exists(target)) return target;
  std::filesystem::create_directory(draft.folder());
  fill(draft.folder());
  std::filesystem::rename(draft.folder(), target, error);
  if (error && !std::filesystem::exists(target)) {
    throw std::system_error(error, "cannot make " + target.string());
  }
  return target;
}

}  // namespace advest

#include "host/base/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "host/base/current_context.hpp"

namespace advest {
namespace {

// Holds a program's input or output. A pipe could fill up while we wait for the program to end.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = "")
      : stream_(fdopen(memfd_create("advest", MFD_CLOEXEC), "w+"), std::fclose) {
    if (stream_ == nullptr ||
        std::fwrite(text.data(), 1, text.size(), stream_.get()) != text.size() ||
        std::fseek(stream_.get(), 0, SEEK_SET) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
    }
  }

  [[nodiscard]] int descriptor() const { return fileno(stream_.get()); }

  [[nodiscard]] std::string text() const {
    std::string result;
    std::array<char, 1 << 14> block{};
    for (ssize_t size = 0; (size = pread(descriptor(), block.data(), block.size(),
                                         static_cast<off_t>(result.size()))) > 0;) {
      result.append(block.data(), static_cast<std::size_t>(size));
    }
    return result;
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

// The exit status, or -1 if a signal ended it.
int wait_for(pid_t child) {
  int status = -1;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (stop_requested()) kill(child, SIGTERM);
    usleep(1000);
  }
  check_interrupt();
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace

std::optional<Ran> run_program(std::vector<std::string> command, std::string_view input,
                               const std::filesystem::path& folder) {
  const MemoryFile given(input);
  const MemoryFile output;
  const MemoryFile messages;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, given.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages.descriptor(), STDERR_FILENO);
  const std::string program = command[0];
  // Before glibc 2.29, posix_spawn cannot start a program in another folder.
  if (!folder.empty()) {
    command.insert(command.begin(), {"/bin/sh", "-c", R"(cd -P "$1" && shift && exec "$@")", "sh",
                                     std::filesystem::absolute(folder)});
  }
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  pid_t child = 0;
  int error = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  const int status = error == 0 ? wait_for(child) : -1;
  // These are the shell's statuses for a program that it cannot find, or may not run.
  if (!folder.empty() && status == 127) error = ENOENT;
  if (!folder.empty() && status == 126) error = EACCES;
  if (error == ENOENT) return std::nullopt;
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + program);
  return Ran{status == 0, output.text(), messages.text()};
}

std::vector<std::filesystem::path> absolute_paths(const char* list, char separator) {
  std::vector<std::filesystem::path> paths;
  for (std::string_view rest = list == nullptr ? "" : list; !rest.empty();) {
    const std::string_view each = rest.substr(0, rest.find(separator));
    if (each.starts_with('/')) paths.emplace_back(each);
    rest.remove_prefix(std::min(each.size() + 1, rest.size()));
  }
  return paths;
}

std::filesystem::path program_on_path(const std::filesystem::path& name) {
  if (name.has_parent_path()) return name.is_absolute() ? name : std::filesystem::path();
  for (const std::filesystem::path& folder : absolute_paths(std::getenv("PATH"), ':')) {
    if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  return {};
}

}  // namespace advest

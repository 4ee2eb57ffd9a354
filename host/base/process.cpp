#include "host/base/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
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

bool wait_for_success(pid_t child) {
  int status = -1;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (stop_requested()) kill(child, SIGTERM);
    usleep(1000);
  }
  check_interrupt();
  return status == 0;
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
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT) return std::nullopt;
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  const bool succeeded = wait_for_success(child);
  return Ran{succeeded, output.text(), messages.text()};
}

}  // namespace advest

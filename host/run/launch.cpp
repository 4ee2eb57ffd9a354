#include "host/run/launch.hpp"

#include <array>
#include <charconv>
#include <cstdlib>
#include <cstring>

namespace advest {
namespace {

struct Launcher {
  std::string_view name;
  const char* rank;
  const char* size;
  bool suits_open_mpi = false;
};

// Slurm comes last, since the others' processes inherit its variables when they run in a job.
constexpr std::array launchers{
    Launcher{"mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", true},
    Launcher{"a PMIx launcher", "PMIX_RANK", "SLURM_STEP_NUM_TASKS", true},
    Launcher{"a PMI launcher, such as MPICH's,", "PMI_RANK", "PMI_SIZE"},
    Launcher{"MPICH's launcher", "PMI_ID", "PMI_SIZE"},
    Launcher{"MVAPICH's launcher", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    Launcher{"Cray's launcher", "PALS_RANKID", "PMI_SIZE"},
    Launcher{"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

std::optional<std::size_t> number_in(const char* variable) {
  const char* const text = std::getenv(variable);
  std::size_t number = 0;
  if (text == nullptr || std::from_chars(text, text + std::strlen(text), number).ptr == text)
    return std::nullopt;
  return number;
}

}  // namespace

std::optional<Launch> find_launch() {
  for (const Launcher& launcher : launchers) {
    const std::optional<std::size_t> rank = number_in(launcher.rank);
    if (!rank) continue;
    const std::optional<std::size_t> size = number_in(launcher.size);
    // Of the tasks of `srun --pty`, only the first reads the user's commands.
    const bool typed = std::getenv("SLURM_PTY_PORT") != nullptr && &launcher != launchers.data() &&
                       size == number_in("SLURM_STEP_NUM_TASKS");
    if (*rank == 0 && (size == 1 || typed)) return std::nullopt;
    return Launch{launcher.name, launcher.rank, *rank, size > 1 ? size : std::nullopt,
                  launcher.suits_open_mpi};
  }
  return std::nullopt;
}

}  // namespace advest

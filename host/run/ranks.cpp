#include "host/run/ranks.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string_view>

#include "host/base/bad_input.hpp"

#ifndef ADVEST_WITHOUT_MPI
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#endif

namespace advest {
namespace {

#ifndef ADVEST_WITHOUT_MPI
// Open MPI is loaded only under its launcher, so the same program runs where it is not installed.
// Its default is to abort on any error, so no call's result needs checking.
template <class Pointer>
Pointer from_mpi(const char* name) {
  static void* const library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  void* const symbol = library == nullptr ? nullptr : dlsym(library, name);
  if (symbol == nullptr)
    throw BadInput("MPI started this program, but Open MPI's libmpi.so.40 cannot be loaded");
  return reinterpret_cast<Pointer>(symbol);
}

#define ADVEST_MPI(function) from_mpi<decltype(&(function))>(#function)

MPI_Comm world() { return from_mpi<MPI_Comm>("ompi_mpi_comm_world"); }
#endif

// What each rank tells the others about itself.
struct RankInfo {
  std::array<char, 256> host;
  cpu_set_t processors;
  cpu::InstructionSet widest;
};

}  // namespace

Ranks::Ranks(bool joins) {
  const char* const size = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (!joins ||
      (size == nullptr ? std::getenv("PMIX_RANK") == nullptr : std::string_view(size) == "1"))
    return;
#ifdef ADVEST_WITHOUT_MPI
  if (size != nullptr)
    throw BadInput(
        "this advest was built without MPI; use --shard, or build it where libopenmpi-dev is "
        "installed");
#else
  int rank = 0;
  int count = 0;
  ADVEST_MPI(MPI_Init)(nullptr, nullptr);
  ADVEST_MPI(MPI_Comm_rank)(world(), &rank);
  ADVEST_MPI(MPI_Comm_size)(world(), &count);
  rank_ = static_cast<std::size_t>(rank);
  size_ = static_cast<std::size_t>(count);
  joined_ = true;
#endif
}

void Ranks::gather_bytes([[maybe_unused]] const void* own, [[maybe_unused]] std::size_t size,
                         [[maybe_unused]] void* all) const {
  if (!joined_) return;
#ifndef ADVEST_WITHOUT_MPI
  auto* const byte = from_mpi<MPI_Datatype>("ompi_mpi_byte");
  MPI_Request request{};
  ADVEST_MPI(MPI_Iallgather)(own, static_cast<int>(size), byte, all, static_cast<int>(size), byte,
                             world(), &request);
  // MPI's own wait spins, which would slow a rank that shares the core.
  for (int done = 0; ADVEST_MPI(MPI_Test)(&request, &done, MPI_STATUS_IGNORE), done == 0;)
    usleep(200);
#endif
}

void Ranks::leave() const {
  if (!joined_) return;
#ifndef ADVEST_WITHOUT_MPI
  ADVEST_MPI(MPI_Finalize)();
#endif
}

Resources Ranks::share(Resources resources, bool divides_threads) const {
  RankInfo own{{}, {}, resources.widest()};
  gethostname(own.host.data(), own.host.size() - 1);
  sched_getaffinity(0, sizeof own.processors, &own.processors);
  const std::vector<RankInfo> infos = gather(own);
  std::size_t sharing = 0;
  for (std::size_t other = 0; other < size_; ++other) {
    own.widest = std::min(own.widest, infos[other].widest);
    if (infos[other].host != own.host) continue;
    if (other < rank_) ++resources.gpu;
    if (CPU_EQUAL(&infos[other].processors, &own.processors)) ++sharing;
  }
  resources.instruction_set = own.widest;
  if (divides_threads)
    resources.threads =
        std::max<std::size_t>(resources.threads / std::max<std::size_t>(sharing, 1), 1);
  return resources;
}

}  // namespace advest

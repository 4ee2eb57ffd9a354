#include "host/run/ranks.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <string>

#include "host/base/bad_input.hpp"
#include "host/run/launch.hpp"

#ifndef ADVEST_WITHOUT_MPI
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#endif

namespace advest {
namespace {

#ifndef ADVEST_WITHOUT_MPI
// Open MPI is loaded only under its launcher, so the same program runs where it is not installed.
// Its default is to abort on any error, so no call's result needs checking.
void* mpi_library() {
  static void* const library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  return library;
}

template <class Pointer>
Pointer from_mpi(const char* name) {
  void* const symbol = mpi_library() == nullptr ? nullptr : dlsym(mpi_library(), name);
  if (symbol == nullptr) throw BadInput("libmpi.so.40 is not Open MPI's, since it lacks {}", name);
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

// Why the launcher's processes cannot work together. Empty if they can.
std::string obstacle_to_joining(const Launch& launch) {
  if (!launch.suits_open_mpi) return "advest works only with Open MPI's mpirun, or through PMIx";
#ifdef ADVEST_WITHOUT_MPI
  return "this advest was built without MPI (libopenmpi-dev)";
#else
  return mpi_library() == nullptr ? "Open MPI's libmpi.so.40 cannot be loaded" : "";
#endif
}

[[noreturn]] void refuse_copies(const Launch& launch, std::string_view obstacle) {
  throw BadInput(
      "{} started several processes, and each would run the whole study: {}. Give each its own "
      "part, as in sh -c 'advest run STUDY --shard ${}/{}', and merge them. If they run different "
      "studies, unset {}",
      launch.launcher, obstacle, launch.rank_variable,
      launch.size ? std::to_string(*launch.size) : "N", launch.rank_variable);
}

}  // namespace

bool Ranks::can_join() {
  const std::optional<Launch> launch = find_launch();
  return launch && obstacle_to_joining(*launch).empty();
}

Ranks::Ranks(bool joins) {
  const std::optional<Launch> launch = joins ? find_launch() : std::nullopt;
  if (!launch) return;
  if (const std::string obstacle = obstacle_to_joining(*launch); !obstacle.empty()) {
    if (launch->size || launch->rank > 0) refuse_copies(*launch, obstacle);
    return;  // For all that we know it is alone. Any others refuse.
  }
#ifndef ADVEST_WITHOUT_MPI
  int rank = 0;
  int count = 0;
  ADVEST_MPI(MPI_Init)(nullptr, nullptr);
  ADVEST_MPI(MPI_Comm_rank)(world(), &rank);
  ADVEST_MPI(MPI_Comm_size)(world(), &count);
  rank_ = static_cast<std::size_t>(rank);
  size_ = static_cast<std::size_t>(count);
  joined_ = true;
  if (size_ == 1 && (launch->size || launch->rank > 0))
    refuse_copies(*launch, "Open MPI does not see the others");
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

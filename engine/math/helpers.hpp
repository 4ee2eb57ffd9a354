// Threads that wait on the one which runs a solver, and take over its longest loops. On a GPU they
// are the other lanes of its warp.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>

#include "portability.hpp"

namespace advest {

// A loop's body is a Task, which names its kind as `loop`. A GPU's thread cannot read another's
// stack, so a task holds no pointer to a local variable.
enum class Loop : std::uint8_t { none, elimination, substitution, momentum, routine };

class Helpers {
 public:
  // A barrier for the leader and all its helpers.
  using Meet = void (*)();

  // These three are the leader's. It may share loops from `summon` until `dismiss`.
  ADVEST_HD void summon(std::uint32_t count, Meet barrier) {
    count_ = count;
    barrier_ = barrier;
  }
  template <class Task>
  ADVEST_HD void share(std::size_t size, const Task& task) {
    static_assert(sizeof(Task) <= sizeof(task_));
    new (task_.data()) Task(task);
    size_ = size;
    loop_ = Task::loop;
    meet(barrier_);
    meet(barrier_);  // The helpers have finished.
  }
  ADVEST_HD void dismiss() {
    count_ = 0;
    loop_ = Loop::none;
    meet(barrier_);
  }

  // Handing a shorter loop over would take longer than running it.
  [[nodiscard]] ADVEST_HD bool are_worth(std::size_t size) const { return count_ > 0 && size >= 4; }

  // By each helper, until it is dismissed. They must all meet again before the next `summon`.
  template <class... Tasks>
  ADVEST_OUTLINE void serve(std::uint32_t rank, Meet barrier) const {
    for (meet(barrier); loop_ != Loop::none; meet(barrier)) {
      (run_if_shared<Tasks>(rank), ...);
      meet(barrier);
    }
  }

 private:
  // From compute capability 7.0, a warp's lanes may reach its barrier by different paths. They call
  // it directly, as any call through a pointer makes a kernel spill registers.
  ADVEST_OUTLINE static void meet([[maybe_unused]] Meet barrier) {
#ifdef __CUDA_ARCH__
    __syncwarp();
#else
    barrier();
#endif
  }

  ADVEST_HOST_OR_DEVICE
  template <class Task>
  ADVEST_INLINE void run_if_shared(std::uint32_t rank) const {
    if (loop_ != Task::loop) return;
    const Task task = *reinterpret_cast<const Task*>(task_.data());
    ADVEST_ROLLED
    for (std::size_t i = rank; i < size_; i += count_) task(i);
  }

  alignas(double) std::array<std::byte, 48> task_{};
  Meet barrier_ = nullptr;
  std::size_t size_ = 0;
  std::uint32_t count_ = 0;
  Loop loop_ = Loop::none;
};

// Calls `task(i)` for each i below `size`, in any order. `helpers` may be null.
template <class Task>
ADVEST_INLINE void share_loop(Helpers* helpers, std::size_t size, const Task& task) {
  if (helpers != nullptr && helpers->are_worth(size)) return helpers->share(size, task);
  ADVEST_ROLLED
  for (std::size_t i = 0; i < size; ++i) task(i);
}

}  // namespace advest

// The threads of one large fit. A sweep is cut into slices by its size alone, and their sums are
// gathered in order, so the number of threads changes no bit.
#pragma once

#include <cstdint>
#include <new>

#include "sweeper.hpp"

namespace advest::adapted {

template <class T>
class PerThread {
 public:
  // `make(thread)` returns one. With a counting arena, all but the first are only counted.
  template <class Make>
  ADVEST_HD PerThread(const Plan& plan, Arena& arena, Make make)
      : first_(make(0U)), others_(arena.take<T>(plan.threads - 1).data()) {
    for (std::uint32_t thread = 1; thread < plan.threads && !on_device; ++thread) {
      if (others_ == nullptr) {
        make(thread);
      } else {
        new (others_ + thread - 1) T(make(thread));
      }
    }
  }

  ADVEST_HD T& operator[](std::uint32_t thread) {
    return thread == 0 || others_ == nullptr ? first_ : others_[thread - 1];
  }
  [[nodiscard]] ADVEST_HD const T& first() const { return first_; }

 private:
  T first_;
  T* others_;
};

class Crew {
 public:
  SweepState state;
  PerThread<Sweeper> sweepers;

  ADVEST_HD Crew(const Plan& plan, const Machine& machine, Arena& arena)
      : state(plan, machine, arena), sweepers(plan, arena, [&](std::uint32_t thread) {
          return Sweeper(state, thread == 0, arena);
        }) {}

  ADVEST_HD void seed(const Stream& stream) {
    for (std::uint32_t thread = 0; thread < state.plan.threads; ++thread)
      sweepers[thread].latents.seed(stream);
  }

  // The slices of a sweep over the real rows, and of one over a stage's draws.
  [[nodiscard]] ADVEST_HD std::uint32_t slices() const { return state.plan.slices(state.real.n); }
  [[nodiscard]] ADVEST_HD std::uint32_t slices(Purpose purpose) const {
    return state.plan.q() > 0 ? slices() : state.plan.slices(sweepers.first().copies(purpose) / 2);
  }

  // Calls `work(thread)` with each slice in that thread's sweeper, and then `gather(thread)`.
  template <class Work, class Gather>
  ADVEST_HD void share(std::uint32_t slice_count, Work work, Gather gather) {
    for (std::uint32_t first = 0; first < slice_count; first += state.plan.threads) {
      const std::uint32_t count = clamped(slice_count - first, 1, state.plan.threads);
      for (std::uint32_t thread = 0; thread < count; ++thread)
        sweepers[thread].slice = {first + thread, slice_count};
      if (count == 1) {
        work(0U);
      } else if constexpr (!on_device) {
        state.machine.share(state.machine.context, count, run<Work>, &work);
      }
      for (std::uint32_t thread = 0; thread < count; ++thread) gather(thread);
    }
    sweepers[0].slice = {};
  }

  // Calls `use(thread, group)` in every group.
  template <class Use>
  ADVEST_HD void for_each_group(Use use) {
    share(
        state.plan.q() > 0 ? slices() : 1,
        [&](std::uint32_t thread) {
          sweepers[thread].for_each_group([&](std::uint32_t group) { use(thread, group); });
        },
        [](std::uint32_t) {});
  }

 private:
  template <class Work>
  ADVEST_HD static void run(const void* work, std::uint32_t thread) {
    (*static_cast<const Work*>(work))(thread);
  }
};

}  // namespace advest::adapted

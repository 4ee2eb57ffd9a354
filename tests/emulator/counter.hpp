// With EMULATED_COUNTS=1 on x86-64, counts the instructions of the host's that each warp would
// issue, and prints their total as the program ends. The benchmark takes them for a card's.
//
// Between barriers, a warp takes as long as its busiest lane. That is its first, or its second
// while the first waits for helpers. So those two run a step at a time, with a signal after each.
#pragma once

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "tests/emulator/emulator.hpp"

namespace emulator {

class Counter {
 public:
  Counter() noexcept {
    if (counts_) static_cast<void>(std::signal(SIGTRAP, [](int) { ++steps; }));
  }
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  ~Counter() {
    end_round();
    if (counts_) static_cast<void>(std::fprintf(stderr, "%ld warp instructions\n", total_));
  }

  // As a lane goes on from a barrier, and as it comes to the next.
  void resume(unsigned lane) {
    if (!counts_ || lane > 1) return;
    if (lane <= last_lane_) end_round();
    last_lane_ = lane;
    steps = 0;
    trap_each_step(true);
  }
  void pause(unsigned lane) {
    if (!counts_ || lane > 1) return;
    trap_each_step(false);
    busiest_ = std::max(busiest_, steps.load());
  }

 private:
  void end_round() {
    total_ += busiest_;
    busiest_ = 0;
  }

  static void trap_each_step([[maybe_unused]] bool wanted) {
#ifdef __x86_64__
    constexpr unsigned long long trap_flag = 0x100;
    const unsigned long long others = __builtin_ia32_readeflags_u64() & ~trap_flag;
    __builtin_ia32_writeeflags_u64(wanted ? others | trap_flag : others);
#endif
  }

  static inline std::atomic<long> steps = 0;
  bool counts_ = setting("EMULATED_COUNTS", 0) != 0;
  unsigned last_lane_ = 0;
  long busiest_ = 0;
  long total_ = 0;
};

}  // namespace emulator

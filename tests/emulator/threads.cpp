// Runs each CUDA thread as a fiber, until it waits at a barrier or a shuffle.
//
// This file is never instrumented. It tells ThreadSanitizer of barriers and of nothing else, so an
// access that CUDA leaves unordered is reported as a race, even between the lanes of one warp.
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <memory>
#include <vector>

#include "tests/emulator/counter.hpp"
#include "tests/emulator/emulator.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
dim3 threadIdx;
dim3 blockIdx;
dim3 blockDim;
dim3 gridDim;

extern "C" {  // Null unless the program has that sanitiser.
[[gnu::weak]] void __tsan_acquire(void* token);
[[gnu::weak]] void __tsan_release(void* token);
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __asan_init();
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace emulator {
namespace {

constexpr unsigned warp_size = 32;
constexpr std::size_t stack_size = std::size_t{512} << 10;
// A kernel's arguments lie at the top of a fiber's stack, and on a card every thread can read them.
constexpr std::size_t argument_room = 4096 + 1024;

bool sanitised() { return __tsan_acquire != nullptr; }

struct Barrier {
  unsigned arrived = 0;
  unsigned generation = 0;
  std::array<long, 2> tokens{};  // Two, as a fast thread can reach the next generation.
};

struct Warp {
  Barrier barrier;  // Of its shuffles, which order no memory.
  Barrier ordering;
  Barrier among_helpers;  // All its lanes but the first.
  std::array<std::array<std::uint64_t, warp_size>, 2> values{};
};

struct Block {
  unsigned index = 0;
  Barrier barrier;
  std::vector<Warp> warps;
  std::vector<std::byte> shared;  // Of the exact size, so AddressSanitizer sees an overrun.
};

struct Fiber {
  ucontext_t context{};
  void* sanitiser_state = nullptr;
  std::unique_ptr<std::byte[]> stack;
  Block* block = nullptr;
  unsigned thread = 0;
  const Barrier* awaited = nullptr;
  unsigned awaited_generation = 0;
  bool done = true;
};

struct Launch {
  const std::function<void()>& kernel;
  bool cooperative;
  bool broke_rule = false;
  Barrier grid_barrier{};
  long begun = 0;  // Tokens.
  long ended = 0;
};

Counter counter;
Fiber host;
Fiber* running = nullptr;
Launch* current = nullptr;

void switch_to(Fiber& from, Fiber& to) {
  constexpr unsigned without_synchronising = 1;
  if (sanitised()) __tsan_switch_to_fiber(to.sanitiser_state, without_synchronising);
  swapcontext(&from.context, &to.context);
}

[[noreturn]] void fiber_main() {
  for (;;) {
    if (sanitised()) __tsan_acquire(&current->begun);
    counter.resume(running->thread % warp_size);
    current->kernel();
    counter.pause(running->thread % warp_size);
    if (sanitised()) __tsan_release(&current->ended);
    running->done = true;
    switch_to(*running, host);
  }
}

// Fibers are costly to make under a sanitiser, so launches reuse them.
Fiber& fiber(std::size_t index) {
  static std::deque<Fiber> fibers;
  if (index == fibers.size()) fibers.emplace_back();
  Fiber& result = fibers[index];
  if (result.stack != nullptr && result.done) return result;
  result.stack = std::make_unique_for_overwrite<std::byte[]>(stack_size);
  getcontext(&result.context);
  result.context.uc_stack = {.ss_sp = result.stack.get(), .ss_flags = 0, .ss_size = stack_size};
  makecontext(&result.context, fiber_main, 0);
  // AddressSanitizer would otherwise clear its record of the whole stack at every switch.
  result.context.uc_stack = {};
  if (sanitised()) result.sanitiser_state = __tsan_create_fiber(0);
  return result;
}

void meet(Barrier& barrier, unsigned count) {
  counter.pause(running->thread % warp_size);
  running->awaited = &barrier;
  running->awaited_generation = barrier.generation;
  if (++barrier.arrived == count) {
    barrier.arrived = 0;
    ++barrier.generation;
  }
  switch_to(*running, host);
  counter.resume(running->thread % warp_size);
}

void meet_and_order_memory(Barrier& barrier, unsigned count) {
  long* const token = &barrier.tokens[barrier.generation % 2];
  if (sanitised()) __tsan_release(token);
  meet(barrier, count);
  if (sanitised()) __tsan_acquire(token);
}

// On a card no thread can read another's stack, so a leader must not hand over a pointer to its
// own. Only a small block of shared memory is searched, since a large one holds tiles.
bool shares_own_stack() {
  const std::vector<std::byte>& shared = running->block->shared;
  if (running->thread != 0 || shared.size() > 1024) return false;
  if (__asan_init != nullptr) return false;  // It copies the arguments further down.
  const auto stack = reinterpret_cast<std::uintptr_t>(running->stack.get());
  const auto* const words = reinterpret_cast<const std::uintptr_t*>(shared.data());
  for (std::size_t i = 0; i < shared.size() / sizeof(stack); ++i) {
    if (words[i] - stack < stack_size - argument_room) return true;
  }
  return false;
}

// False if some threads wait for others that will never come.
bool run_to_end(const std::vector<Fiber*>& threads) {
  for (bool progress = true; progress;) {
    progress = false;
    for (Fiber* const thread : threads) {
      const bool waiting =
          thread->awaited != nullptr && thread->awaited->generation == thread->awaited_generation;
      if (thread->done || waiting) continue;
      running = thread;
      threadIdx.x = thread->thread;
      blockIdx.x = thread->block->index;
      switch_to(host, *thread);
      progress = true;
    }
  }
  return std::ranges::all_of(threads, &Fiber::done);
}

}  // namespace

std::byte* shared_memory() { return running->block->shared.data(); }

void sync_warp(unsigned mask) {
  Warp& warp = running->block->warps[running->thread / warp_size];
  if ((mask != ~0U && mask != ~1U) || shares_own_stack()) current->broke_rule = true;
  meet_and_order_memory(mask == ~0U ? warp.ordering : warp.among_helpers, std::popcount(mask));
}

void sync_block() { meet_and_order_memory(running->block->barrier, blockDim.x); }

void sync_grid() {
  if (!current->cooperative) current->broke_rule = true;
  meet_and_order_memory(current->grid_barrier, gridDim.x * blockDim.x);
}

std::uint64_t exchange_in_warp(std::uint64_t value, unsigned mask, int distance) {
  if (mask != ~0U) current->broke_rule = true;  // Only whole warps are emulated.
  Warp& warp = running->block->warps[running->thread / warp_size];
  const unsigned lane = running->thread % warp_size;
  auto& values = warp.values[warp.barrier.generation % 2];
  values[lane] = value;
  meet(warp.barrier, warp_size);
  return values[lane ^ static_cast<unsigned>(distance)];
}

bool run_grid(const cudaLaunchConfig_t& config, bool cooperative,
              const std::function<void()>& kernel) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  if (sanitised()) host.sanitiser_state = __tsan_get_current_fiber();
  bool sound = true;
  for (unsigned first = 0; sound && first < gridDim.x; first += multiprocessor_count) {
    std::vector<Block> blocks(std::min(multiprocessor_count, gridDim.x - first));
    std::vector<Fiber*> threads;
    for (unsigned i = 0; i < blocks.size(); ++i) {
      blocks[i].index = first + i;
      blocks[i].warps.resize((blockDim.x + warp_size - 1) / warp_size);
      blocks[i].shared.assign(config.dynamicSmemBytes, std::byte{0xFF});  // NaNs, until written.
      for (unsigned thread = 0; thread < blockDim.x; ++thread) {
        Fiber& each = *threads.emplace_back(&fiber(threads.size()));
        each.block = &blocks[i];
        each.thread = thread;
        each.awaited = nullptr;
        each.done = false;
      }
    }
    const auto wave = std::make_unique<Launch>(Launch{kernel, cooperative});
    current = wave.get();
    if (sanitised()) __tsan_release(&wave->begun);
    sound = run_to_end(threads) && !wave->broke_rule;
    if (sanitised()) __tsan_acquire(&wave->ended);
  }
  return sound;
}

}  // namespace emulator

// What a test can set and observe of the emulated card.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>

namespace emulator {

inline constexpr unsigned multiprocessor_count = 3;  // Each holds one block.

// A test of the command describes the card in variables that begin with EMULATED_.
int setting(const char* variable, int usual);

struct Card {
  bool present = true;
  int major_version = setting("EMULATED_MAJOR_VERSION", 9);
  bool runs_fits = true;         // If not, a kernel that has shared memory is empty.
  std::size_t failing_call = 0;  // Counted from 1; 0 for none.

  std::size_t call_count = 0;
  std::size_t allocation_count = 0;
  std::size_t synchronisation_count = 0;
  std::size_t launch_count = 0;
  std::size_t cooperative_launch_count = 0;
  std::size_t busy_streams_max = 0;  // The most that had work queued at once.
  std::size_t device_bytes_max = 0;
  std::size_t product_count = 0;
  std::size_t library_load_count = 0;
  int chosen_device = 0;
  int open_ranges = 0;
};

Card& card();
std::size_t live_resource_count();  // Buffers and streams.
bool on_device(const void* begin, std::size_t size);

// Runs a launch to its end. False if its threads deadlocked or broke a rule of CUDA's.
bool run_grid(const cudaLaunchConfig_t& config, bool cooperative,
              const std::function<void()>& kernel);

}  // namespace emulator

// The CUDA runtime's memory, streams and errors, as strictly as its documentation allows: queued
// work runs only when its stream is synchronised, and under AddressSanitizer the host may not touch
// device memory.
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>
#include <cstring>
#include <list>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tests/emulator/emulator.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {  // Null unless the program has AddressSanitizer.
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* begin, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* begin, std::size_t size);
}

struct CUstream_st {
  std::vector<std::function<bool()>> queue;
};
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace emulator {
namespace {

using Buffers = std::map<const std::byte*, std::size_t>;

struct State {
  Buffers device;
  Buffers pinned;
  std::list<CUstream_st> streams;
  std::map<const void*, std::size_t> shared_limits;  // Of the kernels that have opted in.
  cudaError_t last_error = cudaSuccess;
};

State& state() {
  static State instance;
  return instance;
}

// Every call goes through this, so that a test can make any one of them fail.
template <class Call>
cudaError_t call(Call body) {
  cudaError_t result = cudaErrorNoDevice;
  if (card().present)
    result = ++card().call_count == card().failing_call ? cudaErrorUnknown : body();
  if (result != cudaSuccess) state().last_error = result;
  return result;
}

bool within(const Buffers& buffers, const void* begin, std::size_t size) {
  const auto* const bytes = static_cast<const std::byte*>(begin);
  const auto after = buffers.upper_bound(bytes);
  return after != buffers.begin() &&
         bytes + size <= std::prev(after)->first + std::prev(after)->second;
}

void guard_device_memory(bool guarded) {
  if (__asan_poison_memory_region == nullptr) return;
  for (const auto& [begin, size] : state().device) {
    (guarded ? __asan_poison_memory_region : __asan_unpoison_memory_region)(begin, size);
  }
}

cudaError_t allocate(Buffers& buffers, void** memory, std::size_t size) {
  if (posix_memalign(memory, 256, size) != 0) return cudaErrorMemoryAllocation;
  std::memset(*memory, 0xFF, size);
  buffers[static_cast<std::byte*>(*memory)] = size;
  ++card().allocation_count;
  std::size_t total = 0;
  for (const auto& buffer : state().device) total += buffer.second;
  card().device_bytes_max = std::max(card().device_bytes_max, total);
  guard_device_memory(true);
  return cudaSuccess;
}

cudaError_t release(Buffers& buffers, void* memory) {
  if (buffers.erase(static_cast<std::byte*>(memory)) == 0) return cudaErrorInvalidValue;
  std::free(memory);
  return cudaSuccess;
}

// advest never uses the default stream, which would serialise the caller's others.
bool exists(cudaStream_t stream) {
  return std::ranges::any_of(state().streams, [&](const auto& each) { return &each == stream; });
}

cudaError_t enqueue(cudaStream_t stream, std::function<bool()> work) {
  if (!exists(stream)) return cudaErrorInvalidValue;
  stream->queue.push_back(std::move(work));
  const auto busy =
      std::ranges::count_if(state().streams, [](const auto& each) { return !each.queue.empty(); });
  card().busy_streams_max = std::max(card().busy_streams_max, static_cast<std::size_t>(busy));
  return cudaSuccess;
}

}  // namespace

int setting(const char* variable, int usual) {
  const char* const value = std::getenv(variable);
  return value == nullptr ? usual : std::stoi(value);
}

Card& card() {
  static Card instance;
  return instance;
}

std::size_t live_resource_count() {
  return state().device.size() + state().pinned.size() + state().streams.size();
}

bool on_device(const void* begin, std::size_t size) { return within(state().device, begin, size); }

cudaError_t queue_work(cudaStream_t stream, std::function<void()> work) {
  return call([&] { return enqueue(stream, [body = std::move(work)] { return body(), true; }); });
}

cudaError_t load_kernel() {
  return call([] { return cudaSuccess; });
}

cudaError_t resident_blocks(int* blocks) {
  *blocks = 1;
  return call([] { return cudaSuccess; });
}

// The least of any supported card is that of compute capability 7.5.
cudaError_t allow_shared_memory(const void* kernel, int bytes) {
  return call([&] {
    if (bytes > 64 * 1024) return cudaErrorInvalidValue;
    state().shared_limits[kernel] = static_cast<std::size_t>(bytes);
    return cudaSuccess;
  });
}

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> kernel,
                   const void* address) {
  return call([&] {
    const std::size_t shared_limit =
        state().shared_limits.try_emplace(address, 48 * 1024).first->second;
    const bool cooperative = config.numAttrs == 1 &&
                             config.attrs->id == cudaLaunchAttributeCooperative &&
                             config.attrs->val.cooperative != 0;
    if (config.gridDim.x == 0 || config.gridDim.x >= 1U << 31 || config.blockDim.x == 0 ||
        config.blockDim.x > 1024 || config.dynamicSmemBytes > shared_limit) {
      return cudaErrorInvalidConfiguration;
    }
    if (cooperative && config.gridDim.x > multiprocessor_count) {
      return cudaErrorCooperativeLaunchTooLarge;
    }
    ++card().launch_count;
    if (cooperative) ++card().cooperative_launch_count;
    if (!card().runs_fits && config.dynamicSmemBytes > 0) return cudaSuccess;
    return enqueue(config.stream, [config, cooperative, body = std::move(kernel)] {
      return run_grid(config, cooperative, body);
    });
  });
}

}  // namespace emulator

using emulator::call;
using emulator::card;
using emulator::state;

// NOLINTBEGIN(readability-identifier-naming)
int nvtxRangePushA(const char*) { return card().open_ranges++; }
int nvtxRangePop() { return --card().open_ranges; }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorNoDevice) return "no CUDA-capable device is detected";
  return error == cudaErrorLaunchFailure ? "unspecified launch failure" : "emulated error";
}

cudaError_t cudaGetLastError() { return std::exchange(state().last_error, cudaSuccess); }

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return call([] { return cudaSuccess; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 2;
  return call([] { return cudaSuccess; });
}

cudaError_t cudaSetDevice(int device) {
  card().chosen_device = device;
  return call([&] { return device < 2 ? cudaSuccess : cudaErrorInvalidValue; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  // The choice of a back end takes it for an H100, though launches are sized for a far smaller
  // card.
  *properties = {.name = "Emulated GPU",
                 .major = card().major_version,
                 .minor = 0,
                 .multiProcessorCount = emulator::setting("EMULATED_MULTIPROCESSORS", 132)};
  return call([] { return cudaSuccess; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  *value = attribute == cudaDevAttrMultiProcessorCount
               ? static_cast<int>(emulator::multiprocessor_count)
               : emulator::setting("EMULATED_DOUBLE_SLOWDOWN", 2);
  return call([] { return cudaSuccess; });
}

cudaError_t cudaMalloc(void** memory, std::size_t size) {
  return call([&] { return emulator::allocate(state().device, memory, size); });
}

cudaError_t cudaMallocHost(void** memory, std::size_t size) {
  return call([&] { return emulator::allocate(state().pinned, memory, size); });
}

cudaError_t cudaFree(void* memory) { return emulator::release(state().device, memory); }
cudaError_t cudaFreeHost(void* memory) { return emulator::release(state().pinned, memory); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return call([&] {
    *stream = &state().streams.emplace_back();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto removed = state().streams.remove_if([&](const auto& each) { return &each == stream; });
  return removed == 1 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] {
    if (!emulator::exists(stream)) return cudaErrorInvalidValue;
    ++card().synchronisation_count;
    emulator::guard_device_memory(false);
    const bool sound = std::ranges::all_of(std::exchange(stream->queue, {}),
                                           [](const auto& work) { return work(); });
    emulator::guard_device_memory(true);
    return sound ? cudaSuccess : cudaErrorLaunchFailure;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&] {
    // From pageable memory the copy would not overlap other work, so that is refused too.
    const bool inward = kind == cudaMemcpyHostToDevice;
    if (!emulator::within(state().device, inward ? to : from, size) ||
        !emulator::within(state().pinned, inward ? from : to, size)) {
      return cudaErrorInvalidValue;
    }
    return emulator::enqueue(stream, [=] { return std::memcpy(to, from, size) != nullptr; });
  });
}
// NOLINTEND(readability-identifier-naming)

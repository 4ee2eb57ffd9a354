// Stands in for CUDA's header, so that g++ compiles the real .cu files and the CPU runs them.
// It declares only what advest uses, with CUDA's own names and signatures.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, performance-enum-size)
#define __global__
#define __device__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(...)

struct dim3 {
  unsigned x;
  constexpr explicit dim3(unsigned size = 1) noexcept : x(size) {}
};

enum cudaError_t {
  cudaSuccess,
  cudaErrorInvalidValue,
  cudaErrorMemoryAllocation,
  cudaErrorInvalidConfiguration,
  cudaErrorInsufficientDriver,
  cudaErrorNoDevice,
  cudaErrorLaunchFailure,
  cudaErrorCooperativeLaunchTooLarge,
  cudaErrorUnknown,
};
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount, cudaDevAttrSingleToDoublePrecisionPerfRatio };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };
enum cudaLaunchAttributeID { cudaLaunchAttributeIgnore, cudaLaunchAttributeCooperative };
inline constexpr unsigned cudaStreamNonBlocking = 1;
using cudaStream_t = struct CUstream_st*;

struct cudaDeviceProp {
  char name[256];
  int major;
  int minor;
  int multiProcessorCount;
};

struct cudaFuncAttributes {};

struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  struct {
    int cooperative;
  } val;
};

struct cudaLaunchConfig_t {
  dim3 gridDim = dim3(0);
  dim3 blockDim = dim3(0);
  std::size_t dynamicSmemBytes = 0;
  cudaStream_t stream = nullptr;
  cudaLaunchAttribute* attrs = nullptr;
  unsigned numAttrs = 0;
};

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaMalloc(void** memory, std::size_t size);
cudaError_t cudaMallocHost(void** memory, std::size_t size);
cudaError_t cudaFree(void* memory);
cudaError_t cudaFreeHost(void* memory);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream);

namespace emulator {

cudaError_t load_kernel();
cudaError_t resident_blocks(int* blocks);
cudaError_t allow_shared_memory(const void* kernel, int bytes);
// `address` identifies the kernel, if it may have been allowed more shared memory.
cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> kernel,
                   const void* address = nullptr);
// A library's work on device memory.
cudaError_t queue_work(cudaStream_t stream, std::function<void()> work);

// For the CUDA thread that is running.
std::byte* shared_memory();
void sync_warp(unsigned mask);
void sync_block();
void sync_grid();
std::uint64_t exchange_in_warp(std::uint64_t value, unsigned mask, int distance);

}  // namespace emulator

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int, std::size_t) {
  return emulator::resident_blocks(blocks);
}

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, Kernel*) {
  return emulator::load_kernel();
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute, int value) {
  return emulator::allow_shared_memory(reinterpret_cast<const void*>(kernel), value);
}

// Like CUDA, it copies the arguments at once.
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  return emulator::launch(
      *config,
      [kernel, copies = std::tuple<Parameters...>(arguments...)] { std::apply(kernel, copies); },
      reinterpret_cast<const void*>(kernel));
}

extern dim3 threadIdx;
extern dim3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;

inline void __syncwarp(unsigned mask) { emulator::sync_warp(mask); }
inline void __syncwarp() { __syncwarp(~0U); }
inline void __syncthreads() { emulator::sync_block(); }

inline unsigned long long atomicAdd(unsigned long long* word, unsigned long long term) {
  return std::atomic_ref(*word).fetch_add(term, std::memory_order_relaxed);
}

template <class Real>
Real __shfl_xor_sync(unsigned mask, Real value, int distance) {
  const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
  return static_cast<Real>(std::bit_cast<double>(emulator::exchange_in_warp(bits, mask, distance)));
}

inline unsigned min(unsigned a, unsigned b) { return std::min(a, b); }
inline float rsqrtf(float a) { return 1 / std::sqrt(a); }
inline float __fdividef(float a, float b) { return a / b; }
// The C library declares these three names itself.
#define __expf(a) std::exp(a)
#define __logf(a) std::log(a)
#define __sincosf(angle, sine, cosine) sincosf(angle, sine, cosine)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, performance-enum-size)

namespace advest::cuda {

// In place of `extern __shared__`, which would be one array for all blocks.
inline std::byte* dynamic_shared_memory() { return emulator::shared_memory(); }

}  // namespace advest::cuda

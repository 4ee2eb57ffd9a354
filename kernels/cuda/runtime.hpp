// The CUDA runtime's errors as the library's, plain launches, and named ranges for Nsight.
#pragma once

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstddef>

#include "../error.hpp"

namespace advest::cuda {

inline Error check(cudaError_t result) {
  if (result == cudaSuccess) return {};
  // We report it, so it must not surface again in the caller's next cudaGetLastError.
  static_cast<void>(cudaGetLastError());
  const bool no_device = result == cudaErrorNoDevice || result == cudaErrorInsufficientDriver;
  return {no_device ? ErrorCode::no_device : ErrorCode::device, cudaGetErrorString(result)};
}

// Lowers the grid to as many blocks as the card holds at once.
template <class Kernel>
Error keep_resident(Kernel kernel, cudaLaunchConfig_t& config) {
  int device = 0;
  int multiprocessors = 0;
  int blocks_each = 0;
  cudaError_t result = cudaGetDevice(&device);
  if (result == cudaSuccess)
    result = cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  if (result == cudaSuccess)
    result = cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks_each, kernel, static_cast<int>(config.blockDim.x), config.dynamicSmemBytes);
  config.gridDim.x =
      std::min(static_cast<unsigned>(multiprocessors * blocks_each), config.gridDim.x);
  return check(result);
}

// With this much dynamic shared memory for each block.
template <class... Parameters, class... Arguments>
Error launch_sharing(void (*kernel)(Parameters...), std::size_t blocks, unsigned threads,
                     std::size_t shared_bytes, cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(threads);
  config.dynamicSmemBytes = shared_bytes;
  config.stream = stream;
  return check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

template <class... Parameters, class... Arguments>
Error launch(void (*kernel)(Parameters...), std::size_t blocks, unsigned threads,
             cudaStream_t stream, const Arguments&... arguments) {
  return launch_sharing(kernel, blocks, threads, 0, stream, arguments...);
}

class ProfiledRange {
 public:
  explicit ProfiledRange(const char* name) { nvtxRangePushA(name); }
  ProfiledRange(const ProfiledRange&) = delete;
  ProfiledRange& operator=(const ProfiledRange&) = delete;
  ~ProfiledRange() { nvtxRangePop(); }
};

}  // namespace advest::cuda

#include "host/run/card.hpp"

#include <cublas_v2.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <string>

#include "kernels/cuda/runtime.hpp"

// The emulator has no build option for this.
#ifndef ADVEST_GPU_ARCHITECTURES
#define ADVEST_GPU_ARCHITECTURES 90
#endif

namespace advest {

CardTraits card_traits() {
  int ordinal = 0;
  cudaDeviceProp properties{};
  CardTraits traits;
  // These only guide a choice and a message, so a failure to learn them must not stop a run.
  if (cuda::check(cudaGetDevice(&ordinal)) ||
      cuda::check(cudaGetDeviceProperties(&properties, ordinal)))
    return traits;
  if (int ratio = 0; !cuda::check(
          cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal)))
    traits.double_slowdown = std::max(ratio, 1);
  traits.multiprocessors = properties.multiProcessorCount;
  // Machine code runs on cards of its own major version, from its minor version up.
  traits.has_machine_code = std::ranges::any_of(
      std::array{ADVEST_GPU_ARCHITECTURES},
      [&](int built) { return built / 10 == properties.major && built % 10 <= properties.minor; });
  return traits;
}

int cublas_version() { return CUBLAS_VER_MAJOR; }

bool can_open_cublas() {
  const std::string file = "libcublas.so." + std::to_string(cublas_version());
  return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
}

}  // namespace advest

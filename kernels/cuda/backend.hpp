// The CUDA back end. This header needs no CUDA toolkit.
//
// Every span is device memory, except `Batch::start` and `Draw::parameters`. Calls use the calling
// thread's current device, enqueue work on `stream` and return. They keep no state, and neither
// synchronise nor allocate, though the driver may when it loads a kernel on its first use. Like
// Thrust, they reset cudaGetLastError. A failure on the device shows in the next synchronisation.
//
// A fit on the wide path does synchronise `stream`, before each pass, and needs load_cublas.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "../../engine/solve/results.hpp"
#include "../batch.hpp"
#include "../error.hpp"

namespace advest::cuda {

// From this n or m up, the whole card shares one fit at a time.
inline constexpr std::uint32_t shared_fit_size_min = 1U << 22;

struct Device {
  std::array<char, 256> name{};
  int compute_capability = 0;  // 90 for sm_90.
};

// Describes the current device, or says why it cannot run the kernels.
Error find_device(Device& device);

// Loads cuBLAS, and makes this thread's handle for the current device, which allocates. A wide fit
// calls it too, so this is only for having that happen, or fail, at start-up.
Error load_cublas();

// Of a valid batch. Any other is fitted by one launch, or two if the model places its steps.
template <class Real>
[[nodiscard]] bool takes_wide_path(const Batch<Real>& batch);

// In bytes. Calls that may run at the same time each need a workspace of their own.
template <class Real>
[[nodiscard]] std::size_t workspace_size(const Batch<Real>& batch);

template <class Real>
Error fit(const Batch<Real>& batch, const Results& results, std::span<std::byte> workspace,
          StreamHandle stream);

template <class Real>
Error draw(const Draw<Real>& draw, StreamHandle stream);

}  // namespace advest::cuda

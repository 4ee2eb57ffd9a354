// Device work that is not particular to advest, done by Thrust and CUB. Only plumbing.cu includes
// them, as they are slow to compile. Every span is device memory, and `scratch` is for their
// temporaries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/math/status.hpp"
#include "backend.hpp"

namespace advest::cuda {

// For a call below that is given `count` values or segments.
constexpr std::size_t scratch_size(std::size_t count) { return (std::size_t{64} << 10) + count; }

// Enqueued ahead of a fit, so that a launch that fails cannot leave an earlier batch's reports.
Error mark_not_run(std::span<Report> reports, std::span<std::byte> scratch, StreamHandle stream);

struct Selection {
  std::uint32_t value = 0;
  std::size_t count = 0;
};

// Finds the greatest of `values` and, unless it is 0, writes the places that have it to `places`.
// It synchronises.
Error select_greatest(std::span<const std::uint32_t> values, std::uint32_t* places,
                      Selection& selection, std::span<std::byte> scratch, StreamHandle stream);

// Sorts each run of `length` values. They may end in `spare`, and then the two spans are swapped.
Error sort_segments(std::span<double>& values, std::span<double>& spare, std::uint32_t length,
                    std::span<std::byte> scratch, StreamHandle stream);

}  // namespace advest::cuda

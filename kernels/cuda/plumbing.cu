#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/system_error.h>

#include <cub/device/device_segmented_radix_sort.cuh>
#include <limits>
#include <new>
#include <utility>

#include "../../engine/math/arena.hpp"
#include "../../engine/math/portability.hpp"
#include "plumbing.hpp"
#include "runtime.hpp"

namespace advest::cuda {

// Without an allocator of ours, Thrust would get its temporaries from cudaMalloc.
struct ArenaAllocator {
  using value_type = char;
  Arena arena;

  char* allocate(std::ptrdiff_t size) {
    const auto bytes = static_cast<std::size_t>(size);
    if (!arena.has_room(bytes)) throw std::bad_alloc();
    return arena.take<char>(bytes).data();
  }
  void deallocate(char*, std::size_t) {}
};

struct Greater {
  ADVEST_HD std::uint32_t operator()(std::uint32_t a, std::uint32_t b) const {
    return a > b ? a : b;
  }
};

struct Equals {
  std::uint32_t wanted;
  ADVEST_HD bool operator()(std::uint32_t value) const { return value == wanted; }
};

struct Times {
  int factor;
  ADVEST_HD int operator()(int value) const { return factor * value; }
};

namespace {

constexpr Error no_room{ErrorCode::workspace_too_small,
                        "Thrust needs more scratch memory than was set aside"};

// Calls `use(policy)`.
template <class Use>
Error with_thrust(std::span<std::byte> scratch, StreamHandle stream, Use use) {
  // Or Thrust would report an error of the caller's, already dealt with, as its own.
  static_cast<void>(cudaGetLastError());
  ArenaAllocator allocator{Arena(scratch)};
  try {
    use(thrust::cuda::par_nosync(allocator).on(stream));
  } catch (const thrust::system_error& error) {
    return check(static_cast<cudaError_t>(error.code().value()));
  } catch (const std::bad_alloc&) {
    return no_room;
  }
  return {};
}

}  // namespace

Error mark_not_run(std::span<Report> reports, std::span<std::byte> scratch, StreamHandle stream) {
  return with_thrust(scratch, stream, [&](const auto& policy) {
    thrust::fill_n(policy, reports.data(), reports.size(), Report{});
  });
}

Error select_greatest(std::span<const std::uint32_t> values, std::uint32_t* places,
                      Selection& selection, std::span<std::byte> scratch, StreamHandle stream) {
  return with_thrust(scratch, stream, [&](const auto& policy) {
    selection = {
        thrust::reduce(policy, values.data(), values.data() + values.size(), 0U, Greater{})};
    if (selection.value == 0) return;
    const thrust::counting_iterator<std::uint32_t> first(0);
    const std::uint32_t* const end =
        thrust::copy_if(policy, first, first + static_cast<std::ptrdiff_t>(values.size()),
                        values.data(), places, Equals{selection.value});
    selection.count = static_cast<std::size_t>(end - places);
  });
}

Error sort_segments(std::span<double>& values, std::span<double>& spare, std::uint32_t length,
                    std::span<std::byte> scratch, StreamHandle stream) {
  if (std::cmp_greater(values.size(), std::numeric_limits<int>::max())) {
    return {ErrorCode::invalid_argument,
            "with soft steps, a batch on a GPU may have at most 2^31 - 1 outcome values"};
  }
  const auto total = static_cast<int>(values.size());
  const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                      Times{static_cast<int>(length)});
  cub::DoubleBuffer<double> keys(values.data(), spare.data());
  std::size_t size = 0;
  const auto sort = [&](void* temporaries) {
    return check(cub::DeviceSegmentedRadixSort::SortKeys(temporaries, size, keys, total,
                                                         total / static_cast<int>(length), starts,
                                                         starts + 1, 0, 64, stream));
  };
  if (const Error error = sort(nullptr)) return error;  // Only sets `size`.
  if (size > scratch.size()) return no_room;
  if (const Error error = sort(scratch.data())) return error;
  if (keys.Current() != values.data()) std::swap(values, spare);
  return {};
}

}  // namespace advest::cuda

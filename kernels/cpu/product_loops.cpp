// Matrix products of a tile's rows, in blocks that stay in registers. A tile is small and its rows
// are contiguous, so nothing is packed. This is compiled once for each ADVEST_INSTRUCTION_SET.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "blas.hpp"
#include "lane_totals.hpp"
#include "row_loops.hpp"

namespace advest::cpu {
namespace {

template <class Real>
using Vector = xsimd::batch<Real>;

constexpr bool has_32_registers = sizeof(Vector<float>) == 64;

// Calls `body` with each index below `count`, as a constant, so that arrays stay in registers.
template <std::size_t count, class Body>
ADVEST_INLINE void unrolled(const Body& body) {
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    (body(std::integral_constant<std::size_t, index>{}), ...);
  }(std::make_index_sequence<count>{});
}

// Calls `body` with `size`, which is from 1 to `size_max`, as a constant.
template <std::size_t size_max, class Body>
ADVEST_INLINE void with_constant(std::size_t size, const Body& body) {
  if constexpr (size_max > 1) {
    if (size < size_max) return with_constant<size_max - 1>(size, body);
  }
  body(std::integral_constant<std::size_t, size_max>{});
}

// A dot product has a running sum for each place in a cache line, whatever the width of a pack.
// That fixes the order of its additions.
template <class Real>
constexpr std::size_t line_size = 64 / sizeof(Real);

// The running sums of `height` rows times `breadth` rows, for one pack in `packs_apart` from point
// `first` on. Sums that are further apart in a line are added first, as in `lane_totals`.
template <std::size_t height, std::size_t breadth, std::size_t packs_apart = 1, class Real>
ADVEST_INLINE auto running_sums(const Real* left, const Real* right, std::size_t first,
                                std::size_t count) {
  constexpr std::size_t width = Vector<Real>::size;
  std::array<Vector<Real>, height * breadth> sums;
  if constexpr (packs_apart * width < line_size<Real>) {
    sums = running_sums<height, breadth, 2 * packs_apart>(left, right, first, count);
    const auto others = running_sums<height, breadth, 2 * packs_apart>(
        left, right, first + packs_apart * width, count);
    unrolled<height * breadth>([&](auto i) { sums[i] += others[i]; });
  } else {
    unrolled<height * breadth>([&](auto i) { sums[i] = Vector<Real>(0); });
    const auto add = [&](const auto& load) {
      std::array<Vector<Real>, breadth> rights;
      unrolled<breadth>([&](auto j) { rights[j] = load(right + j * tile_stride); });
      unrolled<height>([&](auto i) {
        Vector<Real> own = load(left + i * tile_stride);
#ifdef __x86_64__
        if constexpr (breadth == 2) asm("" : "+v"(own.data));  // Or GCC would load it twice.
#endif
        unrolled<breadth>([&](auto j) {
          sums[j * height + i] = xsimd::fma(own, rights[j], sums[j * height + i]);
        });
      });
    };
    std::size_t point = first;
    ADVEST_ROLLED_EVERYWHERE
    for (; point + width <= count; point += line_size<Real>) {
      add([&](const Real* row) { return Vector<Real>::load_unaligned(row + point); });
    }
    if (point < count) {
      static constexpr Real places[]{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
      const auto counts = Vector<Real>::load_unaligned(places) < static_cast<Real>(count - point);
      add([&](const Real* row) {
        return xsimd::select(counts, Vector<Real>::load_unaligned(row + point), Vector<Real>(0));
      });
    }
  }
  return sums;
}

template <std::size_t height, std::size_t breadth, class Real>
[[gnu::flatten, gnu::noinline]] void multiply_block(const Real* left, const Real* right,
                                                    std::size_t count, Real* products,
                                                    std::size_t stride) {
  constexpr std::size_t width = Vector<Real>::size;
  constexpr std::size_t packs = (height * breadth + width - 1) / width;
  const auto sums = running_sums<height, breadth>(left, right, 0, count);
  alignas(64) Real entries[packs * width];
  unrolled<packs>([&](auto i) {
    lane_totals<Real, height * breadth, i * width>(sums.data()).store_aligned(entries + i * width);
  });
  unrolled<breadth>([&](auto j) {
    std::memcpy(products + j * stride, entries + j * height, height * sizeof(Real));
  });
}

template <class Real>
[[gnu::flatten, gnu::noinline]] void multiply_staircase(const RowProduct& product,
                                                        const Real* values, std::uint32_t count,
                                                        Real* products,
                                                        const std::uint32_t* heights) {
  constexpr std::size_t height_max = 4;
  constexpr std::size_t breadth_max = has_32_registers ? 6 : 3;
  // A panel of left rows stays in the first-level cache while all the right rows pass by.
  constexpr std::size_t panel_size = line_size<Real>;
  const Real* const left = values + std::size_t{product.left} * tile_stride;
  const Real* const right = values + std::size_t{product.right} * tile_stride;
  for (std::size_t panel = 0; panel < product.left_count; panel += panel_size) {
    for (std::size_t j = product.symmetric() ? panel : 0; j < product.right_count;
         j += breadth_max) {
      std::size_t end = std::min<std::size_t>(panel + panel_size, product.left_count);
      if (product.symmetric()) end = std::min(end, j + breadth_max);
      if (heights != nullptr) {
        const std::size_t last = std::min<std::size_t>(j + breadth_max, product.right_count);
        end = std::min<std::size_t>(end, *std::max_element(heights + j, heights + last));
      }
      with_constant<breadth_max>(product.right_count - j, [&](auto breadth) {
        for (std::size_t i = panel; i < end; i += height_max) {
          with_constant<height_max>(end - i, [&](auto height) {
            multiply_block<height, decltype(breadth)::value>(
                left + i * tile_stride, right + j * tile_stride, count, products + product.at(i, j),
                product.left_count);
          });
        }
      });
    }
  }
}

template <class Real>
void multiply_rows(const RowProduct& product, const Real* values, std::uint32_t count,
                   Real* products) {
  multiply_staircase(product, values, count, products, nullptr);
}

// Writes `packs` packs of points in `height` rows, from row `first` of the mix on.
template <std::size_t height, std::size_t packs, class Real>
[[gnu::flatten, gnu::noinline]] void mix_block(const RowMix& mix, Real* values, std::size_t first,
                                               std::size_t point) {
  constexpr std::size_t width = Vector<Real>::size;
  const std::size_t down = mix.transposed ? 1 : tile_stride;
  const std::size_t across = mix.transposed ? tile_stride : 1;
  const Real* entries = values + mix.matrix + first * down;
  const Real* from = values + std::size_t{mix.from} * tile_stride + point;
  std::array<Vector<Real>, height * packs> sums;
  unrolled<height * packs>([&](auto i) { sums[i] = Vector<Real>(0); });
  ADVEST_ROLLED_EVERYWHERE
  for (std::uint32_t j = 0; j < mix.from_count; ++j, entries += across, from += tile_stride) {
    std::array<Vector<Real>, packs> inputs;
    unrolled<packs>([&](auto k) { inputs[k] = Vector<Real>::load_unaligned(from + k * width); });
    unrolled<height>([&](auto i) {
      const Vector<Real> entry(entries[i * down]);
      unrolled<packs>(
          [&](auto k) { sums[i * packs + k] = xsimd::fma(entry, inputs[k], sums[i * packs + k]); });
    });
  }
  Real* const to = values + (mix.to + first) * tile_stride + point;
  unrolled<height * packs>(
      [&](auto i) { sums[i].store_unaligned(to + i / packs * tile_stride + i % packs * width); });
}

template <class Real>
[[gnu::flatten]] void mix_rows(const RowMix& mix, Real* values, std::uint32_t count) {
  constexpr std::size_t width = Vector<Real>::size;
  constexpr std::size_t height_max = 6;
  constexpr std::size_t packs_max = has_32_registers ? 4 : 2;
  const std::size_t end = padded_count(count);
  for (std::size_t point = 0; point < end; point += packs_max * width) {
    with_constant<packs_max>((end - point) / width, [&](auto packs) {
      for (std::size_t first = 0; first < mix.to_count; first += height_max) {
        with_constant<height_max>(mix.to_count - first, [&](auto height) {
          mix_block<height, decltype(packs)::value>(mix, values, first, point);
        });
      }
    });
  }
}

}  // namespace

template <InstructionSet instruction_set, class Real>
const ProductKernels<Real>& product_kernels() {
  static constexpr ProductKernels<Real> table{multiply_rows<Real>, multiply_staircase<Real>,
                                              mix_rows<Real>, add_copies<Real>};
  return table;
}

template const ProductKernels<float>& product_kernels<InstructionSet::ADVEST_INSTRUCTION_SET>();
template const ProductKernels<double>& product_kernels<InstructionSet::ADVEST_INSTRUCTION_SET>();

}  // namespace advest::cpu

// Sums over each row's copies, for the instruction set that the including file is compiled for.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "../../engine/pass/row_sums.hpp"
#include "pack.hpp"

namespace advest::cpu {
namespace {

// Each lane is a row, so nothing is added across lanes. Runs beyond the last factor and the last of
// `others` are read, but not used. If `symmetric`, factor i needs only the others from i - 1 on.
template <class Real>
[[gnu::flatten, gnu::noinline]] void add_block(const FactorBlock block, bool symmetric,
                                               const Pack<Real>* factors, const Pack<Real>* others,
                                               std::size_t copies, Real* by_row, Real* totals) {
  using N = Pack<Real>;
  constexpr std::uint32_t height = 3;
  constexpr std::uint32_t breadth = 4;
  for (std::uint32_t top = 0; top < block.factors; top += height) {
    for (std::uint32_t left = symmetric && top > 0 ? top - 1 : 0; left < block.width;
         left += breadth) {
      auto sums = array_of<height * breadth>([](std::size_t) { return N(0.0); });
      const N* own = factors + top * copies;
      const N* other = others + left * copies;
      ADVEST_ROLLED_EVERYWHERE
      for (const N* const end = own + copies; own != end; ++own, ++other) {
        const auto held = array_of<height>([&](std::size_t i) { return own[i * copies]; });
        ADVEST_UNROLL
        for (std::size_t e = 0; e < sums.size(); ++e)
          sums[e] += held[e % height] * other[e / height * copies];
      }
      ADVEST_UNROLL
      for (std::uint32_t i = 0; i < height; ++i) {
        if (top + i >= block.factors) break;
        const bool apart = top + i < block.by_row;
        const std::size_t stride = apart ? tile_stride : RowSumLayout::group_rows;
        Real* to = apart ? by_row + block.row(top + i, left) * stride
                         : totals + block.total(top + i, left) * stride;
        ADVEST_UNROLL
        for (std::uint32_t j = 0; j < breadth; ++j, to += stride) {
          if (left + j < block.width) (N::load(to) + sums[j * height + i]).store(to);
        }
      }
    }
  }
}

template <int order, class Real>
[[gnu::flatten, gnu::noinline]] void add_copies_to_order(const RowGroup<Real>& group) {
  for (std::uint32_t lane = 0; lane < RowSumLayout::group_rows; lane += width<Real>) {
    const RowFactors<order, Pack<Real>> found(group, lane);
    add_block(group.layout.with_curves, true, found.with_curves(), found.curves(), group.copies,
              group.by_row + lane, group.totals + lane);
    add_block(group.layout.with_slopes, false, found.with_slopes(), found.slopes(), group.copies,
              group.by_row + lane, group.totals + lane);
  }
}

template <class Real>
void add_copies(const RowGroup<Real>& group) {
  if (group.sweep.pass == Pass::jacobian) return add_copies_to_order<2>(group);
  add_copies_to_order<1>(group);
}

}  // namespace
}  // namespace advest::cpu

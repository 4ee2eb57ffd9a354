// The SIMD loops that all models share. This is compiled once for each ADVEST_INSTRUCTION_SET.
#include <array>
#include <bit>

#include "../../engine/math/stratified.hpp"
#include "../../engine/pass/products.hpp"
#include "bin_loops.hpp"
#include "kernels.hpp"
#include "pack.hpp"
#include "register_loops.hpp"
#include "sort_loops.hpp"

namespace advest::cpu {
namespace {

// The random words of a pack's even groups and of its odd ones. Each round of Philox waits for the
// last, so a processor is busier with the two side by side.
struct WordPair {
  Words even;
  Words odd;

  WordPair(Words first, Words second) : even(first), odd(second) {}
  explicit WordPair(std::uint32_t word) : even(word), odd(word) {}
  WordPair operator^(const WordPair& other) const { return {even ^ other.even, odd ^ other.odd}; }
};

// The random words of `groups` groups, in the draws' order.
void fill_words(const DrawPosition& at, std::uint32_t column, std::uint32_t groups,
                std::int32_t* words) {
  static constexpr std::array<std::uint64_t, pack_size_max / 2> evens{0, 2, 4, 6, 8, 10, 12, 14};
  const auto multiply = [](const WordPair& a, const WordPair& b) {
    const Words even = multiply_words(a.even, b.even);
    const Words odd = multiply_words(a.odd, b.odd);
    return Product<WordPair>{{even >> 32, odd >> 32}, {even, odd}};
  };
  Words counter = Words::load_unaligned(evens.data()) + Words(at.first_row / group_size);
  ADVEST_ROLLED_EVERYWHERE
  for (std::uint32_t group = 0; group < groups; group += 2 * Words::size) {
    const auto found =
        random_words(at.stream, column, at.copy, WordPair(counter, counter + Words(1)), multiply);
    counter += Words(2 * Words::size);
    ADVEST_UNROLL
    for (std::uint32_t slot = 0; slot < group_size; ++slot) {
      const Words both = (found[slot].even & Words(0xFFFFFFFF)) | (found[slot].odd << 32);
      std::bit_cast<xsimd::batch<std::int32_t>>(both).store_unaligned(words +
                                                                      draw_index(group, slot));
    }
  }
}

template <class Real>
[[gnu::flatten, gnu::noinline]] void draw_column(const DrawPosition at, std::uint32_t column,
                                                 Latent latent, std::uint32_t count, Real* draws) {
  const std::uint32_t groups = groups_covering(count);
  alignas(64) std::array<std::int32_t, tile_size> words;
  fill_words(at, column, groups, words.data());
  for (std::uint32_t i = 0; i < groups * group_size; ++i) draws[i] = signed_uniform<Real>(words[i]);
  for (std::uint32_t group = 0; group < groups; group += width<Real>) {
    const std::size_t first = draw_index(group, 0);
    auto values = array_of<group_size>(
        [&](std::uint32_t slot) { return Pack<Real>::load(draws + first + draw_index(0, slot)); });
    shape_draws(latent, values);
    ADVEST_UNROLL
    for (std::uint32_t slot = 0; slot < group_size; ++slot) {
      values[slot].store(draws + first + draw_index(0, slot));
    }
  }
}

[[gnu::flatten, gnu::noinline]] void stratify_column(const DrawPosition at, std::uint32_t column,
                                                     Latent latent, std::uint32_t count,
                                                     double* draws) {
  const std::array<std::uint32_t, 32> directions = directions_of(column);
  const std::uint32_t by_row = at.strata == Strata::copies ? 1 : 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint32_t row = at.first_row + i;
    draws[i] =
        0x1p-32 * stratified_word(directions, Scrambling::of(at.stream, column, by_row * row),
                                  by_row * at.copy + (1 - by_row) * row);
  }
  // With 2^23 intervals, no uniform draw rounds to 1 in single precision.
  const double strata = latent == Latent::uniform ? 0x1p23 : 0x1p32;
  for (std::uint32_t i = 0; i < count; i += width<double>)
    draw_in_stratum(latent, Pack<double>::load(draws + i), strata).store(draws + i);
}

template <class Real>
[[gnu::flatten]] void draw_latents(const DrawPosition& at, std::span<const Latent> kinds,
                                   std::uint32_t count, Columns<Real> latents) {
  for (std::uint32_t c = 0; c < kinds.size(); ++c) {
    if (at.strata == Strata::none) {
      draw_column(at, c, kinds[c], count, latents[c]);
      continue;
    }
    std::array<double, tile_size> draws;
    const std::uint32_t whole = groups_covering(count) * group_size;
    stratify_column(at, c, kinds[c], whole, draws.data());
    for (std::uint32_t i = 0; i < whole; ++i) latents[c][i] = static_cast<Real>(draws[i]);
  }
}

// It takes a copy of its tile, which no store to a row can change.
template <class Real>
[[gnu::flatten]] void run_tile_stage(Stage stage, Sweep sweep, const Tile<Real> tile) {
  run_stage(stage, sweep, tile, Lanes<Pack<Real>>{tile.values, padded_count(tile.count)});
}

template <class Real>
void add(const Real* __restrict values, std::size_t count, double* __restrict totals) {
  for (std::size_t i = 0; i < count; ++i) totals[i] += values[i];
}

}  // namespace

template <InstructionSet instruction_set, class Real>
const CommonKernels<Real>& common_kernels() {
  constexpr auto for_each_set = [](auto... each) {
    return std::array{add_in_registers<decltype(each), Real>...};
  };
  static constexpr CommonKernels<Real> table{
      draw_latents<Real>,   sort_run<Real>, tally<Real>,
      run_tile_stage<Real>, add<Real>,      std::apply(for_each_set, RegisterFeatures{}),
      flush<Real>};
  return table;
}

template const CommonKernels<float>& common_kernels<InstructionSet::ADVEST_INSTRUCTION_SET>();
template const CommonKernels<double>& common_kernels<InstructionSet::ADVEST_INSTRUCTION_SET>();

}  // namespace advest::cpu

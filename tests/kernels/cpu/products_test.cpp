// The matrix products, against plain loops.
#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "kernels/cpu/blas.hpp"

namespace advest {
namespace {

constexpr std::array instruction_sets{cpu::InstructionSet::baseline, cpu::InstructionSet::avx2,
                                      cpu::InstructionSet::avx512};

// Whole numbers, so that every order of summation is exact. Points beyond `count` are NaN.
template <class Real>
std::vector<Real> whole_tile(std::size_t rows, std::size_t count) {
  std::mt19937 bits(count);
  std::vector<Real> tile(rows * tile_stride, std::numeric_limits<Real>::quiet_NaN());
  for (std::size_t i = 0; i < tile.size(); ++i) {
    if (i % tile_stride < count) tile[i] = static_cast<Real>(bits() % 31) - 15;
  }
  return tile;
}

// Entries that are wrong, and values outside the product that have changed.
template <class Real>
int mistakes(const RowProduct& product, const std::vector<Real>& tile, std::uint32_t count,
             cpu::InstructionSet instruction_set) {
  std::vector<Real> found(product.end() + 16, 0.5);
  cpu::multiply(product, tile.data(), count, found.data(), instruction_set);
  int wrong = 0;
  for (std::size_t j = 0; j < product.right_count; ++j) {
    const Real* const right = &tile[(product.right + j) * tile_stride];
    for (std::size_t i = 0; i < (product.symmetric() ? j + 1 : product.left_count); ++i) {
      const Real* const left = &tile[(product.left + i) * tile_stride];
      Real sum = 0;
      for (std::size_t point = 0; point < count; ++point) sum += left[point] * right[point];
      wrong += found[product.at(i, j)] != sum;
    }
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    wrong += (i < product.offset || i >= product.end()) && found[i] != 0.5;
  }
  return wrong;
}

template <class Real>
int mistakes(const RowMix& mix, const std::vector<Real>& tile, std::uint32_t count,
             cpu::InstructionSet instruction_set) {
  std::vector<Real> expected = tile;
  for (std::size_t i = 0; i < mix.to_count; ++i) {
    for (std::size_t point = 0; point < padded_count(count); ++point) {
      Real& sum = expected[(mix.to + i) * tile_stride + point] = 0;
      for (std::size_t j = 0; j < mix.from_count; ++j) {
        sum += tile[mix.matrix + (mix.transposed ? j * tile_stride + i : i * tile_stride + j)] *
               tile[(mix.from + j) * tile_stride + point];
      }
    }
  }
  std::vector<Real> found = tile;
  cpu::multiply(mix, found.data(), count, instruction_set);
  int wrong = 0;
  for (std::size_t i = 0; i < found.size(); ++i) wrong += found[i] != expected[i];
  return wrong;
}

TEST_CASE_TEMPLATE("products of rows are exact at every edge of a block", Real, float, double) {
  for (const std::uint32_t count : {0, 1, 7, 16, 27, 255, 256}) {
    const std::vector<Real> tile = whole_tile<Real>(60, count);
    for (const cpu::InstructionSet instruction_set : instruction_sets) {
      CAPTURE(count);
      CAPTURE(instruction_set);
      for (const std::uint32_t left : {0, 1, 2, 3, 4, 9, 17, 38}) {
        CAPTURE(left);
        CHECK(mistakes(RowProduct{2, left, 2, left, 3}, tile, count, instruction_set) == 0);
        for (const std::uint32_t right : {1, 2, 3, 4, 5, 6, 13}) {
          CHECK(mistakes(RowProduct{1, left, 41, right, 5}, tile, count, instruction_set) == 0);
        }
      }
    }
  }
}

TEST_CASE_TEMPLATE("mixes of rows are exact at every edge of a block", Real, float, double) {
  const std::vector<Real> tile = whole_tile<Real>(40, tile_stride);
  for (const std::uint32_t count : {1, 32, 40, 80, 256}) {
    for (const cpu::InstructionSet instruction_set : instruction_sets) {
      for (const std::uint32_t height : {1, 2, 3, 4, 5, 6, 13}) {
        for (const bool transposed : {false, true}) {
          CAPTURE(count);
          CAPTURE(instruction_set);
          CAPTURE(height);
          const RowMix mix{1, transposed, 14, 9, 25, height};
          CHECK(mistakes(mix, tile, count, instruction_set) == 0);
        }
      }
    }
  }
}

TEST_CASE_TEMPLATE("products have the same bits with AVX2 and AVX-512", Real, float, double) {
  const auto results = [](std::uint32_t count, cpu::InstructionSet instruction_set) {
    std::vector<Real> tile(60 * tile_stride);
    for (std::size_t i = 0; i < tile.size(); ++i) tile[i] = static_cast<Real>(std::sin(i));
    cpu::multiply(RowMix{0, false, 20, 19, 40, 17}, tile.data(), count, instruction_set);
    const RowProduct product{40, 17, 20, 19};
    std::vector<Real> products(product.end());
    cpu::multiply(product, tile.data(), count, products.data(), instruction_set);
    return products;
  };
  for (const std::uint32_t count : {5, 203, 256}) {
    CHECK(results(count, cpu::InstructionSet::avx2) == results(count, cpu::InstructionSet::avx512));
  }
}

}  // namespace
}  // namespace advest

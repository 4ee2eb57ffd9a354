// Prints the nanoseconds a sample that one core needs for the product of 231 features by
// themselves, in single precision.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <vector>

#include "kernels/cpu/blas.hpp"

int main() {
  using namespace advest;
  constexpr std::uint32_t k = 231;
  constexpr int rounds = 1200;
  alignas(64) static std::array<float, std::size_t{k} * tile_stride> features;
  std::ranges::fill(features, 0.5F);
  std::vector<float> gram(std::size_t{k} * k);
  const auto began = std::chrono::steady_clock::now();
  for (int round = 0; round < rounds; ++round) {
    cpu::multiply(RowProduct{0, k, 0, k}, features.data(), tile_size, gram.data());
  }
  const std::chrono::duration<double, std::nano> elapsed = std::chrono::steady_clock::now() - began;
  std::printf("%f\n", elapsed.count() / (rounds * tile_size));
}

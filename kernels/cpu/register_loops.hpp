// Sums in registers on SIMD packs, for the instruction set that the including file is compiled for.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../../engine/pass/registers.hpp"
#include "../../engine/pass/tile.hpp"
#include "lane_totals.hpp"
#include "pack.hpp"

namespace advest::cpu {
namespace {

// This loop serves every set of features. `point_weights` is null if all are 1.
template <Side side, bool in_jacobian, class Real>
[[gnu::flatten, gnu::noinline]] void weigh_packs(const FitView& fit, const Pack<Real>* logits,
                                                 std::size_t count, const Real* point_weights,
                                                 Weights<Pack<Real>>* __restrict weights) {
  using N = Pack<Real>;
  Loss<N>::of(fit.loss, fit.lambda)
      .template weigh<side>(logits, count, [&](std::size_t i, const Weights<N>& found) {
        // Copying the pair whole would send it through the stack.
        weights[i].loss.first = found.loss.first;
        weights[i].loss.second = found.loss.second;
        if constexpr (side == Side::fake) weights[i].scaling.first = found.scaling.first;
        if constexpr (in_jacobian) weights[i].scaling.second = found.scaling.second;
      });
  for (std::size_t i = 0; i < count && point_weights != nullptr; ++i) {
    const N weight = N::load(point_weights + i * width<Real>);
    auto& [loss, scaling] = weights[i];
    loss.first *= weight;
    loss.second *= weight;
    if constexpr (side == Side::fake) scaling.first *= weight;
    if constexpr (in_jacobian) scaling.second *= weight;
  }
}

// A run of a tile's packs, as RegisterSums reads them.
template <class Real, std::size_t d, std::size_t pack_count>
class TileRun {
  using N = Pack<Real>;

 public:
  static constexpr std::uint32_t capacity = pack_count;
  static constexpr std::uint32_t register_count = sizeof(N) == 64 ? 24 : 11;

  TileRun(const Tile<Real>& tile, std::size_t first)
      : tile_(tile),
        values_(tile.values + first),
        size_(std::min((padded_count(tile.count) - first) / width<Real>, pack_count)) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t parameter_count() const { return tile_.fit.free_count; }
  [[nodiscard]] bool curved() const { return tile_.fit.curved; }

  [[nodiscard]] N weight(std::size_t i) const { return load(rows().weight, i); }
  [[nodiscard]] std::array<N, d> outcomes(std::size_t i) const {
    return array_of<d>([&](std::size_t c) { return load(rows().columns + c, i); });
  }
  [[nodiscard]] N slope(std::size_t i, std::size_t c, std::size_t j) const {
    return load(rows().outcome_slopes + c * tile_.shape.p + tile_.fit.free[j], i);
  }
  [[nodiscard]] N curvature(std::size_t i, std::size_t c, std::size_t j, std::size_t l) const {
    const std::size_t entry = triangle(tile_.fit.free[l]) + tile_.fit.free[j];
    return load(rows().curvature + c * triangle(tile_.shape.p) + entry, i);
  }

  template <Pass pass, Side side>
  void weigh(const N* logits, Weights<N>* weights) const {
    const Real* const own =
        pass != Pass::variance && tile_.weighted ? place(rows().weight, 0) : nullptr;
    weigh_packs<side, pass == Pass::jacobian, Real>(tile_.fit, logits, size_, own, weights);
  }

 private:
  [[nodiscard]] const Rows& rows() const { return tile_.shape.rows; }
  [[nodiscard]] const Real* place(std::size_t row, std::size_t i) const {
    return values_ + row * tile_stride + i * width<Real>;
  }
  [[nodiscard]] N load(std::size_t row, std::size_t i) const { return N::load(place(row, i)); }

  const Tile<Real>& tile_;
  const Real* values_;
  std::size_t size_;
};

template <class F, Pass pass, Side side, class Real>
[[gnu::flatten, gnu::noinline]] void add_runs(const Tile<Real>& tile, Real* running) {
  using N = Pack<Real>;
  // Runs are short enough to stay in the first-level cache.
  constexpr int order = side == Side::real ? 0 : derivative_order(pass);
  constexpr std::size_t bytes = sizeof(Evaluation<F, order, N>) + sizeof(Weights<N>) + sizeof(N);
  constexpr std::size_t packs =
      std::clamp<std::size_t>(std::bit_floor(20'000 / bytes), 8, tile_size / width<Real>);
  using Run = TileRun<Real, F::d, packs>;
  const FixedDiscriminator<F, N> discriminator(tile.fit.psi, tile.fit.table.bases);
  for (std::size_t first = 0; first < tile.count; first += packs * width<Real>) {
    const Run run(tile, first);
    RegisterSums<F, pass, side, N, Run>(run, reinterpret_cast<N*>(running)).add(discriminator);
  }
}

template <class F, class Real>
[[gnu::flatten]] void add_in_registers(const Sweep& sweep, const Tile<Real>& tile, Real* running) {
  with_constant_sweep(sweep, [&]<Pass pass, Side side> { add_runs<F, pass, side>(tile, running); });
}

// Adding across as many packs at once as a pack has lanes takes a third of the instructions.
template <class Real>
[[gnu::flatten]] void flush(Real* running, std::size_t count, double* totals) {
  using Raw = typename Pack<Real>::Raw;
  for (std::size_t first = 0; first < count; first += width<Real>) {
    Raw* const packs = reinterpret_cast<Raw*>(running) + first;
    std::array<Real, width<Real>> sums;
    lane_totals<Real, width<Real>>(packs).store_unaligned(sums.data());
    ADVEST_UNROLL
    for (std::size_t i = 0; i < width<Real>; ++i) {
      if (first + i < count) totals[first + i] += sums[i];
      packs[i] = Raw(0);
    }
  }
}

}  // namespace
}  // namespace advest::cpu

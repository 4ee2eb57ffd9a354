// A model's SIMD loops, for the instruction set that the including file is compiled for. They are
// flattened and private to that file, so the linker cannot put wide code in place of a baseline
// copy.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../../engine/pass/model_stages.hpp"
#include "../../engine/pass/sums.hpp"
#include "chunk.hpp"
#include "pack.hpp"

namespace advest::cpu {
namespace {

template <class Real>
constexpr std::uint32_t width = Pack<Real>::Raw::size;

// 1 in the lanes that hold one of `count` samples, and 0 beyond them.
template <class Real>
Pack<Real> lane_weights(std::uint32_t count) {
  static constexpr std::array<Real, std::size_t{2} * pack_size_max> ones_then_zeros{
      1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  return Pack<Real>::load(ones_then_zeros.data() +
                          (count < pack_size_max ? pack_size_max - count : 0));
}

template <std::size_t count, class Real>
std::array<Pack<Real>, count> load_columns(Columns<Real> columns, std::size_t row) {
  std::array<Pack<Real>, count> sample;
  ADVEST_UNROLL
  for (std::size_t c = 0; c < count; ++c) {
    sample[c] = Pack<Real>::load(columns.first + c * columns.stride + row);
  }
  return sample;
}

template <class Real, std::size_t count, std::size_t size>
void flush(const std::array<Pack<Real>, count>& sums, std::array<double, size>& totals) {
  ADVEST_UNROLL
  for (std::size_t i = 0; i < count; ++i) {
    totals[i] += PackLanes<Real, xsimd::default_arch>::sum(sums[i].raw);
  }
}

// This loop serves every problem.
template <Side side, class Real>
[[gnu::flatten, gnu::noinline]] void weigh(const Loss<Pack<Real>> loss, const Pack<Real>* logits,
                                           std::uint32_t count,
                                           Weights<Pack<Real>>* __restrict weights) {
  const std::uint32_t packs = divide_up(count, width<Real>);
  loss.template weigh<side>(logits, packs, [&](std::size_t i, const Weights<Pack<Real>>& weight) {
    weights[i].loss = weight.loss;
    if constexpr (side == Side::fake) weights[i].scaling = weight.scaling;
  });
  const Pack<Real> kept = lane_weights<Real>(count - (packs - 1) * width<Real>);
  auto& last = weights[packs - 1];
  last.loss = {kept * last.loss.first, kept * last.loss.second};
  if constexpr (side == Side::fake) {
    last.scaling = {kept * last.scaling.first, kept * last.scaling.second};
  }
}

// Works through a chunk in runs that stay in the first-level cache. Evaluation, weights and sums
// each get a loop of their own, which is what lets each keep its state in registers.
template <class P, Pass pass, Side side, class Real>
[[gnu::flatten, gnu::noinline]] void sum(const Request<P>& request, const Chunk<Real>& given,
                                         Sums<P>& totals) {
  using N = Pack<Real>;
  using Result = typename Evaluator<P, N>::template Result<pass, side>;
  constexpr std::uint32_t run_packs = std::max<std::size_t>(
      std::bit_floor(20'000 / (sizeof(Result) + sizeof(N) + sizeof(Weights<N>))), 8);
  constexpr std::uint32_t run_size = run_packs * width<Real>;
  const Chunk<Real> chunk = given;
  const Evaluator<P, N> evaluator(request);
  const auto loss = Loss<N>::of(request.loss, request.lambda);
  auto sums = zeros<N, sum_count<P>(pass, side)>();
  std::array<Result, run_packs> at;
  std::array<N, run_packs> logits;
  std::array<Weights<N>, run_packs> weights;
  for (std::size_t first = 0; first < chunk.count; first += run_size) {
    const auto left = static_cast<std::uint32_t>(chunk.count - first);
    const std::uint32_t count = left < run_size ? left : run_size;
    const std::size_t packs = divide_up(count, width<Real>);
    for (std::size_t i = 0; i < packs; ++i) {
      const auto sample =
          load_columns<sample_columns<P, side>>(chunk.columns, first + i * width<Real>);
      if constexpr (P::plan().soft()) {
        logits[i] = evaluator.template simulate<side>(sample, at[i]);
      } else {
        logits[i] = evaluator.template evaluate<side>(sample, at[i]);
      }
    }
    if constexpr (P::plan().soft()) {
      for (std::size_t i = 0; i < packs; ++i)
        logits[i] = evaluator.evaluate_steps(logits[i], at[i]);
    }
    weigh<side, Real>(loss, logits.data(), count, weights.data());
    for (std::size_t i = 0; i < packs; ++i) add_leading_sums<pass>(sums, at[i], weights[i]);
    if constexpr (pass == Pass::jacobian) {
      ADVEST_UNROLL
      for (std::size_t j = 0; j < P::p; ++j) {
        for (std::size_t i = 0; i < packs; ++i) add_theta_derivatives(sums, at[i], weights[i], j);
      }
    }
  }
  flush<Real>(sums, totals);
}

template <class P, class Real>
[[gnu::flatten]] void sum_moments(const Request<P>& request, const Chunk<Real>& chunk,
                                  Sums<P>& totals) {
  const Evaluator<P, Pack<Real>> evaluator(request);
  auto sums = zeros<Pack<Real>, sum_count<P>(Pass::moments, Side::real)>();
  for (std::uint32_t row = 0; row < chunk.count; row += width<Real>) {
    evaluator.add_moments(sums, load_columns<P::outcomes>(chunk.columns, row),
                          lane_weights<Real>(chunk.count - row));
  }
  flush<Real>(sums, totals);
}

template <class P, class Real>
constexpr FusedKernels<P, Real> fused_kernels{
    .moments = sum_moments<P, Real>,
    .real_gradient = sum<P, Pass::gradient, Side::real, Real>,
    .fake_gradient = sum<P, Pass::gradient, Side::fake, Real>,
    .fake_jacobian = sum<P, Pass::jacobian, Side::fake, Real>,
    .real_variance = sum<P, Pass::variance, Side::real, Real>,
    .fake_variance = sum<P, Pass::variance, Side::fake, Real>};

template <class M, class Real>
[[gnu::flatten]] void sum_soft_steps(Step step, const FitView& fit, const Chunk<Real>& chunk,
                                     double* totals) {
  using P = Problem<M, Features::soft_steps>;
  Request<P> request{};
  request.psi = slice<double, P::k>(fit.psi, 0);
  request.theta = slice<double, P::p>(fit.theta, 0);
  request.loss = fit.loss;
  request.lambda = fit.lambda;
  for (std::uint32_t i = 0; i < P::placings; ++i) {
    const Basis& basis = fit.table.bases[P::plan().basis(0, i)];
    request.centre[i] = basis.centre;
    request.inverse_scale[i] = basis.inverse_scale;
  }
  Sums<P> sums{};
  fused_kernels<P, Real>.of(step.pass, step.real() ? Side::real : Side::fake)(request, chunk, sums);
  for (std::size_t i = 0; i < sums.size(); ++i) totals[i] += sums[i];
}

template <class M, class Real>
[[gnu::flatten]] void generate_outcomes(const double* theta, const Chunk<Real>& chunk,
                                        Real* outcomes) {
  const auto parameters = slice<Pack<Real>, parameter_count_of<M>>(theta, 0);
  for (std::uint32_t row = 0; row < chunk.count; row += width<Real>) {
    const auto inputs =
        load_columns<latent_count_of<M> + covariate_count_of<M>>(chunk.columns, row);
    const auto values = generate<M>(parameters, inputs);
    ADVEST_UNROLL
    for (std::size_t c = 0; c < values.size(); ++c)
      values[c].store(outcomes + c * chunk_size + row);
  }
}

template <class Real>
Lanes<Pack<Real>> lanes_of(const Tile<Real>& tile) {
  return {tile.values, padded_count(tile.count)};
}

// Each stage takes a copy of its tile, which no store to a row can change.
template <class M, class Real>
[[gnu::flatten]] void run_stage(ModelStage stage, Step step, const Tile<Real> tile) {
  for (const Lane<Pack<Real>> lane : lanes_of(tile)) {
    ModelStages<M, Pack<Real>>(tile.shape, tile.fit, lane).run(stage, step);
  }
}

template <class Real, Model M, Features... fused>
constexpr ModelKernels<Real> model_kernels(Compiled<M, fused...>) {
  ModelKernels<Real> kernels{generate_outcomes<M, Real>, run_stage<M, Real>,
                             Compiled<M, fused...>::template by_kind<const void*>(
                                 []<class P>() -> const void* { return &fused_kernels<P, Real>; }),
                             nullptr};
  if constexpr (Compiled<M, fused...>::fuses_soft_steps)
    kernels.sum_soft_steps = sum_soft_steps<M, Real>;
  return kernels;
}

}  // namespace
}  // namespace advest::cpu

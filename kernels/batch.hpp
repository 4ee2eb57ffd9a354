// The work that a back end is handed, and what it runs on. `Real`, float or double, is the
// precision of per-sample terms; totals, the solver and the results are always double.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../engine/pass/options.hpp"
#include "catalog.hpp"

struct CUstream_st;  // Declared here, so that no header needs the CUDA toolkit for it.

namespace advest {

namespace cpu {
enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };
constexpr Names<3> names(InstructionSet) { return {"baseline", "avx2", "avx512"}; }
}  // namespace cpu

namespace cuda {
using StreamHandle = CUstream_st*;  // The same type as cudaStream_t.
}  // namespace cuda

inline constexpr std::uint32_t n_max = 100'000'000;
inline constexpr std::uint32_t m_max = 1'000'000'000;
inline constexpr std::uint32_t copies_max = 10'000'000;  // Of m / n, with covariates.
inline constexpr std::uint32_t replications_max = 1'000'000'000;
inline constexpr std::uint32_t steps_max = 1'000'000;
inline constexpr std::uint32_t updates_max = 1000;
inline constexpr std::uint32_t step_count_max = 100;  // Of soft steps.

// How passes are summed. `automatic` compresses the samples that it can. `exact` sums
// over every point, and `wide` does so by matrix products even where registers would serve.
enum class Path : std::uint8_t { automatic, wide, exact };

constexpr Names<3> names(Path) { return {"auto", "wide", "exact"}; }

// `count` fits of one problem. Samples are stored fit by fit, and within a fit column by column.
template <class Real>
struct Batch {
  ProblemInfo problem{};
  Options options{};
  std::uint32_t count = 1;
  std::uint32_t n = 0;  // Real points a fit.
  // Generated points a fit; with covariates, a multiple of n. With 0, `adapted` chooses.
  std::uint32_t m = 0;

  std::span<const Real> x{};   // count * columns * n
  std::span<const Real> z{};   // count * latents * m, or empty to have them drawn.
  std::span<const Real> z2{};  // Likewise, for the generator's step in the two-sample scheme.

  // Fit i draws the latents of replication `first_replication + i`.
  std::uint64_t seed = 1;
  std::uint32_t first_replication = 0;

  // In host memory. Empty, or a value for each parameter; NaN lets the model propose one.
  std::span<const double> start{};

  // Empty, or a value for each fit and parameter: the pilot of local-gan and one-step, which is
  // otherwise `start`, and for any method the start where `start` has none. These may be the
  // estimates of an earlier call, even in the buffer that this one is to fill. With covariates or
  // several outcomes, soft steps are placed near these, whatever `start` is.
  std::span<const double> pilots{};

  std::uint64_t held = 0;  // A bit for each parameter that stays at its `start`.
  Path path = Path::automatic;

  // For the errors of `adapted`: empty, or each row's cluster. A cluster's rows are adjacent.
  std::span<const std::uint32_t> clusters{};
  // The rest are for `adapted` as well. Whether there are weights decides the workspace's size.
  bool weighted = false;
  std::span<const Real> weights{};  // If so, count * n positive sampling weights.
  std::uint64_t gaps = 0;  // A bit for each outcome whose NaNs the simulations are to be given too.

  [[nodiscard]] std::size_t feature_count() const { return problem.feature_count(options.method); }
  // The length of psi, or the number of a network's weights.
  [[nodiscard]] std::size_t discriminator_size() const {
    return problem.has_network(options.method) ? problem.plan().weight_count() : feature_count();
  }
  // Of the parameters that are not held.
  [[nodiscard]] std::size_t free_count() const {
    return problem.parameters(options.method).size() -
           static_cast<std::size_t>(std::popcount(held));
  }
  [[nodiscard]] std::size_t estimate_count() const {
    return options.estimand == Estimand::discriminator ? feature_count() : free_count();
  }
};

// `count` real samples to be drawn from a model.
template <class Real>
struct Draw {
  const ModelInfo* model = nullptr;
  std::span<const double> parameters{};  // In host memory.
  std::uint32_t count = 1;
  std::uint32_t n = 0;
  std::span<Real> x{};  // As in Batch. Covariate columns are read, and outcome columns written.
  std::uint64_t seed = 1;
  std::uint32_t first_replication = 0;
};

}  // namespace advest

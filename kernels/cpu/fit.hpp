// Who does which work in a batch of fused fits. A thread takes whole fits, unless they are so large
// that all the threads share one at a time. Either way the order of summation follows from the
// sizes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/math/arena.hpp"
#include "../entries.hpp"
#include "../job.hpp"
#include "chunk.hpp"
#include "pool.hpp"
#include "samples.hpp"

namespace advest::cpu {

inline constexpr std::uint32_t slice_count_max = 512;

struct Plan {
  bool shared;              // All threads work on one fit.
  std::size_t cache_count;  // One for each fit in progress.
  std::size_t slot_size;
  std::size_t slot_count;  // In each cache.
};

template <class P, class Real>
Plan plan_with_full_caches(const Batch<Real>& batch, std::size_t threads) {
  const bool shared = std::max(batch.n, batch.m) >= shared_fit_size_min;
  return {.shared = shared,
          .cache_count = shared || batch.count == 1 ? 1 : threads,
          .slot_size = P::latents * slot_length(batch.m),
          .slot_count = std::size_t{drawn_role_count(batch)} * chunk_count(batch.m)};
}

template <class P, class Real>
struct Workspace {
  std::span<Sums<P>> slices;
  std::span<Real> caches;

  static Workspace carve(Arena& arena, const Plan& plan) {
    return {.slices = arena.take<Sums<P>>(plan.shared ? slice_count_max : 0),
            .caches = arena.take<Real>(plan.cache_count * plan.slot_count * plan.slot_size)};
  }
};

template <class P, class Real>
WorkspaceSize workspace_size(const Batch<Real>& batch, std::size_t threads) {
  Plan plan = plan_with_full_caches<P>(batch, threads);
  const std::size_t useful = bytes_needed<Workspace<P, Real>>(plan);
  plan.slot_count = 0;
  return {.minimum = bytes_needed<Workspace<P, Real>>(plan), .useful = useful};
}

// One fit, from its first pass to its results.
template <class P, class Real>
class Fit {
 public:
  // With a pool, each sweep is cut into slices whose sums go to `slices`.
  Fit(const Job<P, Real>& job, std::uint32_t index, const Machine<Real>& machine,
      std::span<Real> cache, Pool* pool, std::span<Sums<P>> slices)
      : job_(job),
        index_(index),
        kernels_(*static_cast<const FusedKernels<P, Real>*>(
            machine.model.fused[static_cast<std::size_t>(P::plan().kind)])),
        samples_(job, index, machine.common, cache),
        solver_(job.begin(index)),
        threads_(machine.pool),
        pool_(pool),
        slices_(slices) {}

  void run() {
    if (pool_ == nullptr) {
      for (std::size_t slot = 0; slot < samples_.slot_count(); ++slot) samples_.fill_slot(slot);
    } else {
      pool_->for_each(samples_.slot_count(),
                      [&](std::size_t slot, std::size_t) { samples_.fill_slot(slot); });
    }
    while (solver_.running() && !threads_.stopped()) {
      totals_ = {};
      run_pass(solver_.request().pass, generated_role_count(job_.setup.options), *this);
      solver_.advance(totals_, job_.results, index_ == 0);
    }
    solver_.write(job_.results, index_);
  }

  template <Pass pass, Side side>
  void sweep(Role role) {
    const Extent extent = side == Side::real ? Extent{job_.setup.n} : solver_.request().generated;
    const std::uint32_t chunks = chunk_count(extent.rows);
    const auto sum_chunks = [&](std::uint32_t first, std::uint32_t end, Sums<P>& sums) {
      for (std::uint32_t chunk = first; chunk < end; ++chunk) {
        const Piece piece = Piece::of(extent, chunk_size, chunk);
        typename Samples<P, Real>::Spare spare;
        const Columns<Real> columns = side == Side::real ? samples_.outcomes(piece, spare)
                                                         : samples_.latents(role, piece, spare);
        kernels_.of(pass, side)(solver_.request(), {columns, piece.count}, sums);
      }
    };
    Sums<P>& total = totals_[static_cast<std::size_t>(role)];
    if (pool_ == nullptr) return sum_chunks(0, chunks, total);

    const std::uint32_t per_slice = divide_up(chunks, slice_count_max);
    const auto slices = slices_.first(divide_up(chunks, per_slice));
    pool_->for_each(slices.size(), [&](std::size_t slice, std::size_t) {
      const auto first = static_cast<std::uint32_t>(slice) * per_slice;
      Sums<P> sums{};  // Local, or neighbouring slices would fight over a cache line.
      sum_chunks(first, std::min(first + per_slice, chunks), sums);
      slices[slice] = sums;
    });
    for (const Sums<P>& slice : slices) {
      for (std::size_t i = 0; i < total.size(); ++i) total[i] += slice[i];
    }
  }

 private:
  const Job<P, Real>& job_;
  std::uint32_t index_;
  const FusedKernels<P, Real>& kernels_;
  Samples<P, Real> samples_;
  FusedFit<P> solver_;
  Totals<P> totals_{};
  const Pool& threads_;
  Pool* pool_;
  std::span<Sums<P>> slices_;
};

template <class P, class Real>
void fit(const Machine<Real>& machine, const Batch<Real>& batch, const Results& results,
         std::span<std::byte> memory) {
  Plan plan = plan_with_full_caches<P>(batch, machine.pool.size());
  const WorkspaceSize size = workspace_size<P>(batch, machine.pool.size());
  if (memory.size() < size.useful) {
    const std::size_t spare =
        memory.size() - std::min(memory.size(), size.minimum + Arena::alignment);
    plan.slot_count = spare / (plan.cache_count * plan.slot_size * sizeof(Real));
  }
  Arena arena(memory);
  const auto workspace = Workspace<P, Real>::carve(arena, plan);
  const auto job = Job<P, Real>::of(batch, results);
  const auto run = [&](std::size_t index, std::size_t worker) {
    const std::size_t cache_size = plan.slot_count * plan.slot_size;
    Fit<P, Real>(job, static_cast<std::uint32_t>(index), machine,
                 workspace.caches.subspan(worker * cache_size, cache_size),
                 plan.shared ? &machine.pool : nullptr, workspace.slices)
        .run();
  };
  if (plan.shared) {
    for (std::size_t index = 0; index < batch.count && !machine.pool.stopped(); ++index)
      run(index, 0);
  } else {
    machine.pool.for_each(batch.count, run);
  }
}

}  // namespace advest::cpu

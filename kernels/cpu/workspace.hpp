// How a batch's threads and memory are shared out. None of it changes a result's bits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "../../engine/math/arena.hpp"
#include "../job.hpp"
#include "accumulator.hpp"
#include "backend.hpp"
#include "row_placer.hpp"

namespace advest::cpu {

// A sweep is cut into slices by its size alone, and their sums are added in order.
struct Slices {
  static constexpr std::uint32_t size_min = 8192;  // In points.
  static constexpr std::uint32_t count_max = 256;

  std::uint32_t pieces;
  std::uint32_t pieces_each;

  explicit Slices(Extent extent, std::uint32_t least_size = size_min)
      : pieces(Piece::total(extent)),
        pieces_each(std::max(least_size / tile_size, divide_up(pieces, count_max))) {}

  [[nodiscard]] std::uint32_t count() const { return divide_up(pieces, pieces_each); }
  [[nodiscard]] Slice operator[](std::uint32_t index) const {
    return {index * pieces_each, std::min((index + 1) * pieces_each, pieces)};
  }
};

template <class Real>
struct ThreadBuffers {
  typename Accumulator<Real>::Buffers accumulator;
  std::span<double> slice_sums;

  // Threads that share a fit take several slices each at a time, or waking them would cost more
  // than their work.
  static ThreadBuffers carve(Arena& arena, const Job<Real>& job, bool shared) {
    const std::size_t size =
        std::max(job.plan.sum_count(), bin_moment_count * job.plan.bin_count_max());
    return {Accumulator<Real>::Buffers::carve(arena, job.plan),
            arena.take<double>(shared ? std::max<std::size_t>(size, 8192) : size)};
  }
};

template <class Real>
struct FitBuffers {
  std::span<std::byte> fit;
  std::span<double> sorted;
  std::span<std::byte> row_placer;
  std::span<double> row_placement;
  std::span<double> bin_moments;
  std::span<Real> nodes;  // For each role.
  std::span<Real> cache;  // The first `cached` latents of each column of each drawn sample.

  static FitBuffers carve(Arena& arena, const Job<Real>& job, std::size_t cached) {
    return {
        .fit = arena.take<std::byte>(Fit::bytes(job.plan)),
        .sorted = arena.take<double>(job.sorted_size()),
        .row_placer = arena.take<std::byte>(row_placer_bytes<Real>(job.plan)),
        .row_placement = arena.take<double>(job.plan.row_placement_size()),
        .bin_moments = arena.take<double>(bin_moment_count * job.plan.bin_count_max()),
        .nodes = arena.take<Real>(role_count * Nodes<Real>::memory_size(job.plan.bin_count_max())),
        .cache = arena.take<Real>(cached * job.plan.shape.latents * job.drawn_count())};
  }
};

// Draws come in whole blocks, so the cache's copies are a whole number of blocks apart.
constexpr std::size_t cached_copy_stride(Extent extent) {
  return std::size_t{divide_up(extent.rows, draw_block_size)} * draw_block_size;
}

// Each thread takes whole fits, unless they are so few or so large that all share one at a time.
template <class Real>
class Workspace {
 public:
  Workspace(const Job<Real>& job, std::uint32_t fit_count, std::size_t threads) : job_(job) {
    const Setup& setup = job.plan.setup;
    const std::uint32_t size = std::max(setup.n, setup.m);
    shared_ = size >= shared_fit_size_min || (fit_count < threads && size > Slices::size_min);
    threads_ = shared_ ? threads : std::clamp<std::size_t>(fit_count, 1, threads);
    cached_ = cached_copy_stride(setup.subsample(0)) * setup.subsample(0).copies;
    thread_bytes_ = bytes_needed<ThreadBuffers<Real>>(job, shared_);
    fit_bytes_ = bytes_needed<FitBuffers<Real>>(job, cached_);
  }

  [[nodiscard]] WorkspaceSize size() const {
    return {thread_bytes_ + bytes_needed<FitBuffers<Real>>(job_, 0U),
            threads_ * thread_bytes_ + fits_at_once() * fit_bytes_};
  }

  // Short of memory, it gives up cached latents first, and then threads.
  void use(std::span<std::byte> memory) {
    memory_ = memory;
    const auto [minimum, useful] = size();
    if (memory.size() >= useful) return;
    threads_ =
        std::min(threads_, 1 + (memory.size() - minimum) / (shared_ ? thread_bytes_ : minimum));
    const std::size_t room = (memory.size() - threads_ * thread_bytes_) / fits_at_once();
    const std::size_t point_bytes = job_.plan.shape.latents * job_.drawn_count() * sizeof(Real);
    const std::size_t taken = std::min(room, minimum - thread_bytes_ + Arena::alignment);
    cached_ = std::min(
        cached_, (room - taken) / std::max<std::size_t>(point_bytes, 1) / tile_size * tile_size);
    fit_bytes_ = bytes_needed<FitBuffers<Real>>(job_, cached_);
  }

  [[nodiscard]] bool shared() const { return shared_; }
  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] std::size_t fits_at_once() const { return shared_ ? 1 : threads_; }
  [[nodiscard]] std::size_t cached() const { return cached_; }

  [[nodiscard]] ThreadBuffers<Real> of_thread(std::size_t index) const {
    Arena arena(memory_.subspan(index * thread_bytes_));
    return ThreadBuffers<Real>::carve(arena, job_, shared_);
  }
  [[nodiscard]] FitBuffers<Real> of_fit(std::size_t index) const {
    Arena arena(memory_.subspan(threads_ * thread_bytes_ + index * fit_bytes_));
    return FitBuffers<Real>::carve(arena, job_, cached_);
  }

 private:
  const Job<Real>& job_;
  bool shared_;
  std::size_t threads_;
  std::size_t cached_;
  std::size_t thread_bytes_;
  std::size_t fit_bytes_;
  std::span<std::byte> memory_;
};

}  // namespace advest::cpu

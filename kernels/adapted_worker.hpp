// What takes an AdaptedJob's fits in turn: a thread of a CPU, or the leader of a GPU's warp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>

#include "../engine/adapted/estimator.hpp"
#include "../engine/adapted/row_placer.hpp"
#include "adapted_job.hpp"

namespace advest {

// The simulator always runs in double precision, since a probe may be a tiny share of an outcome.
class WideRows {
 public:
  ADVEST_HD WideRows(const AdaptedJob& job, Arena& arena)
      : job_(job),
        n_(job.plan.setup.n),
        size_(std::size_t{job.plan.shape.plan.columns()} * n_),
        columns_(arena.take<double>(job.single ? size_ : 0).data()),
        weights_(arena.take<double>(job.single && job.plan.weighted ? n_ : 0).data()) {}

  ADVEST_HD adapted::Observed of(std::size_t fit) const {
    return {{widened(job_.x, fit, size_, columns_), n_},
            n_,
            job_.clusters,
            job_.plan.weighted ? widened(job_.weights, fit, n_, weights_) : nullptr};
  }

 private:
  ADVEST_HD const double* widened(const void* all, std::size_t fit, std::size_t size,
                                  double* room) const {
    if (!job_.single) return static_cast<const double*>(all) + fit * size;
    for (std::size_t i = 0; i < size; ++i) room[i] = static_cast<const float*>(all)[fit * size + i];
    return room;
  }

  const AdaptedJob& job_;
  std::uint32_t n_;
  std::size_t size_;
  double* columns_;
  double* weights_;
};

class FittingWorker {
 public:
  ADVEST_HD FittingWorker(const AdaptedJob& job, const adapted::Machine& machine, Arena& arena)
      : job_(job), estimator_(job.plan, machine, arena), rows_(job, arena) {}

  ADVEST_HD void run(std::uint32_t fit) {
    Stream stream = job_.first_stream;
    stream.replication += fit;
    estimator_.fit(rows_.of(fit), job_.pilot(fit), stream);
    estimator_.write(job_.results, fit);
  }

 private:
  const AdaptedJob& job_;
  adapted::Estimator estimator_;
  WideRows rows_;
};

// It serves one fit, since placing changes which features its estimator lists.
class PlacingWorker {
 public:
  ADVEST_HD PlacingWorker(const AdaptedJob& job, const adapted::Machine& machine, Arena& arena)
      : job_(job), placer_(job.plan, machine, arena), rows_(job, arena) {}

  ADVEST_HD void run(std::uint32_t fit) {
    placer_.place(rows_.of(fit), job_.pilot(fit),
                  job_.placements + fit * job_.plan.row_placement_size());
  }

 private:
  const AdaptedJob& job_;
  adapted::RowPlacer placer_;
  WideRows rows_;
};

// The worker itself lies in `memory`, where a GPU's other threads can read it.
template <class Worker>
ADVEST_HD Worker& make_worker(const AdaptedJob& job, const adapted::Machine& machine,
                              std::span<std::byte> memory) {
  Arena arena(memory);
  Worker* const place = arena.take<Worker>(1).data();
  return *new (place) Worker(job, machine, arena);
}

template <class Worker>
std::size_t bytes_of_worker(const AdaptedJob& job) {
  Arena arena = Arena::counting();
  arena.take<Worker>(1);
  const adapted::Machine unused{};
  [[maybe_unused]] const Worker counted(job, unused, arena);
  return arena.bytes_used();
}

}  // namespace advest

// A batch for the default method, as plain values and pointers, fit to be a kernel's argument. It
// is either fitted, or has its soft steps placed for one of the paper's methods.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "../engine/adapted/plan.hpp"
#include "job.hpp"

namespace advest {

// The rows of a model's own features are the same in every pass over real points.
inline constexpr Sweep own_features_sweep{Pass::variance, Role::real};

struct AdaptedJob {
  adapted::Plan plan;
  std::uint32_t count;
  bool single;  // The precision of the next two.
  const void* x;
  const void* weights = nullptr;
  const std::uint32_t* clusters = nullptr;
  const double* pilots = nullptr;
  Stream first_stream{};
  Results results{};
  bool places = false;
  double* placements = nullptr;  // In the place of results: each fit's RowPlacement.

  template <class Real>
  static AdaptedJob of(const Batch<Real>& batch, const Results& results = {}) {
    const ModelInfo& model = *batch.problem.model;
    const bool own = batch.problem.features == Features::own;
    const Job<Real> job = Job<Real>::of(batch);
    return {.plan = {job.plan, own ? static_cast<std::uint32_t>(model.own_features) : 0,
                     model.route == Route::black_box, model.series.has_value(),
                     model.series ? model.series->burn : 0, model.entries->order_max > 0,
                     batch.weighted, batch.gaps},
            .count = batch.count,
            .single = std::is_same_v<Real, float>,
            .x = job.x,
            .weights = batch.weighted ? batch.weights.data() : nullptr,
            .clusters = batch.clusters.empty() ? nullptr : batch.clusters.data(),
            .pilots = job.pilots,
            .first_stream = job.stream(0, Role::fake),
            .results = results};
  }

  template <class Real>
  static AdaptedJob to_place(const FitPlan& plan, std::uint32_t count, const Real* x,
                             const double* pilots, double* placements) {
    return {.plan = adapted::Plan::to_place(plan, pilots != nullptr),
            .count = count,
            .single = std::is_same_v<Real, float>,
            .x = x,
            .pilots = pilots,
            .places = true,
            .placements = placements};
  }

  [[nodiscard]] ADVEST_HD const double* pilot(std::size_t fit) const {
    return pilots == nullptr ? nullptr : pilots + fit * plan.shape.p;
  }
};

// The memory of one thread or warp that works on it.
std::size_t worker_bytes(const AdaptedJob& job);

}  // namespace advest

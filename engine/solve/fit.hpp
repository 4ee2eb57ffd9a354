// One fit, in one block of memory: its features, its solver and a pass's sums. A back end takes it
// through Placement's phases, has the model propose a start, and then drives it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <new>

#include "../features/placement.hpp"
#include "../pass/products.hpp"
#include "solver.hpp"

namespace advest {

// All that the fits of a batch have in common, as plain values that a kernel can be handed.
struct FitPlan {
  Setup setup;
  Shape shape;
  std::uint32_t placing_rows;  // Of the sample that places the features: n, except in theory.
  std::uint32_t free_count;
  std::array<std::uint8_t, parameter_count_max> free;  // The parameters that are not held.
  std::array<double, parameter_count_max> lower;
  std::array<double, parameter_count_max> upper;
  std::array<double, parameter_count_max> start;  // NaN where there is none.
  std::array<Latent, latent_count_max> latents;   // What each column of latents is drawn from.
  bool compressed = false;                        // Its samples may be replaced by nodes.
  bool by_rows = false;  // Its sums over copies may be those of row_sums.hpp.
  bool curved;           // The outcomes have second derivatives in theta.

  [[nodiscard]] constexpr Layout layout() const { return {shape.k, free_count}; }

  // In doubles.
  [[nodiscard]] constexpr std::size_t row_placement_size() const {
    return PlacedRows::size(shape.plan, shape.p, placing_rows);
  }
  [[nodiscard]] constexpr PlacedRows placed_rows(const double* memory) const {
    return PlacedRows::at(memory, shape.plan, shape.p, placing_rows);
  }

  // The most bins that a sample is compressed by.
  [[nodiscard]] std::size_t bin_count_max() const {
    if (!compressed) return 0;
    const double refinement = bin_refinement(setup.n);
    return std::max<std::size_t>({Grid::of_latent(latents[0], refinement).count,
                                  Grid::of_data(0, 1, refinement).count,
                                  Nodes<double>::run_count_max(setup.n, refinement)});
  }

  // Of one sweep. A network's have no more sums than products.
  [[nodiscard]] ADVEST_HD std::size_t sum_count() const {
    return shape.plan.network() ? Products::size_max(shape) : layout().size();
  }
};

// Where a model is to write its start. `theta` is null if the fit has already ended.
struct Proposal {
  DataSummary data;
  double* theta;
};

class Fit {
 public:
  Fit(const Fit&) = delete;
  Fit& operator=(const Fit&) = delete;

  // A multiple of alignof(double), which is also what `memory` needs below.
  static std::size_t bytes(const FitPlan& plan) {
    Arena arena = Arena::counting(alignof(double));
    const Fit counted(plan, arena, nullptr);
    return sizeof(Fit) +
           (arena.bytes_used() + sizeof(double) - 1) / sizeof(double) * sizeof(double);
  }

  ADVEST_HD static Fit& place(const FitPlan& plan, std::byte* memory, std::size_t size,
                              Helpers* helpers = nullptr) {
    Arena arena({memory + sizeof(Fit), size - sizeof(Fit)}, alignof(double));
    return *new (memory) Fit(plan, arena, helpers);
  }

  [[nodiscard]] ADVEST_HD Rule rule() const { return solver_.rule(); }
  [[nodiscard]] ADVEST_HD bool running() const { return solver_.running(); }
  [[nodiscard]] ADVEST_HD const Search<dynamic, dynamic>& search() const {
    return solver_.search();
  }

  template <class Real>
  ADVEST_HD void survey(const Real* x, double* sorted) {
    note(placement_.survey(x, sorted));
  }
  template <class MomentsOf>
  ADVEST_HD void survey(const MomentsOf& moments_of_column) {
    note(placement_.survey(moments_of_column));
  }
  template <class Real>
  ADVEST_HD void find_residuals(const Real* x, PlacedRows rows, double* sorted) {
    if (running()) note(placement_.find_residuals(x, rows, sorted));
  }
  ADVEST_HD void place_steps(const double* sorted) {
    if (running()) placement_.place_steps(sorted);
  }

  [[nodiscard]] ADVEST_HD Proposal proposal() const {
    return {placement_.summary(), running() ? proposal_ : nullptr};
  }

  // `pilot` is null, or this fit's own value for each parameter. `stream` is its real sample's.
  ADVEST_OUTLINE void begin(const FitPlan& plan, const double* pilot, const Stream& stream) {
    if (!running()) return;
    if (shape_.plan.network()) solver_.draw_weights(shape_.plan, stream);
    const Method method = plan.setup.options.method;
    for (std::size_t j = 0; j < shape_.p; ++j) {
      if (shape_.plan.by_model()) proposal_[j] = placement_.table().rows.theta[j];
      pilot_[j] = pilot == nullptr ? plan.start[j] : pilot[j];
      if (uses_pilot(method) && !(pilot_[j] > plan.lower[j] && pilot_[j] < plan.upper[j])) {
        return solver_.stop(Status::bad_pilot);
      }
      theta_[j] =
          std::isnan(plan.start[j]) || method == Method::one_step ? pilot_[j] : plan.start[j];
      if (std::isnan(theta_[j])) theta_[j] = proposal_[j];
    }
    for (std::size_t j = 0; j < free_count_; ++j) {
      const std::size_t own = free_[j];
      solver_.set_parameter(j, plan.lower[own], plan.upper[own], theta_[own], proposal_[own]);
    }
    solver_.begin(placement_.offset(), plan.compressed);
  }

  [[nodiscard]] ADVEST_HD FitView view() {
    return {.theta = theta_,
            .psi = solver_.discriminator().data(),
            .pilot = pilot_,
            .table = placement_.table(),
            .loss = solver_.loss(),
            .lambda = solver_.setup().lambda(),
            .unit = placement_.summary().sd[0],
            .noise = solver_.setup().options.noise,
            .flat = flat_,
            .curved = curved_ && !flat_,
            .free = free_.data(),
            .free_count = free_count_};
  }

  // Where a sweep leaves its `sum_count` sums. They begin at zero.
  [[nodiscard]] ADVEST_HD double* sums(Role role) const {
    return sums_ + static_cast<std::size_t>(role) * sum_count_;
  }

  // After a pass's sweeps.
  ADVEST_OUTLINE void advance(const Results& results, bool traced) {
    if (shape_.plan.weights() > 0 && search().pass != Pass::variance) hold_unused_features();
    solver_.advance({sums(Role::real), sums(Role::fake), sums(Role::second)}, results, traced);
    for (std::size_t i = 0; i < role_count * sum_count_; ++i) sums_[i] = 0;
    for (std::size_t j = 0; j < free_count_; ++j) theta_[free_[j]] = search().point.theta[j];
    flat_ = dot(search().point.psi, search().point.psi) == 0;
  }

  // Ends the fit where it stands, with no standard errors.
  ADVEST_HD void abandon() { solver_.stop(Status::unfinished); }

  ADVEST_HD void write(const Results& results, std::size_t fit) {
    solver_.write(results, fit, [&](Vector<dynamic>& psi) {
      if (shape_.plan.polynomial()) in_data_units(shape_.plan, placement_.table().bases, psi);
      for (std::size_t i = 0; i < psi.size() && shape_.form == Form::scores; ++i)
        psi[i] *= view().unit;
    });
    if (shape_.plan.by_model() && search().status == Status::converged) floor_errors(results, fit);
  }

 private:
  ADVEST_OUTLINE Fit(const FitPlan& plan, Arena& arena, Helpers* helpers)
      : shape_(plan.shape),
        free_(plan.free),
        free_count_(plan.free_count),
        sum_count_(plan.sum_count()),
        curved_(plan.curved),
        placement_(shape_.plan, plan.placing_rows, arena),
        solver_(plan.setup, {shape_.k, &arena, helpers}, {free_count_, &arena, helpers}),
        theta_(arena.make<double>(shape_.p)),
        pilot_(arena.make<double>(shape_.p)),
        proposal_(arena.make<double>(shape_.p + 1)),  // With room for an unused normaliser.
        sums_(arena.make<double>(role_count * sum_count_)) {}

  // A weight that the model does not need is 0 in every row, and so are its features. A 1 on the
  // Hessian's diagonal holds their coefficients at 0, and touches no other.
  ADVEST_HD void hold_unused_features() {
    const Layout at{shape_.k, free_count_};
    for (std::size_t i = 1; i < shape_.k; ++i) {
      double& real = sums(Role::real)[at.entry(i, i)];
      const bool unused = shape_.plan.is_weight(placement_.table().terms[i].first) && real == 0 &&
                          sums(Role::fake)[at.entry(i, i)] == 0;
      if (unused) real = solver_.setup().n;
    }
  }

  // The sandwich is too small when a few rows decide a parameter. If the model is right, nothing is
  // more precise than the default method. The correlations stay as they are.
  ADVEST_HD void floor_errors(const Results& results, std::size_t fit) const {
    const Options& options = solver_.setup().options;
    if (!options.floors_errors || options.goal != Goal::estimate ||
        options.estimand != Estimand::generator)
      return;
    const std::size_t p = free_count_;
    const double noise = options.stratified() ? 0 : 1 / solver_.setup().lambda();
    for (std::size_t j = 0; j < p; ++j) {
      double& error = results.standard_errors[fit * p + j];
      const double factor = placement_.table().rows.errors[free_[j]] * std::sqrt(1 + noise) / error;
      if (!(factor > 1 && factor < infinity)) continue;
      error *= factor;
      for (std::size_t l = 0; l < p && !results.covariances.empty(); ++l) {
        results.covariances[(fit * p + j) * p + l] *= factor;
        results.covariances[(fit * p + l) * p + j] *= factor;
      }
    }
  }

  ADVEST_HD void note(Placement::Fault fault) {
    if (fault.status != Status::not_run) solver_.stop(fault.status, fault.culprit);
  }

  Shape shape_;
  std::array<std::uint8_t, parameter_count_max> free_;
  std::size_t free_count_;
  std::size_t sum_count_;
  bool curved_;
  Placement placement_;
  Solver solver_;
  double* theta_;  // With any that are held.
  double* pilot_;
  double* proposal_;
  double* sums_;
  bool flat_ = true;
};

}  // namespace advest

// One wide fit, in one block of memory: its features, its solver and its running sums. A back end
// takes it through Placement's phases, has the model propose a start, and then makes its passes.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <new>

#include "../features/placement.hpp"
#include "../pass/assembler.hpp"
#include "solver.hpp"

namespace advest {

// What every wide fit of a batch has in common.
struct WideSetup {
  Setup setup;
  Shape shape;
  std::uint32_t placing_rows;  // Of the sample that places the features: n, except in theory.
  std::uint32_t free_count;
  std::array<std::uint8_t, parameter_count_max> free;  // The parameters that are not held.
  std::array<double, parameter_count_max> lower;
  std::array<double, parameter_count_max> upper;
  std::array<double, parameter_count_max> start;  // NaN where there is none.
};

// Where a model is to write its start. `theta` is null if the fit has already ended.
struct Proposal {
  DataSummary data;
  double* theta;
};

class WideFit {
 public:
  WideFit(const WideFit&) = delete;
  WideFit& operator=(const WideFit&) = delete;

  // A multiple of alignof(double), which is also what `memory` needs below.
  static std::size_t bytes(const WideSetup& wide) {
    Arena arena = Arena::counting(alignof(double));
    const WideFit counted(wide, arena);
    return sizeof(WideFit) + arena.bytes_used() + 1;
  }

  ADVEST_HD static WideFit& place(const WideSetup& wide, std::byte* memory, std::size_t size) {
    Arena arena({memory + sizeof(WideFit), size - sizeof(WideFit)}, alignof(double));
    return *new (memory) WideFit(wide, arena);
  }

  [[nodiscard]] ADVEST_HD bool running() const { return solver_.running(); }
  [[nodiscard]] ADVEST_HD const Search<dynamic, dynamic>& search() const {
    return solver_.search();
  }
  [[nodiscard]] ADVEST_HD Extent generated() const { return solver_.generated(); }

  template <class Real>
  ADVEST_HD void survey(const Real* x, double* sorted) {
    note(placement_.survey(x, sorted));
  }
  template <class Real>
  ADVEST_HD void regress(const Real* x, double* sorted) {
    if (running()) note(placement_.regress(x, sorted));
  }
  ADVEST_HD void place_steps(const double* sorted) {
    if (running()) placement_.place_steps(sorted);
  }

  [[nodiscard]] ADVEST_HD Proposal proposal() const {
    return {placement_.summary(), running() ? proposal_ : nullptr};
  }

  // `pilot` is null, or this fit's own value for each parameter. `stream` is its real sample's.
  ADVEST_OUTLINE void begin(const WideSetup& wide, const double* pilot, const Stream& stream) {
    if (!running()) return;
    if (shape_.plan.network()) solver_.draw_weights(shape_.plan, stream);
    const Method method = wide.setup.options.method;
    for (std::size_t j = 0; j < shape_.p; ++j) {
      pilot_[j] = pilot == nullptr ? wide.start[j] : pilot[j];
      if (uses_pilot(method) && !(pilot_[j] > wide.lower[j] && pilot_[j] < wide.upper[j])) {
        return solver_.stop(Status::bad_pilot);
      }
      theta_[j] =
          std::isnan(wide.start[j]) || method == Method::one_step ? pilot_[j] : wide.start[j];
      if (std::isnan(theta_[j])) theta_[j] = proposal_[j];
    }
    for (std::size_t j = 0; j < free_count_; ++j) {
      const std::size_t own = free_[j];
      solver_.set_parameter(j, wide.lower[own], wide.upper[own], theta_[own], proposal_[own]);
    }
    solver_.begin(placement_.offset());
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
            .flat = flat_};
  }

  // Where a sweep adds its tiles' products. They begin at zero.
  [[nodiscard]] ADVEST_HD double* products(Role role) const {
    return products_ + static_cast<std::size_t>(role) * product_count_;
  }
  [[nodiscard]] ADVEST_HD Layout layout() const { return {shape_.k, free_count_}; }
  [[nodiscard]] ADVEST_HD double* sums(Role role) const {
    return sums_ + static_cast<std::size_t>(role) * sum_count();
  }
  [[nodiscard]] ADVEST_HD Assembler assembler() const {
    return {shape_, placement_.table(), free_.data(), free_count_};
  }

  // After a pass's sweeps.
  ADVEST_HD void advance(const Results& results, bool traced) {
    const Pass pass = search().pass;
    for (std::uint32_t index = 0; index < role_count; ++index) {
      const Step step{pass, static_cast<Role>(index)};
      if (!sweeps(solver_.setup(), pass, step.role)) continue;
      double* const values = products(step.role);
      assembler().assemble(step, values, sums(step.role));
      for (std::size_t i = Products(shape_, step).size(); i-- > 0;) values[i] = 0;
    }
    advance_from_sums(results, traced);
  }

  ADVEST_OUTLINE void advance_from_sums(const Results& results, bool traced) {
    solver_.advance({sums(Role::real), sums(Role::fake), sums(Role::second)}, results, traced);
    for (std::size_t i = role_count * sum_count(); i-- > 0;) sums_[i] = 0;
    for (std::size_t j = 0; j < free_count_; ++j) theta_[free_[j]] = search().point.theta[j];
    flat_ = dot(search().point.psi, search().point.psi) == 0;
  }

  // Ends the fit where it stands, with no standard errors.
  ADVEST_HD void abandon() { solver_.stop(Status::unfinished); }

  ADVEST_HD void write(const Results& results, std::size_t fit) {
    solver_.write(results, fit, [&](Vector<dynamic>& psi) {
      placement_.in_data_units(psi);
      for (std::size_t i = 0; i < psi.size() && shape_.form == Form::scores; ++i)
        psi[i] *= view().unit;
    });
  }

 private:
  ADVEST_HD WideFit(const WideSetup& wide, Arena& arena)
      : shape_(wide.shape),
        free_(wide.free),
        free_count_(wide.free_count),
        product_count_(Products::size_max(shape_)),
        placement_(shape_, wide.placing_rows, arena),
        solver_(wide.setup, {shape_.k, &arena}, {free_count_, &arena}),
        theta_(arena.make<double>(shape_.p)),
        pilot_(arena.make<double>(shape_.p)),
        proposal_(arena.make<double>(shape_.p + 1)),  // With room for an unused normaliser.
        products_(
            arena.make<double>((1 + generated_role_count(wide.setup.options)) * product_count_)),
        sums_(arena.make<double>(role_count * sum_count())) {}

  // Of one sample. A network's passes have no more sums than products.
  [[nodiscard]] ADVEST_HD std::size_t sum_count() const {
    return shape_.plan.network() ? product_count_ : layout().size();
  }

  ADVEST_HD void note(Placement::Fault fault) {
    if (fault.status != Status::not_run) solver_.stop(fault.status, fault.culprit);
  }

  Shape shape_;
  std::array<std::uint8_t, parameter_count_max> free_;
  std::size_t free_count_;
  std::size_t product_count_;
  Placement placement_;
  Solver<dynamic, dynamic> solver_;
  double* theta_;  // With any that are held.
  double* pilot_;
  double* proposal_;
  double* products_;
  double* sums_;
  bool flat_ = true;
};

}  // namespace advest

// The state of a fit that one kernel solves whole. Its model has no covariates and its features are
// a polynomial, so every size is fixed at compile time and it fits in a block's shared memory.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>

#include "../../engine/features/moments.hpp"
#include "../../engine/pass/fixed_features.hpp"
#include "../../engine/solve/solver.hpp"
#include "../job.hpp"

namespace advest::cuda {

template <Model M, Features kind>
struct Problem : FixedFeatures<kind, outcome_count_of<M>> {
  using Declared = M;
  static constexpr std::size_t latents = latent_count_of<M>;
  static constexpr std::size_t p = parameter_count_of<M>;
  static constexpr bool approaches = !requires { requires M::starts_at_moments; };

  static constexpr std::size_t sum_count(Pass pass, Side side) {
    if (pass == Pass::moments) return 2 * Problem::d;
    return Layout{Problem::k, p}.used(pass, side == Side::real);
  }
};

template <class P>
inline constexpr std::size_t sum_count_max = P::sum_count(Pass::jacobian, Side::fake);

// One pass's sums, by Role. Those that the pass does not compute are zero.
template <class P>
using Totals = std::array<std::array<double, sum_count_max<P>>, role_count>;

// Its first pass finds the real sample's moments, which place the features and give the start.
template <class P>
class FusedFit {
  static constexpr std::size_t d = P::d;

 public:
  template <class Real>
  ADVEST_INLINE FusedFit(const Job<Real>& job, std::size_t fit) : solver_(job.plan.setup) {
    ADVEST_UNROLL
    for (std::size_t c = 0; c < d; ++c) origin_[c] = job.real_columns(fit)[c * job.plan.setup.n];
    ADVEST_UNROLL
    for (std::size_t j = 0; j < P::p; ++j) start_[j] = job.plan.start[j];
  }

  [[nodiscard]] ADVEST_HD const Solver<P::k, P::p, P::approaches>& solver() const {
    return solver_;
  }
  [[nodiscard]] ADVEST_HD const Basis* bases() const { return bases_.data(); }
  // The moments are taken about this, which is the real sample's first row.
  [[nodiscard]] ADVEST_HD double origin(std::size_t c) const { return origin_[c]; }

  // Records the pass in `results.trace` if `traced`.
  ADVEST_OUTLINE void advance(const Totals<P>& totals, const Results& results, bool traced) {
    if (solver_.search().pass == Pass::moments) return begin(totals[0].data());
    solver_.advance({totals[0].data(), totals[1].data(), totals[2].data()}, results, traced);
  }

  ADVEST_HD void write(const Results& results, std::size_t fit) {
    solver_.write(results, fit,
                  [&](Vector<P::k>& psi) { in_data_units(P::plan(), bases_.data(), psi); });
  }

 private:
  ADVEST_OUTLINE void begin(const double* sums) {
    std::array<double, d> mean;
    std::array<double, d> sd;
    double offset = 0;
    for (std::uint32_t c = 0; c < d; ++c) {
      const auto column = ColumnMoments::of(origin_[c], sums[c], sums[d + c], solver_.setup().n);
      if (column.fault() != Status::not_run) return solver_.stop(column.fault(), c);
      mean[c] = column.mean;
      sd[c] = column.sd;
      offset = std::fmax(offset, column.offset());
      bases_[P::plan().basis(c, 0)] = column.basis(Curve::line, P::plan().centred());
    }
    constexpr auto parameters = P::Declared::parameters;  // A copy, which device code can index.
    const auto proposal =
        proposed_start<typename P::Declared>({mean.data(), sd.data(), mean.data(), sd.data()});
    ADVEST_UNROLL
    for (std::size_t j = 0; j < P::p; ++j) {
      solver_.set_parameter(j, parameters[j].lower, parameters[j].upper, start_[j], proposal[j]);
    }
    solver_.begin(offset);
  }

  Solver<P::k, P::p, P::approaches> solver_;
  std::array<Basis, P::plan().basis_count()> bases_{};
  std::array<double, d> origin_;
  std::array<double, P::p> start_;
};

}  // namespace advest::cuda

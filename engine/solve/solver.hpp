// One fit, as a state machine: it names a pass, is handed that pass's sums, and names the next.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "../pass/compression.hpp"
#include "../pass/options.hpp"
#include "../pass/pass.hpp"
#include "descent.hpp"
#include "diagnosis.hpp"
#include "guard.hpp"
#include "matching.hpp"
#include "network_adam.hpp"
#include "newton.hpp"
#include "results.hpp"
#include "secants.hpp"
#include "training.hpp"

namespace advest {

class Solver {
  using Sums = Means<dynamic, dynamic>;
  using Values = Vector<dynamic>;

 public:
  ADVEST_HD Solver(const Setup& setup, Size<dynamic> k, Size<dynamic> p)
      : setup_(setup),
        search_(k, p),
        newton_(k, p),
        descent_(k, p),
        training_(k),
        matching_(k, p),
        diagnosis_(k, p),
        linear_adam_(setup.options, k, p),
        network_(setup.options, resized<dynamic>(k, setup.weight_count), p),
        guard_(p),
        secants_(resized<dynamic>(k, takes_secants() ? k.count : 0),
                 resized<dynamic>(p, takes_secants() ? p.count : 0)),
        start_(p),
        proposal_(p) {}

  [[nodiscard]] ADVEST_HD bool running() const { return search_.status == Status::not_run; }
  [[nodiscard]] ADVEST_HD const Setup& setup() const { return setup_; }
  [[nodiscard]] ADVEST_HD const Search<dynamic, dynamic>& search() const { return search_; }
  [[nodiscard]] ADVEST_HD Rule rule() const { return rule_; }
  [[nodiscard]] ADVEST_HD Extent generated() const {
    return setup_.subsample(search_.subsample_level);
  }
  [[nodiscard]] ADVEST_HD LossChoice loss() const {
    const bool of_means = approaching_ || setup_.options.goal == Goal::diagnosis;
    return of_means ? LossChoice::logistic() : LossChoice::of(setup_.options);
  }

  [[nodiscard]] ADVEST_HD bool has_network() const { return setup_.weight_count > 0; }
  // Of the next pass: psi, or the network's weights.
  [[nodiscard]] ADVEST_HD Values& discriminator() {
    if (has_network()) return network_.weights();
    return search_.point.psi;
  }

  // These two come before `begin`.
  ADVEST_HD void draw_weights(const FeaturePlan& plan, const Stream& stream) {
    network_.draw_weights(plan, stream);
  }
  // `proposal` is the model's own start, which later attempts use.
  ADVEST_HD void set_parameter(std::size_t j, double lower, double upper, double start,
                               double proposal) {
    start_[j] = std::isnan(start) ? proposal : start;
    proposal_[j] = proposal;
    search_.lower[j] = lower;
    search_.upper[j] = upper;
  }

  // `offset` is the data's distance from zero, in standard deviations. A fit whose samples are
  // `compressed` starts on their nodes.
  ADVEST_OUTLINE void begin(double offset, bool compressed = false) {
    rule_ = compressed ? Rule::gauss : Rule::exact;
    const double resolution = setup_.epsilon * (1 + offset);
    const bool single = setup_.epsilon > std::numeric_limits<double>::epsilon();
    search_.scales = {.standard_error = std::sqrt(1.0 / setup_.n + 1.0 / setup_.m),
                      .least_error = 1 / std::sqrt(std::fmax(setup_.n, setup_.m)),
                      .rounding = 8 * resolution,
                      .pivot_min = single ? 16 * setup_.epsilon : 1e-13,
                      .rough = single || setup_.rough};
    if (resolution / 2 > 0.1 * search_.scales.standard_error) return stop(Status::imprecise);
    if (!search_.admits(start_)) return stop(Status::bad_start);
    begin_search();
  }

  // `culprit` is as in Report.
  ADVEST_HD void stop(Status status, std::size_t culprit = 0) {
    search_.stop(status);
    search_.culprit = static_cast<std::uint32_t>(culprit);
  }

  // `sums` are by Role, as Layout says. Records the pass in `results.trace` if `traced`.
  ADVEST_OUTLINE void advance(const std::array<const double*, role_count>& sums,
                              const Results& results, bool traced) {
    const std::uint32_t m = generated().size();
    const Sums means{.k = {search_.point.psi.rows(), nullptr},
                     .p = {search_.p(), nullptr},
                     .real = sums[0],
                     .fake = sums[1],
                     .generator = setup_.options.scheme == Scheme::two_sample ? sums[2] : sums[1],
                     .per_real = 1.0 / setup_.n,
                     .per_fake = 1.0 / m,
                     .drawn = !setup_.options.by_quadrature()};
    traced = traced && passes_ < results.trace.size();
    if (traced) store(results.trace_thetas, passes_, search_.point.theta, true);
    search_.psi.decrement = not_a_number;
    take_in(means);
    if (traced) results.trace[passes_] = {search_.move, m, search_.psi.decrement};
    ++passes_;
  }

  // `in_data_units` changes a psi in place, into that for the features of the data as given. So
  // this is the last thing that a solver does.
  template <class Map>
  ADVEST_OUTLINE void write(const Results& results, std::size_t fit, Map in_data_units) {
    Values& psi = discriminator();
    in_data_units(psi);
    results.reports[fit] = {search_.status, passes_, search_.culprit};
    store(results.gradients, fit, search_.gradient, located());
    store(results.discriminators, fit, psi, located());
    if (!results.misfits.empty()) {
      const bool approached = setup_.options.goal == Goal::approach;
      results.misfits[fit] = approached ? Misfit{matching_.gap(), 0} : diagnosis_.misfit();
    }
    if (setup_.options.estimand == Estimand::discriminator) {
      return write_estimate(results, fit, psi, training_.covariance(search_, in_data_units));
    }
    write_estimate(results, fit, search_.point.theta, search_.covariance);
  }

 private:
  [[nodiscard]] ADVEST_HD bool located() const {
    return search_.status == Status::converged || search_.status == Status::unfinished;
  }

  [[nodiscard]] ADVEST_HD bool takes_secants() const {
    const Options& options = setup_.options;
    return options.secant_errors && uses_features(options.method) && !has_network() &&
           options.goal == Goal::estimate && options.estimand == Estimand::generator;
  }

  ADVEST_HD void take_in(const Sums& means) {
    if (secants_.begun()) return secants_.advance(search_, means);
    if (has_network()) return step_network(means);
    guarded_step(means);
    if (search_.status == Status::converged && takes_secants()) secants_.begin(search_);
  }

  // A network is trained on nodes under the same terms as below, with a guard of its own.
  ADVEST_HD void step_network(const Sums& means) {
    network_.advance(search_, means);
    if (rule_ == Rule::exact) return;
    if (running()) {
      rule_ = network_.rule();
    } else if (search_.status != Status::converged) {
      begin_exactly();
    }
  }

  ADVEST_HD void begin_exactly() {
    rule_ = Rule::exact;
    search_.status = Status::not_run;
    begin_search();
  }

  // On nodes a warm-up saves no time. But from afar it can decide which of several roots is found,
  // and nodes must lead to the one that all the points would.
  [[nodiscard]] ADVEST_HD std::uint32_t warm_up_level() const {
    return rule_ == Rule::exact || setup_.approaches ? setup_.top_subsample_level() : 0;
  }

  // A fit on nodes stands only if it converges by a steady path and the guard confirms it.
  // Otherwise it starts again on all the points, and so ends exactly as it would have without
  // nodes.
  ADVEST_HD void guarded_step(const Sums& means) {
    if (rule_ != Rule::lobatto) step(means);
    const bool on_course = rule_ == Rule::gauss && !newton_.erratic();
    if (rule_ == Rule::exact || (on_course && running())) return;
    if (on_course && search_.status == Status::converged) {
      rule_ = Rule::lobatto;
      return guard_.begin(search_);
    }
    if (rule_ == Rule::lobatto && guard_.confirms(search_, means)) return;
    begin_exactly();
  }

  ADVEST_OUTLINE void begin_search() {
    tried_proposal_ = dot(start_ - proposal_, start_ - proposal_) == 0;

    const Options& options = setup_.options;
    if (options.goal == Goal::diagnosis) return search_.start_at(start_, Pass::jacobian);
    if (options.goal == Goal::approach) return approach(start_);
    if (options.method == Method::one_step) return search_.start_at(start_, Pass::jacobian);
    if (has_network()) return network_.begin(search_, start_, rule_);
    if (options.estimand == Estimand::discriminator) {
      return training_.begin(search_, start_, warm_up_level());
    }
    if (options.solver == Algorithm::descent) return descent_.begin(search_, start_);
    // A pilot's root is near enough to skip the approach, and with few copies the warm-up too.
    if (setup_.rough && options.solver == Algorithm::newton && setup_.lambda() <= 32) {
      tried_proposal_ = false;
      return newton_.begin(search_, proposal_, proposal_, true, 0);
    }
    if (setup_.approaches) return approach(start_);
    begin_near(start_, proposal_, false);
  }

  ADVEST_OUTLINE void approach(const Values& start) {
    const bool rough = setup_.options.goal == Goal::estimate;
    approaching_ = true;
    search_.status = Status::not_run;
    search_.subsample_level = rough ? warm_up_level() : 0;
    matching_.begin(search_, start, rough ? Scales::rough_step_max : 1e-4);
  }

  ADVEST_HD void step(const Sums& means) {
    const Options& options = setup_.options;
    if (options.goal == Goal::diagnosis) return diagnosis_.advance(search_, means);
    if (options.method == Method::one_step) return advance_one_step(search_, means, passes_ == 0);
    if (options.estimand == Estimand::discriminator) return training_.advance(search_, means);
    if (options.solver == Algorithm::descent) return descent_.advance(search_, means, options);
    if (setup_.approaches) return step_from_afar(means);
    step_near(means);
  }

  // The arguments are Newton's.
  ADVEST_OUTLINE void begin_near(const Values& start, const Values& fallback, bool trusted) {
    if (setup_.options.solver == Algorithm::adam) return linear_adam_.begin(search_, start);
    newton_.begin(search_, start, fallback, trusted, warm_up_level());
  }

  ADVEST_HD void step_near(const Sums& means) {
    if (setup_.options.solver == Algorithm::adam) return linear_adam_.advance(search_, means);
    newton_.advance(search_, means);
  }

  // Matching and then Newton's method or Adam: from the start and, failing that, from the model's.
  ADVEST_HD void step_from_afar(const Sums& means) {
    if (!approaching_) {
      step_near(means);
    } else if (!matching_.advance(search_, means)) {
      approaching_ = false;
      if (setup_.options.goal == Goal::approach) {
        return stop(matching_.gap() < infinity ? Status::unfinished : Status::not_finite);
      }
      // With a wrong model, the best match can lie further from the root than its origin does.
      begin_near(search_.point.theta, matching_.origin(), true);
    }
    if (running() || search_.status == Status::converged || tried_proposal_) return;
    tried_proposal_ = true;
    approach(proposal_);
  }

  ADVEST_HD void write_estimate(const Results& results, std::size_t fit, const Values& estimate,
                                const Matrix<dynamic, dynamic>& covariance) const {
    const bool has_errors = search_.status == Status::converged && !has_network();
    const auto errors =
        matrix_of(estimate.rows(), 1, [&](auto j, auto) { return std::sqrt(covariance(j, j)); });
    store(results.estimates, fit, estimate, located());
    store(results.standard_errors, fit, errors, has_errors);
    store(results.covariances, fit, covariance, has_errors);
  }

  template <MatrixLike Values>
  ADVEST_HD static void store(std::span<double> buffer, std::size_t part, const Values& values,
                              bool known) {
    if (buffer.empty()) return;
    const std::size_t size = values.rows() * values.columns();
    ADVEST_ROLLED
    for (std::size_t i = 0; i < size; ++i) {
      buffer[part * size + i] =
          known ? values(i / values.columns(), i % values.columns()) : not_a_number;
    }
  }

  Setup setup_;
  Search<dynamic, dynamic> search_;
  Newton<dynamic, dynamic> newton_;
  Descent<dynamic, dynamic> descent_;
  Training<dynamic, dynamic> training_;
  Matching<dynamic, dynamic> matching_;
  Diagnosis<dynamic, dynamic> diagnosis_;
  LinearAdam linear_adam_;
  NetworkAdam network_;
  Guard<dynamic, dynamic> guard_;
  Secants secants_;
  Values start_;
  Values proposal_;
  std::uint32_t passes_ = 0;
  Rule rule_ = Rule::exact;
  bool approaching_ = false;
  bool tried_proposal_ = false;
};

}  // namespace advest

// The `adapted` estimator: a local GAN on scores that come from simulations, so it needs no density
// and no smoothness. One object, in one block of memory, takes fit after fit to its results.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "errors.hpp"
#include "root_search.hpp"
#include "survey.hpp"

namespace advest::adapted {

class Estimator {
 public:
  ADVEST_CALL Estimator(const Plan& plan, const Machine& machine, Arena& arena)
      : plan_(plan),
        finder_(plan, machine, arena),
        sweeper_(finder_.adaptation.sweeper),
        survey_(sweeper_, arena),
        thinned_(plan, thinned_rows, searched_rows_max, arena),
        search_(finder_, arena),
        errors_(finder_.adaptation, finder_.scores, finder_.influences, arena),
        start_(column(arena, plan.p())),
        proposal_(arena.make<double>(plan.shape.p + 1)) {}

  // `pilot` is null, or this fit's own start for each parameter.
  ADVEST_CALL void fit(const Observed& given, const double* pilot, const Stream& stream) {
    sweeper_.calls = 0;
    sweeper_.unaligned = false;
    finder_.adaptation.crew.seed(stream);
    fault_ = survey_.run(given);
    if (fault_.status != Status::not_run) return;

    const RealRows& rows = survey_.rows();
    search_.use(thinned_.of(rows));
    choose_start(pilot);
    const bool with_errors = !plan_.setup.options.resampled;
    search_.run(start_, with_errors);
    find_excess();
    if (rows.n > searched_rows_max) finish_on(rows);
    write_findings();
    if (search_.best.converged() && with_errors) errors_.find(search_.eta, finder_.recipe);
  }

  ADVEST_CALL void write(const Results& results, std::size_t fit) const {
    const std::size_t p = plan_.p();
    const bool ran = fault_.status == Status::not_run;
    const Assessment& best = search_.best;
    const bool estimated = ran && best.has_estimate();
    const bool errors = ran && best.converged() && !plan_.setup.options.resampled;
    const auto culprit = static_cast<std::uint32_t>(
        best.verdict.parameters == 0 ? 0 : std::countr_zero(best.verdict.parameters));
    results.reports[fit] = ran ? Report{best.verdict.status, sweeper_.calls, culprit} : fault_;
    if (!results.misfits.empty()) results.misfits[fit] = estimated ? best.misfit : Misfit{};
    if (!results.findings.empty()) results.findings[fit] = ran ? findings_ : Findings{};

    const auto fill = [&](std::span<double> all, std::size_t size, bool known, auto value) {
      for (std::size_t i = 0; i < size && !all.empty(); ++i)
        all[fit * size + i] = known ? value(i) : not_a_number;
    };
    const auto stretch = [&](std::size_t j) { return plan_.coordinate(j).stretch(search_.eta[j]); };
    fill(results.estimates, p, estimated,
         [&](std::size_t j) { return plan_.coordinate(j).theta(search_.eta[j]); });
    const auto covariance = [&](std::size_t i) {
      return stretch(i / p) * errors_.covariance[i] * stretch(i % p);
    };
    fill(results.standard_errors, p, errors,
         [&](std::size_t j) { return std::sqrt(covariance(j * p + j)); });
    fill(results.covariances, p * p, errors, covariance);
    fill(results.intervals, 2 * p, errors,
         [&](std::size_t i) { return plan_.coordinate(i / 2).theta(errors_.intervals[i]); });
    fill(results.other_roots, Findings::other_root_count_max * p, estimated, [&](std::size_t i) {
      const auto root = static_cast<std::uint32_t>(i / p);
      return root < search_.other_count()
                 ? plan_.coordinate(i % p).theta(search_.other(root, i % p))
                 : not_a_number;
    });
  }

  // In the place of `fit`, for features alone. It leaves the finder on all the rows, with a recipe
  // and probes for the pilot's root. False if the data or the simulator allow none.
  ADVEST_CALL bool run_pilot(const Observed& given, const double* pilot) {
    if (survey_.run(given).status != Status::not_run) return false;
    Adaptation& adaptation = finder_.adaptation;
    search_.use(thinned_.of(survey_.rows()));
    choose_start(pilot);
    adaptation.reset_probes();
    // A few of the rows cannot improve on a start that fits them.
    const bool stays = plan_.setup.options.resampled && sweeper_.n() < given.n &&
                       finder_.scale_probes(start_) < 2.0 * sweeper_.list.count;
    if (!stays && std::isnan(finder_.pilot(start_))) return false;
    finder_.choose_slope(start_);
    adaptation.move_to(survey_.rows());
    return true;
  }
  [[nodiscard]] ADVEST_HD const Column& pilot_root() const { return start_; }
  [[nodiscard]] ADVEST_HD RootFinder& finder() { return finder_; }

 private:
  ADVEST_CALL void choose_start(const double* pilot) {
    sweeper_.machine.propose(sweeper_.machine.context, survey_.summary(), proposal_);
    for (std::size_t j = 0; j < plan_.p(); ++j) {
      const std::size_t own = plan_.free[j];
      const double neutral = Parameter{{}, plan_.lower[own], plan_.upper[own]}.neutral();
      for (const double theta : {neutral, proposal_[own],
                                 pilot == nullptr ? not_a_number : pilot[own], plan_.start[own]}) {
        if (std::isfinite(plan_.coordinate(j).eta(theta)))
          start_[j] = plan_.coordinate(j).eta(theta);
      }
    }
    search_.prepare(start_);
  }

  ADVEST_HD void find_excess() {
    errors_.clear_excess();
    if (!search_.best.converged() || plan_.setup.options.resampled) return;
    errors_.find_excess(finder_.settled, finder_.recipe, search_.best.misfit);
  }

  // From the root of the thinned rows.
  ADVEST_CALL void finish_on(const RealRows& rows) {
    if (search_.best.converged()) {
      finder_.adaptation.move_to(rows);
      start_ = search_.eta;
      search_.best = finder_.finish(search_.eta);
      if (search_.best.converged()) return;
    }
    search_.use(rows);
    search_.run(start_, false);
    find_excess();
  }

  ADVEST_CALL void write_findings() {
    findings_ = {.feature_count = search_.best.feature_count,
                 .m = clamped(sweeper_.points(Purpose::solving), 0, 4e9),
                 .exact = finder_.recipe.slope == Slope::exact,
                 .by_nodes = plan_.q() == 0 && plan_.takes_nodes(Purpose::solving, sweeper_.needs),
                 .tested_on_own_features = plan_.own_features > plan_.p(),
                 .unaligned = sweeper_.unaligned,
                 .outlier_count = search_.best.outlier_count,
                 .other_root_count = search_.other_count()};
    for (std::size_t j = 0; j < plan_.p(); ++j)
      findings_.inestimable |= (search_.best.verdict.parameters >> j & 1) << plan_.free[j];
    for (std::uint32_t c = 0; c < plan_.d(); ++c)
      findings_.rounded |= std::uint64_t{sweeper_.list.outcomes[c].rounds} << c;
  }

  const Plan& plan_;
  RootFinder finder_;
  Sweeper& sweeper_;
  Survey survey_;
  Thinned thinned_;
  RootSearch search_;
  Errors errors_;
  Column start_;
  double* proposal_;
  Report fault_;  // In the data.
  Findings findings_;
};

}  // namespace advest::adapted

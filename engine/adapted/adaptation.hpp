// Adapts the features to the model at a point, and measures there how they vary and how they
// respond to the parameters. Whitened by their covariance, their means are in standard errors.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "distances.hpp"
#include "knots.hpp"
#include "row_weights.hpp"

namespace advest::adapted {

inline constexpr double growth_max = 8;  // Of a probe, each time that it is rescaled.

// What the features are weighted by: their covariance in the model, or in the data, as simulated
// moments are. With `kept`, both the features and their weights stay as they are.
enum class Weighting : std::uint8_t { model, data, kept };

struct Recipe {
  Purpose design;
  Purpose draws;
  double ridge;
  Slope slope;
  bool own;  // Whether the features are the model's.
  Weighting weighting = Weighting::model;
  std::uint32_t groups = ~0U;  // The most that V and J come from. The gap is always of all rows.

  // Secants are safe for any simulator.
  static constexpr Recipe pilot() {
    return {Purpose::rough_design, Purpose::pilot, 0.05, Slope::forward, false};
  }
  static constexpr Recipe final(Slope slope, bool own) {
    return {Purpose::design, Purpose::adapting, 1e-3, slope, own};
  }
};

// Whether the steps have just been placed at the point that is to be measured.
enum class Steps : std::uint8_t { to_place, placed };

class Adaptation {
 public:
  Crew crew;
  Sweeper& sweeper;  // The first thread's.
  Moments moments;
  Distances distances;
  PerThread<Knots> knots;

  // Each column is a move in eta. Once rescaled they are uncorrelated, and worth `aim` errors each.
  Dense probes;
  Column first_probes;   // For each parameter, a move that has a clear effect by itself.
  Column gap;            // Whitened: the generated less the real means.
  Dense jacobian;        // Its change along each probe.
  bool blocked = false;  // The simulator fails at the end of a probe of full length.

  ADVEST_HD Adaptation(const Plan& plan, const Machine& machine, Arena& arena)
      : crew(plan, machine, arena),
        sweeper(crew.sweepers[0]),
        moments(crew, arena),
        distances(sweeper, arena),
        knots(plan, arena,
              [&](std::uint32_t thread) { return Knots(crew.sweepers[thread], arena); }),
        probes(dense(arena, plan.p(), plan.p())),
        first_probes(column(arena, plan.p())),
        gap(column(arena, sweeper.list.capacity)),
        jacobian(dense(arena, sweeper.list.capacity, plan.p())),
        weights_(crew, moments, arena),
        factor_(reserve_square(arena, sweeper.list.capacity)),
        units_(column(arena, sweeper.list.capacity)),
        bend_(column(arena, sweeper.list.capacity)),
        scratch_(dense(arena, sweeper.list.capacity > plan.p() ? sweeper.list.capacity : plan.p(),
                       plan.p())),
        basis_(dense(arena, plan.p(), plan.p())),
        spectrum_(arena, plan.p()) {}

  [[nodiscard]] ADVEST_HD const Plan& plan() const { return sweeper.plan; }
  [[nodiscard]] ADVEST_CALL double aim() const {
    const double most = std::sqrt(sweeper.n()) / 2;
    const double usual = Plan::aim(sweeper.n()) * scarcity();
    const double noise = sweeper.needs.feature_count * jitter(Purpose::pilot);
    return std::fmin(std::sqrt(usual * usual + 2 * noise), most);
  }

  // From 1 to 2. Where lambda leaves few draws for each feature, secants across jumps are so noisy
  // that longer probes and a larger ridge gain more than they cost.
  [[nodiscard]] ADVEST_CALL double scarcity() const {
    if (plan().setup.m == 0 || plan().series) return 1;
    const double share = sweeper.n() / sweeper.points(Purpose::adapting);
    return sweeper.needs.smooth
               ? 1
               : std::fmin(std::fmax(sweeper.needs.feature_count * share / 2.5, 1), 2);
  }

  // The variance that unaligned draws add to the change in a whitened mean.
  [[nodiscard]] ADVEST_HD double jitter(Purpose draws) const {
    return sweeper.unaligned ? 2 * sweeper.noise(draws) : 0;
  }

  ADVEST_CALL void use(const RealRows& rows) {
    sweeper.use(rows);
    weights_.orthonormalise();
  }

  // For more or fewer of the same sample's rows. Each probe stays worth as many errors.
  ADVEST_CALL void move_to(const RealRows& rows) {
    if (rows.n == sweeper.n()) return;
    probes = std::sqrt(1.0 * sweeper.n() / rows.n) * probes;
    use(rows);
  }

  ADVEST_CALL void reset_probes() {
    probes =
        matrix_of(0, 0, [&](std::size_t i, std::size_t j) { return i == j ? first_probes[i] : 0; });
  }

  // The steps alone, with no sensitivities. Only products need the leads to be centred.
  ADVEST_CALL void place(const Column& eta, Purpose design) {
    FeatureList& list = sweeper.list;
    sweeper.variants.at(eta);
    list.list_leads();
    knots[0].survey(design);
    list.list_leads();
    list.centres_leads = list.d > 1 || list.filters;
    crew.for_each_group([&](std::uint32_t thread, std::uint32_t group) {
      knots[thread].place(design, group);
      if (list.centres_leads) centre_leads(moments.tallies[thread], design, group);
    });
    for (std::uint32_t c = 0; c < list.d; ++c) list.outcomes[c].sensitivity_count = 0;
  }

  // False if the features or their changes are not finite.
  ADVEST_CALL bool measure(const Column& eta, const Recipe& recipe, Steps steps = Steps::to_place) {
    FeatureList& list = sweeper.list;
    if (recipe.own) {
      list.list_own(plan().own_features);
    } else if (recipe.weighting != Weighting::kept) {
      if (steps == Steps::to_place) place(eta, recipe.design);
      // Unaligned draws give noisy sensitivities, worth having only if no test would be left.
      const bool few = list.lead_count * (1 + list.q) <= plan().p();
      if (list.q > 0 && (few || !sweeper.unaligned)) find_sensitivities(eta, recipe);
      list.listed_sizes = has_few_paths() ? Summaries::size_count / 2 : Summaries::size_count;
      list.list();
    }
    sweeper.variants.around(eta, probes, recipe.slope);
    moments.find_all(recipe.draws,
                     recipe.weighting == Weighting::data ? Gaps::products : Gaps::squares,
                     recipe.groups);
    if (recipe.weighting != Weighting::kept) weigh(recipe);
    whiten(jacobian.reshape(list.count, plan().p()) = moments.changes());
    if (recipe.groups < sweeper.groups()) {
      sweeper.variants.at(eta);
      moments.find_gap(recipe.draws);
    }
    whiten(gap.reshape(list.count) = moments.gap());
    return all_finite(gap) && all_finite(jacobian);
  }

  // Measures, and rescales the probes. Returns the most by which they had been too long or too
  // short, or NaN if the simulator fails here. If it fails at the end of one, none grows.
  ADVEST_CALL double adapt(const Column& eta, const Recipe& recipe, Steps steps = Steps::to_place) {
    int attempt = 0;
    for (; !measure(eta, recipe, attempt == 0 ? steps : Steps::to_place); ++attempt) {
      if (attempt == 8 || !all_finite(gap)) return not_a_number;
      for (std::size_t j = 0; j < plan().p(); ++j) {
        if (!all_finite(column_of(jacobian, j))) set_column(probes, j, 0.2 * column_of(probes, j));
      }
    }
    blocked = attempt > 0;
    return rescale(blocked ? 1 : growth_max);
  }

  // After measuring at `eta`. It doubles the nodes until twice as many would move the means by
  // under a tenth of an error, or else turns to draws. False if they were enough already.
  ADVEST_CALL bool refine_nodes(const Column& eta) {
    std::uint32_t& nodes = sweeper.needs.nodes;
    const std::uint32_t before = nodes;
    while (nodes > 0) {
      bend_.reshape(gap.size()) = moments.gap();
      nodes *= 2;
      sweeper.variants.at(eta);
      moments.find_means(Purpose::adapting);
      whiten(bend_ = bend_ - moments.gap());
      if (norm(bend_) < 0.1) break;
      if (nodes > nodes_max) nodes = 0;
    }
    nodes /= 2;
    return nodes != before;
  }

  ADVEST_HD void shorten_probes(double share) {
    probes = share * probes;
    jacobian = share * jacobian;
    blocked = true;
  }

  // Each column holds means of the features.
  template <std::size_t width>
  ADVEST_CALL void whiten(Matrix<dynamic, width>& means) const {
    apply_units(means);
    if constexpr (width == 1) {
      decorrelate(factor_, means);
    } else {
      sweeper.machine.stages.decorrelate_rows(&factor_, &means[0], means.columns());
    }
  }

  // The transpose of that, which turns whitened directions into weights for the features.
  ADVEST_HD void to_weights(Dense& directions) const {
    back_substitute(factor_, directions);
    apply_units(directions);
  }

 private:
  // A slow size has few independent values in a path. If few paths are drawn anew for every probe,
  // its noise would pass for a slope.
  [[nodiscard]] ADVEST_HD bool has_few_paths() const {
    return plan().series && sweeper.unaligned && plan().paths(Purpose::adapting, sweeper.n()) < 128;
  }

  template <std::size_t width>
  ADVEST_CALL void apply_units(Matrix<dynamic, width>& a) const {
    const double root = std::sqrt(sweeper.n());
    a = matrix_of(0, 0, [&](std::size_t i, std::size_t j) { return root * units_[i] * a(i, j); });
  }

  // A large sample's probes are too short to carry a row's few design draws across a jump.
  ADVEST_CALL void find_sensitivities(const Column& eta, const Recipe& recipe) {
    const bool lengthened = sweeper.n() > searched_rows_max && !is_local(recipe.slope);
    for (std::size_t j = 0; j < plan().p(); ++j) {
      double factor = lengthened ? std::sqrt(sweeper.n() / 1000.0) : 1;
      for (std::size_t i = 0; i < plan().p() && lengthened; ++i) {
        if (plan().coordinate(i).bounded())
          factor = std::fmin(factor, 0.5 / std::abs(probes(i, j)));
      }
      set_column(basis_, j, factor * column_of(probes, j));
    }
    sweeper.variants.around(eta, basis_, lengthened ? Slope::forward : recipe.slope);
    weights_.find_sensitivities(recipe.design);
  }

  ADVEST_CALL void centre_leads(Tally& tally, Purpose design, std::uint32_t group) {
    tally.add_generated(design, {.by_row = 1});
    for (std::uint32_t c = 0; c < sweeper.list.d; ++c) {
      const Outcome& outcome = sweeper.list.outcomes[c];
      for (std::uint32_t i = 0; i < outcome.lead_count(); ++i) {
        for (std::uint32_t lane = 0; lane < group_rows; ++lane) {
          sweeper.placed(group)[c].lead_means[i][lane] =
              static_cast<float>(tally.row_mean(outcome.first_lead + i, lane));
        }
      }
    }
  }

  // The covariance is the model's, since the data's would bias the estimate. The data only raise
  // the ridge, on features that the model holds nearly constant because it is far from them.
  ADVEST_CALL void weigh(const Recipe& recipe) {
    const double ridge = std::fmax(recipe.ridge, has_few_paths() ? 0.02 : 0.02 * (scarcity() - 1));
    const std::size_t k = sweeper.list.count;
    const Dense& spread = moments.spread();
    const double share = 1 / sweeper.real().design_effect;
    const double least = sweeper.list.own ? 1e-30 : 1e-10;
    units_.reshape(k) = matrix_of(k, 1, [&](std::size_t i, std::size_t) {
      return 1 / std::sqrt(std::fmax(spread(i, i), share * moments.squared_gaps()[i]) + least);
    });
    const bool by_data = recipe.weighting == Weighting::data;
    const Dense& covariance = by_data ? moments.gaps() : spread;
    factor_.reshape(k, k) = matrix_of(k, k, [&](std::size_t i, std::size_t j) {
      return (by_data ? share : 1) * units_[i] * covariance(i, j) * units_[j] +
             (i == j ? ridge : 0);
    });
    cholesky(factor_, 0, gap.reshape(k), sweeper.machine.stages.eliminate_below);
  }

  // A probe may move a bounded coordinate by about a half. It is kept
  // short where the features' path bends, or its secant would show a slope that is not there.
  ADVEST_CALL double rescale(double growth) {
    const std::size_t p = plan().p();
    scratch_.reshape(p, p) = matrix_of(p, p, [&](std::size_t i, std::size_t j) {
      return probes(i, j) /
             (plan().coordinate(i).bounded() ? 0.5 * scarcity() : 1e10 * first_probes[i]);
    });
    basis_ =
        1 / (aim() * aim()) * (transposed(jacobian) * jacobian) + transposed(scratch_) * scratch_;
    for (std::size_t j = 0; j < p && sweeper.variants.slope() == Slope::central; ++j) {
      whiten(bend_.reshape(gap.size()) = moments.bend(j));
      const double noise = static_cast<double>(gap.size()) * jitter(Purpose::adapting);
      basis_(j, j) +=
          std::fmax(0, 3 * std::sqrt(std::fmax(0, squared_norm(bend_) - noise)) / aim() - 0.3);
    }
    spectrum_.find(basis_);
    const auto factor = [growth](double value) {
      return 1 / std::sqrt(std::fmax(value, 1 / (growth * growth)));
    };
    double distortion = 1;
    for (std::size_t j = 0; j < p; ++j) {
      const double change = factor(spectrum_.value(j));
      distortion = std::fmax(distortion, std::fmax(change, 1 / change));
    }
    spectrum_.apply(basis_, factor);
    mix_probes(basis_);
    // A direction that has little effect gets a probe of its own, or its length would spoil the
    // rest.
    const double little = aim() * aim() / 4;
    basis_ = transposed(jacobian) * jacobian;
    if (eigenvalue_bound(basis_) >= little) return distortion;
    spectrum_.find(basis_);
    if (spectrum_.value(spectrum_.least()) < little) mix_probes(spectrum_.axes());
    return distortion;
  }

  ADVEST_CALL void mix_probes(const Dense& mix) {
    probes = scratch_.reshape(mix.rows(), mix.rows()) = probes * mix;
    jacobian = scratch_.reshape(jacobian.rows(), mix.rows()) = jacobian * mix;
  }

  RowWeights weights_;
  Dense factor_;  // Cholesky's, of the features' correlations with a ridge.
  Column units_;
  Column bend_;
  Dense scratch_;
  Dense basis_;
  Spectrum spectrum_;
};

}  // namespace advest::adapted

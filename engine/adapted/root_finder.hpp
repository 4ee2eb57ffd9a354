// Takes one start to a root, in two stages: a pilot comes within a few standard errors, and then
// the scores are made and solved in turn until they agree with their root.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "identification.hpp"
#include "outliers.hpp"
#include "test_of_fit.hpp"

namespace advest::adapted {

// What is known of a root besides its place.
struct Assessment {
  Verdict verdict;
  Misfit misfit;
  double pilot_gap = 0;
  std::uint32_t feature_count = 0;
  std::uint32_t outlier_count = 0;

  [[nodiscard]] ADVEST_HD bool converged() const { return verdict.status == Status::converged; }
  [[nodiscard]] ADVEST_HD bool has_estimate() const {
    return verdict.status != Status::not_run && verdict.status != Status::not_finite &&
           verdict.status != Status::no_root;
  }
};

class RootFinder {
 public:
  Adaptation adaptation;
  Scores scores;
  Influences influences;
  Column settled;                   // The last root, before the seed had its say.
  Recipe recipe = Recipe::pilot();  // Of the last root.

  ADVEST_HD RootFinder(const Plan& plan, const Machine& machine, Arena& arena)
      : adaptation(plan, machine, arena),
        scores(adaptation, arena),
        influences(adaptation, arena),
        settled(column(arena, plan.p())),
        descent_(adaptation, arena),
        identification_(adaptation, scores, influences, descent_, arena),
        test_(adaptation, arena),
        p_(plan.p()),
        origin_(column(arena, p_)),
        move_(column(arena, p_)),
        last_move_(column(arena, p_)),
        scratch_(dense(arena, p_, p_)),
        inverse_(dense(arena, p_, p_)) {}

  // Returns the squared gap that is left, or NaN if the simulator fails at the start. It stops
  // once that is below `enough`.
  ADVEST_CALL double pilot(Column& eta, double call_limit = infinity, double enough = 0) {
    recipe = Recipe::pilot();
    unfold(adaptation.sweeper.list);
    if (!adaptation.plan().series || adaptation.plan().setup.options.resampled)
      return close_gap(eta, call_limit, enough);
    // A distant model's filter sees nothing in the data, so the data's own comes first. But that
    // can hardly tell whether the model remembers too little, so the model's follows.
    adaptation.sweeper.filters_by_data = true;
    const double left = close_gap(eta, call_limit, 0);
    adaptation.sweeper.filters_by_data = false;
    if (std::isnan(left)) return left;
    recipe.slope = Slope::central;
    const double own = close_gap(eta, call_limit, enough);
    // A model that remembers far too much passes by its own filter, and in its test of fit too. The
    // data's filter shows that, but its gap is the noisier, so it counts for less.
    adaptation.sweeper.filters_by_data = true;
    const bool measured = !std::isnan(own) && adaptation.measure(eta, Recipe::pilot());
    adaptation.sweeper.filters_by_data = false;
    return measured ? std::fmax(own, squared_norm(adaptation.gap) / 4) : own;
  }

  // In the place of a pilot, for a start that is near a root already. It returns the same.
  ADVEST_CALL double scale_probes(const Column& eta) {
    recipe = Recipe::pilot();
    unfold(adaptation.sweeper.list);
    for (int round = 0; round < 8; ++round) {
      const double distortion = adaptation.adapt(eta, recipe);
      if (std::isnan(distortion)) return distortion;
      if (distortion < growth_max) break;
    }
    Effects(adaptation).check_alignment(eta);
    return squared_norm(adaptation.gap);
  }

  // After a pilot.
  ADVEST_CALL void choose_slope(const Column& eta) {
    Sweeper& sweeper = adaptation.sweeper;
    const Differentiation asked = sweeper.plan.setup.options.derivatives;
    Effects(adaptation).check_nodes(eta);
    const std::uint32_t feature_count = sweeper.list.count;
    const Smoothness found = Effects(adaptation).smoothness(eta);
    const bool smooth = found != Smoothness::jumps;
    sweeper.needs = {feature_count, smooth, smooth ? sweeper.needs.nodes : 0};
    Slope slope = asked == Differentiation::exact ? Slope::exact : Slope::central;
    if (asked == Differentiation::automatic && found != Smoothness::jumps)
      slope = found == Smoothness::differentiable ? Slope::exact : Slope::narrow;
    recipe = Recipe::final(slope, sweeper.plan.own_features > 0);
  }

  // A pilot that saw only some of the rows ends many errors from the root of them all, so the first
  // scores would be made again. Rough ones take it there sooner, unless secants are needed.
  ADVEST_CALL void step_on_all_rows(Column& eta) {
    if (!is_local(recipe.slope)) return;
    Recipe rough = recipe;
    rough.groups = adaptation.plan().pilot_rows() / group_rows;
    if (!adaptation.measure(eta, rough)) return;
    scores.freeze();
    origin_ = eta;
    if (!descent_.solve(eta, scores, Purpose::adapting)) eta = origin_;
  }

  // On a curved ridge, the probes may suit the root less than the point where they were made. One
  // direction then seems flat as another steepens, so the scores are made again at the root.
  ADVEST_CALL Assessment finish(Column& eta) {
    const Assessment found = solve_and_assess(eta);
    const bool doubtful =
        found.verdict.status == Status::not_identified && identification_.steepened;
    return doubtful ? solve_and_assess(eta) : found;
  }

  // A fit that is far from the data has run onto a plateau, unless the model is flat at its start
  // too.
  ADVEST_CALL bool is_lost(const Assessment& root, const Column& start) {
    const bool far = normal_deviate(root.misfit) > 5 ||
                     root.pilot_gap > adaptation.sweeper.n() + 10.0 * root.feature_count;
    return root.verdict.status == Status::not_identified && far &&
           identification_.flat_at(start, recipe) == 0;
  }

  // Of a move in eta, in standard errors.
  template <MatrixLike Move>
  ADVEST_HD double length(const Move& move) {
    to_errors(move, move_);
    return norm(move_);
  }

 private:
  ADVEST_CALL Assessment solve_and_assess(Column& eta) {
    Assessment found{};
    Steps steps = Steps::to_place;
    if (!recipe.own) {
      unfold(adaptation.sweeper.list);
      adaptation.place(eta, recipe.design);
      found.outlier_count = fold_outliers(adaptation.sweeper);
      if (found.outlier_count == 0) steps = Steps::placed;
    }
    Status& status = found.verdict.status;
    status = settle(eta, recipe, steps);
    if (status == Status::converged && adaptation.plan().setup.options.method == Method::smm)
      status = take_second_step(eta);
    found.feature_count = adaptation.sweeper.list.count;
    if (misses_unobserved()) status = Status::not_finite;
    if (status == Status::not_finite || !all_finite(adaptation.jacobian)) return found;
    if (adaptation.plan().setup.options.resampled) {
      if (identification_.find_flat(scores.slopes) > 0) status = Status::not_identified;
      return found;
    }
    const bool untested = recipe.own && adaptation.plan().own_features <= p_;
    if (untested) found.misfit = test_on_default_features(eta);
    for (int attempt = 0;; ++attempt) {
      test_.begin(scores);
      influences.measure(eta, scores, recipe.slope, [&](auto... block) {
        if (!untested) test_.add(block...);
      });
      // The root may lie nearer to where the simulator fails than the last adaptation did.
      if (all_finite(influences.slopes) || attempt == 2) break;
      adaptation.shorten_probes(0.4);
      scores.freeze();
    }
    if (!untested) found.misfit = test_.end(scores);
    // A search that ends against a wall says nothing of whether the data decide the parameters.
    if (status == Status::converged || !adaptation.blocked)
      found.verdict = identification_.judge(eta, recipe, status);
    return found;
  }

  ADVEST_CALL double close_gap(Column& eta, double call_limit, double enough) {
    double left = not_a_number;
    bool grew = false;
    for (int round = 0; round < 40 && adaptation.sweeper.calls <= call_limit; ++round) {
      const double distortion = adaptation.adapt(eta, recipe);
      if (std::isnan(distortion)) {
        if (round > 0) eta = origin_;
        break;
      }
      origin_ = eta;
      Effects(adaptation).check_alignment(eta);
      const double before = squared_norm(adaptation.gap);
      descent_.approach(eta);
      left = squared_norm(descent_.residual);
      const bool stalled = before - left < std::fmax(4.0 * static_cast<double>(p_), before / 100);
      // After a short way to a gap that noise explains, another round would only confirm it. A
      // series' gap is too noisy for this, and a black box has few restarts to fall back on.
      const bool closed = before - left < 16.0 * static_cast<double>(p_) &&
                          left < adaptation.sweeper.list.count && distortion < 2.5;
      if (left < enough || (closed && !adaptation.plan().whole())) break;
      // A probe that grew and then overshot has no better length to find.
      if (stalled && (distortion < 4 || (grew && distortion > growth_max))) break;
      grew = distortion == growth_max;
    }
    return left;
  }

  template <MatrixLike Move>
  ADVEST_HD void to_errors(const Move& move, Column& errors) {
    scratch_ = matrix_of(p_, p_, [&](std::size_t i, std::size_t j) {
      return adaptation.probes(i, j) / adaptation.first_probes[i];
    });
    invert(scratch_, inverse_);
    scratch_ = scores.slopes * inverse_;
    errors = scratch_ * matrix_of(p_, 1, [&](std::size_t i, std::size_t) {
               return move(i, 0) / adaptation.first_probes[i];
             });
  }

  // Of simulated moments: the features are placed and weighted once more, by the data.
  ADVEST_CALL Status take_second_step(Column& eta) {
    Recipe second = recipe;
    second.weighting = Weighting::data;
    eta = settled;
    if (!adaptation.measure(eta, second)) return Status::no_root;
    second.weighting = Weighting::kept;
    return settle(eta, second, Steps::to_place);
  }

  ADVEST_CALL Status settle(Column& eta, const Recipe& used, Steps steps) {
    const auto p = static_cast<double>(p_);
    origin_ = eta;
    last_move_.clear();
    double share = 1;
    bool converged = false;
    // Draws that do not depend on the seed settle the scores, unless a second solution is too dear.
    const Purpose draws =
        adaptation.sweeper.n() > searched_rows_max ? Purpose::solving : Purpose::adapting;
    for (int round = 0; round < (adaptation.plan().series ? 16 : 8); ++round) {
      if (round > 0) origin_ = origin_ + share * (eta - origin_);
      double distortion = adaptation.adapt(origin_, used, round == 0 ? steps : Steps::to_place);
      if (round == 0 && !std::isnan(distortion) && adaptation.refine_nodes(origin_))
        distortion = adaptation.adapt(origin_, used);
      if (std::isnan(distortion)) return round == 0 ? Status::not_finite : Status::no_root;
      scores.freeze();
      eta = origin_;
      const bool solved = descent_.solve(eta, scores, draws);
      // Noise in the scores keeps a root moving a little, so each round asks for less. A black box
      // asks for little from the first, which spares it a round.
      const double moved = length(eta - origin_);
      const double strict = adaptation.plan().black_box ? infinity : 0.1 * p * std::pow(3, round);
      const double noise = 2 * p * adaptation.jitter(draws);
      converged = solved && moved * moved < std::fmin(std::fmax(4, p), strict) + noise;
      converged |= solved && scores_would_stay(moved);
      if (converged && distortion < (adaptation.plan().black_box ? 3 : 2)) break;
      // Under a wrong model the root can swing from side to side as the scores are remade.
      const double turn = dot(move_, last_move_);
      share = turn < 0 ? share / 2 : std::fmin(1, 1.5 * share);
      last_move_ = move_;
    }
    settled = eta;
    // These draws had no part in choosing the scores, so the noise in those costs a little
    // precision but does not shrink the errors.
    if (draws != Purpose::solving) converged &= descent_.solve(eta, scores, Purpose::solving);
    return converged ? Status::converged : Status::no_root;
  }

  // In a large sample a move of many standard errors is tiny. New scores would shift the root only
  // in proportion to the gap that these leave.
  [[nodiscard]] ADVEST_CALL bool scores_would_stay(double moved) const {
    const double n = adaptation.sweeper.n();
    const double left =
        squared_norm(adaptation.gap) - squared_norm(transposed(scores.span) * adaptation.gap);
    const double shift = n > searched_rows_max ? 0.25 : 0.05;
    return moved * moved < 0.01 * n && moved * moved * left < shift * n;
  }

  // Whether some real outcome is unobserved that the simulator always observes.
  [[nodiscard]] ADVEST_CALL bool misses_unobserved() const {
    const FeatureList& list = adaptation.sweeper.list;
    bool misses = false;
    for (std::uint32_t c = 0; c < list.d && !list.own; ++c) {
      const std::uint32_t flag = list.outcomes[c].first_feature;
      misses |= list.outcomes[c].unobserved && flag < list.count &&
                adaptation.moments.spread()(flag, flag) == 0 &&
                adaptation.moments.gap()(flag, 0) * adaptation.sweeper.n() < -0.5;
    }
    return misses;
  }

  // It leaves the scores as they were.
  ADVEST_CALL Misfit test_on_default_features(const Column& eta) {
    Misfit misfit;
    if (adaptation.measure(eta, Recipe::final(recipe.slope, false))) {
      scores.freeze();
      adaptation.sweeper.variants.at(eta);
      test_.begin(scores);
      adaptation.moments.find_by_row(Purpose::solving, false,
                                     [&](auto... block) { test_.add(block...); });
      misfit = test_.end(scores);
    }
    adaptation.measure(origin_, recipe);
    scores.freeze();
    return misfit;
  }

  Descent descent_;
  Identification identification_;
  TestOfFit test_;
  std::size_t p_;
  Column origin_;  // Where the features were last adapted.
  Column move_;    // In standard errors.
  Column last_move_;
  Dense scratch_;
  Dense inverse_;
};

}  // namespace advest::adapted

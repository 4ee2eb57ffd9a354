// Tries further starts for as long as the best root is one that the data reject.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "approach.hpp"
#include "root_finder.hpp"
#include "thinned.hpp"

namespace advest::adapted {

class RootSearch {
 public:
  static constexpr std::uint32_t kept_max = 1 + Findings::other_root_count_max;

  Column eta;  // Of the best root.
  Assessment best;

  ADVEST_HD RootSearch(RootFinder& finder, Arena& arena)
      : eta(column(arena, finder.adaptation.plan().p())),
        finder_(finder),
        adaptation_(finder.adaptation),
        approach_(adaptation_, arena),
        p_(eta.size()),
        thinned_(adaptation_.plan(), adaptation_.plan().pilot_rows(),
                 adaptation_.plan().pilot_rows() * 3 / 2, arena),
        roots_(dense(arena, p_, kept_max + 1)),
        best_probes_(dense(arena, p_, p_)),
        best_pilot_(column(arena, p_)),
        last_probes_(dense(arena, p_, p_)),
        last_inverse_(dense(arena, p_, p_)),
        before_(column(arena, p_)),
        probes_before_(dense(arena, p_, p_)),
        point_(column(arena, p_)),
        signs_(column(arena, p_)),
        shift_(column(arena, p_)) {}

  ADVEST_CALL void use(const RealRows& rows) {
    rows_ = rows;
    pilot_rows_ = thinned_.would_miss(rows) ? rows : thinned_.of(rows);
    adaptation_.use(pilot_rows_);
  }

  // Brings a start near the data, and finds the parameters' units there. That takes more calls
  // than a pilot does, so a black box tries a pilot first unless it is very far.
  ADVEST_CALL void prepare(Column& start) {
    Sweeper& sweeper = adaptation_.sweeper;
    sweeper.list.list();
    sweeper.needs = {sweeper.list.count, false,
                     sweeper.plan.allows_nodes() && sweeper.list.q == 0 ? nodes_min : 0};
    if (!sweeper.plan.setup.options.resampled)
      approach_.run(start, sweeper.plan.black_box ? 4 : 1.5);
    Effects(adaptation_).find_units(start);
  }

  // It leaves the finder ready for the best root's errors.
  ADVEST_CALL void run(Column& start, bool with_restarts) {
    const bool resampled = adaptation_.plan().setup.options.resampled;
    begin(start, resampled);
    // A pilot on a few of the rows, or none at all, may leave the root out of reach.
    if (!best.converged() && (resampled || pilot_rows_.n < rows_.n)) {
      adaptation_.move_to(pilot_rows_ = rows_);
      Effects(adaptation_).find_units(start);
      begin(start, false);
    }
    if (with_restarts && adaptation_.plan().black_box && (!best.converged() || is_rejected()))
      approach_after_all(start);
    if (with_restarts && best.verdict.status == Status::on_bound && is_rejected()) release(start);
    for (std::uint32_t attempt = 1; with_restarts && attempt <= restarts(); ++attempt) {
      choose_start(start, attempt);
      try_point();
    }
    adaptation_.move_to(rows_);
    if (!at_best_ && best.has_estimate()) return_to_best();
    if (finder_.is_lost(best, start)) best.verdict = {Status::no_root};
  }

  // Those that converged, from the second best on.
  [[nodiscard]] ADVEST_HD std::uint32_t other_count() const {
    std::uint32_t found = 0;
    while (found + 1 < count_ && assessments_[found + 1].converged()) ++found;
    return found;
  }
  [[nodiscard]] ADVEST_HD double other(std::uint32_t root, std::size_t j) const {
    return roots_(j, 1 + root);
  }

 private:
  ADVEST_CALL void begin(const Column& start, bool is_near) {
    best = {{Status::not_finite}, {}};
    best_recipe_ = Recipe::pilot();
    eta = start;
    count_ = 0;
    least_gap_ = infinity;
    swap_count_ = place_count_ = 0;
    point_ = start;
    try_point(is_near);
  }

  ADVEST_CALL void try_point(bool is_near = false) {
    adaptation_.move_to(pilot_rows_);
    adaptation_.reset_probes();
    adaptation_.sweeper.needs.smooth = false;
    at_best_ = false;
    const double gap = is_near ? finder_.scale_probes(point_) : run_pilot();
    if (std::isnan(gap) || !is_new()) return;
    ++place_count_;
    if (best.has_estimate() && adaptation_.sweeper.calls > call_limit(25)) return;
    if (gap < 1.2 * least_gap_) finish(gap);
  }

  // Most restarts lead back to a known root, which shows before their pilot would have ended.
  ADVEST_CALL double run_pilot() {
    if (!best.has_estimate()) return finder_.pilot(point_);
    const double gap = finder_.pilot(point_, call_limit(25), 1.5 * least_gap_);
    return gap < 1.5 * least_gap_ && is_new() ? finder_.pilot(point_, call_limit(25)) : gap;
  }

  [[nodiscard]] ADVEST_HD bool is_rejected() const { return normal_deviate(best.misfit) > 3; }

  // A parameter may have run to its bound while the others were far off, and be stuck there.
  ADVEST_CALL void release(const Column& start) {
    point_ = matrix_of(p_, 1, [&](std::size_t j, std::size_t) {
      return (best.verdict.parameters >> j & 1) != 0 ? start[j] : best_pilot_[j];
    });
    try_point();
  }

  ADVEST_CALL void approach_after_all(Column& start) {
    point_ = start;
    at_best_ = false;
    approach_.run(start);
    if (norm(point_ - start) == 0) return;
    Effects(adaptation_).find_units(start);
    point_ = start;
    try_point();
  }

  // A black box keeps to about a thousand calls. These leave enough to return to the best root and
  // find its errors, and `spare` more for each parameter.
  [[nodiscard]] ADVEST_HD double call_limit(std::size_t spare) const {
    const std::size_t round = (is_local(best_recipe_.slope) ? p_ : 2 * p_) + 1;
    if (!adaptation_.plan().black_box) return infinity;
    return 1000 - static_cast<double>(spare * p_ + (10 + 2 * p_) * round);
  }

  // One right model in twenty is rejected by chance, but not by much.
  [[nodiscard]] ADVEST_CALL std::uint32_t restarts() const {
    const double deviate = normal_deviate(best.misfit);
    if (adaptation_.sweeper.calls > call_limit(35)) return 0;
    if (best.verdict.status == Status::separated && deviate < 5) return 0;
    if (best.converged() && deviate < 1.645) return 0;
    if (best.converged() && deviate < 3) return swap_count_ + 2;
    // If every start so far has led to one place, others are likely to as well.
    return swap_count_ + (best.has_estimate() && place_count_ == 1
                              ? 4
                              : 2 * clamped(static_cast<double>(p_), 4, 8));
  }

  // Less is better. A root that has no errors must fit clearly better than one that has.
  ADVEST_HD static double rank(const Assessment& root) {
    if (!root.has_estimate()) return root.verdict.status == Status::no_root ? 1e30 : 1e31;
    const double deviate = normal_deviate(root.misfit);
    return root.converged() ? deviate : std::fmax(deviate, 0) * 1.2 + 2.5;
  }

  // Without errors the test of fit may be blind, as on a plateau. The pilot's gap never is.
  ADVEST_CALL static bool is_better(const Assessment& a, const Assessment& b) {
    const bool by_gap = a.has_estimate() && b.has_estimate() && !(a.converged() && b.converged());
    const Assessment& near = a.pilot_gap < b.pilot_gap ? a : b;
    const Assessment& far = a.pilot_gap < b.pilot_gap ? b : a;
    // A root may have converged from a poor pilot, and then its own test speaks for it.
    const bool vouched =
        far.converged() && normal_deviate(far.misfit) + 3 < normal_deviate(near.misfit);
    if (by_gap && far.pilot_gap > 1.5 * near.pilot_gap + 20 && !vouched) return &near == &a;
    // A later root must win by a margin, or a mere relabelling would replace the start's own.
    return rank(a) < rank(b) - 1;
  }

  // Two parameters that are alike may have taken each other's part, as a mixture's means do.
  ADVEST_CALL bool try_swap() {
    const Column& units = adaptation_.first_probes;
    std::uint32_t passed = 0;
    for (std::size_t j = 1; j < p_ && swaps_of_best_ < 4 && swap_count_ < 8; ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        const bool alike = !adaptation_.plan().coordinate(i).bounded() &&
                           !adaptation_.plan().coordinate(j).bounded() && units[i] < 5 * units[j] &&
                           units[j] < 5 * units[i];
        if (!alike || passed++ < swaps_of_best_) continue;
        point_ = best_pilot_;
        swap_entries(point_[i], point_[j]);
        swap_companions(i, j - i);
        ++swap_count_;
        ++swaps_of_best_;
        return true;
      }
    }
    return false;
  }

  // The first two parameters that lie as far apart and share their bounds, as those means' spreads
  // do.
  ADVEST_CALL void swap_companions(std::size_t first, std::size_t distance) {
    for (std::size_t turn = 1; turn < p_; ++turn) {
      const std::size_t i = (first + turn) % p_;
      if (i + distance >= p_) continue;
      const Coordinate a = adaptation_.plan().coordinate(i);
      const Coordinate b = adaptation_.plan().coordinate(i + distance);
      if (a.bounded() && a.lower == b.lower && a.upper == b.upper)
        return swap_entries(point_[i], point_[i + distance]);
    }
  }

  // Other restarts come in mirrored pairs, to try both sides of a symmetry. They lie in turn about
  // the start, in case the fit ran off to a plateau, and about the best root.
  ADVEST_CALL void choose_start(const Column& start, std::uint32_t attempt) {
    point_ = start;
    if (best.converged() && try_swap()) return;
    const std::uint32_t turn = attempt - 1 - swap_count_;
    const std::uint32_t pair = turn / 2;
    for (std::uint32_t j = 0; j < p_; ++j) {
      const std::uint32_t word =
          random_words({0, pair, Role::second}, j, 0, 0U, ScalarMultiply{})[0];
      signs_[j] = ((word & 1) == turn % 2 ? 1 : -1) * ((word & 2) == 0 ? 1 : 0.5);
    }
    if (pair % 2 == 1 && best.converged()) {
      point_ = best_pilot_;
      shift_ = 2 * std::sqrt(rows_.n) / adaptation_.aim() * (best_probes_ * signs_);
    } else {
      for (std::size_t j = 0; j < p_; ++j) shift_[j] = 12 * adaptation_.first_probes[j] * signs_[j];
    }
    for (std::size_t j = 0; j < p_; ++j) {
      const bool bounded = adaptation_.plan().coordinate(j).bounded();
      point_[j] += bounded ? std::fmin(std::fmax(shift_[j], -1.5), 1.5) : shift_[j];
    }
  }

  // Whether the point lies apart from every root so far, by the information where it stands.
  ADVEST_CALL bool is_new() {
    if (count_ > 0) finder_.scores.freeze();
    for (std::uint32_t root = 0; root < count_; ++root) {
      if (!assessments_[root].has_estimate()) continue;
      if (finder_.length(point_ - column_of(roots_, root)) <
          2 + std::sqrt(2.0 * static_cast<double>(p_)))
        return false;
    }
    return true;
  }

  ADVEST_CALL void finish(double gap) {
    finder_.choose_slope(point_);
    adaptation_.move_to(rows_);
    if (pilot_rows_.n < rows_.n) finder_.step_on_all_rows(point_);
    best_is_last_ = false;
    before_ = point_;
    probes_before_ = adaptation_.probes;
    Assessment found = finder_.finish(point_);
    found.pilot_gap = gap;
    if (found.has_estimate()) least_gap_ = std::fmin(least_gap_, gap);
    if (found.has_estimate() && !is_new()) return;
    std::uint32_t place = count_;
    for (; place > 0 && is_better(found, assessments_[place - 1]); --place) {
      assessments_[place] = assessments_[place - 1];
      set_column(roots_, place, column_of(roots_, place - 1));
    }
    assessments_[place] = found;
    set_column(roots_, place, point_);
    count_ = clamped(count_ + 1, 1, kept_max);
    if (place > 0) return;
    at_best_ = best_is_last_ = true;
    last_probes_ = adaptation_.probes;
    last_inverse_ = finder_.scores.inverse;
    swaps_of_best_ = 0;
    best = found;
    eta = point_;
    best_pilot_ = before_;
    best_probes_ = probes_before_;
    best_recipe_ = finder_.recipe;
    best_draws_ = adaptation_.sweeper.needs;
  }

  ADVEST_CALL void return_to_best() {
    finder_.recipe = best_recipe_;
    adaptation_.sweeper.needs = best_draws_;
    // A pilot leaves the influences alone, and the errors need little else.
    if (best_is_last_ && best.converged() && best.outlier_count == 0) {
      adaptation_.probes = last_probes_;
      finder_.scores.inverse = last_inverse_;
      return adaptation_.place(eta, best_recipe_.design);
    }
    // By the same steps as at first, so that the test of fit gets no second chance.
    eta = best_pilot_;
    adaptation_.probes = best_probes_;
    finder_.finish(eta);
  }

  RootFinder& finder_;
  Adaptation& adaptation_;
  Approach approach_;
  std::size_t p_;
  Thinned thinned_;
  RealRows rows_{};
  RealRows pilot_rows_{};
  Dense roots_;  // One in each column, from the best on.
  std::array<Assessment, kept_max + 1> assessments_{};
  std::uint32_t count_ = 0;
  double least_gap_ = infinity;  // Of the pilots that led to a root.
  std::uint32_t swap_count_ = 0;
  std::uint32_t swaps_of_best_ = 0;
  std::uint32_t place_count_ = 0;  // Of the pilots that did not end at a known root.
  bool at_best_ = false;
  Dense best_probes_;
  Recipe best_recipe_ = Recipe::pilot();
  DrawNeeds best_draws_;
  Column best_pilot_;
  bool best_is_last_ = false;  // Of the roots that were finished. It left the next two as they are.
  Dense last_probes_;
  Dense last_inverse_;
  Column before_;  // The root in hand's pilot, and its probes.
  Dense probes_before_;
  Column point_;
  Column signs_;
  Column shift_;
};

}  // namespace advest::adapted

// Whether the data decide every parameter at a root and, if they do not, why.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "descent.hpp"
#include "effects.hpp"
#include "influences.hpp"

namespace advest::adapted {

struct Verdict {
  Status status = Status::not_run;
  std::uint64_t parameters = 0;  // A bit for each coordinate that it is about.
};

class Identification {
 public:
  bool steepened = false;  // Whether `find_flat` saw some slope of twice the scores' own.

  ADVEST_HD Identification(Adaptation& adaptation, Scores& scores, Influences& influences,
                           Descent& descent, Arena& arena)
      : adaptation_(adaptation),
        sweeper_(adaptation.sweeper),
        effects_(adaptation),
        scores_(scores),
        influences_(influences),
        descent_(descent),
        p_(adaptation.plan().p()),
        spectrum_(arena, p_),
        moves_(dense(arena, p_, p_)),
        point_(column(arena, p_)),
        units_(column(arena, p_)),
        direction_(column(arena, p_)) {}

  // After the influences have been measured at a root. If nothing is amiss, the verdict is
  // `status`. It may place the features anew, and takes a parameter that is near its bound onto it.
  ADVEST_CALL Verdict judge(Column& eta, const Recipe& recipe, Status status) {
    if (has_flags_by_row()) {
      find_one_sided(eta);
      std::uint64_t found = running_off(eta);
      if (found == 0) found = involved(eta, infinity);
      if (found != 0) return {Status::separated, found};
    }
    find_flat(influences_.slopes);
    const std::uint64_t flat = involved(eta);
    if (flat == 0) return {status};

    point_ = eta;
    std::uint64_t on_bound = 0;
    for (std::size_t j = 0; j < p_; ++j) {
      const double move = (flat >> j & 1) != 0 ? effects_.move_from_bound(eta, j) : 0;
      if (move == 0) continue;
      on_bound |= bit(j);
      point_[j] += move + std::copysign(1.0, move);
      eta[j] -= std::copysign(10.0, move);
    }
    if (on_bound == 0) return {Status::not_identified, flat};
    // A search may drift to a bound along a direction that is flat everywhere.
    const std::uint64_t flat_inside = flat_at(point_, recipe);
    return (flat_inside & on_bound) != 0 ? Verdict{Status::not_identified, flat_inside}
                                         : Verdict{Status::on_bound, on_bound};
  }

  // The number of directions that move the scores little. With `slopes` from draws that did not
  // choose the scores, one that was only noise is gone.
  ADVEST_CALL std::size_t find_flat(const Dense& slopes) {
    spectrum_.find(transposed(slopes) * slopes);
    steepened = false;
    move_count_ = 0;
    for (std::size_t j = 0; j < p_; ++j) {
      direction_ = column_of(spectrum_.axes(), j);
      const double own = norm(scores_.slopes * direction_);
      const double least =
          std::fmax(adaptation_.aim() / (adaptation_.blocked ? 400 : 20), 0.3 * own);
      steepened |= spectrum_.value(j) > std::pow(2 * std::fmax(own, least), 2);
      if (!(spectrum_.value(j) > least * least))
        set_column(moves_, move_count_++, adaptation_.probes * direction_);
    }
    return move_count_;
  }

  // The parameters in any flat direction at another point, where it adapts the features.
  ADVEST_CALL std::uint64_t flat_at(const Column& eta, const Recipe& recipe) {
    adaptation_.reset_probes();
    for (int round = 0; round < 12; ++round) {
      const double distortion = adaptation_.adapt(eta, recipe);
      if (std::isnan(distortion)) return 0;
      if (distortion < 2) break;
    }
    scores_.freeze();
    influences_.measure(eta, scores_, recipe.slope, Moments::Unused{});
    find_flat(influences_.slopes);
    return involved(eta);
  }

 private:
  static constexpr std::uint64_t bit(std::size_t j) { return std::uint64_t{1} << j; }

  [[nodiscard]] ADVEST_CALL bool has_flags_by_row() const {
    bool flagged = false;
    for (std::uint32_t c = 0; c < sweeper_.list.d; ++c)
      flagged |= sweeper_.list.outcomes[c].flag_count() > 0;
    return flagged && sweeper_.list.q > 0;
  }

  // Where covariates predict a flag exactly, the rows' gaps are far smaller than the model expects,
  // and stay so however far the parameters go to one side.
  ADVEST_CALL void find_one_sided(const Column& eta) {
    spectrum_.find(influences_.products());
    move_count_ = 0;
    for (std::size_t j = 0; j < p_; ++j) {
      direction_ = column_of(spectrum_.axes(), j);
      if (!(spectrum_.value(j) < 0.3 * dot(direction_, influences_.model * direction_))) continue;
      units_ = scores_.inverse * direction_;
      point_ = adaptation_.probes * units_;
      const auto is_root = [&](double reach) {
        return std::abs(dot(direction_, descent_.scores_at(eta + reach * point_, scores_))) < 0.5;
      };
      if (is_root(6) != is_root(-6)) set_column(moves_, move_count_++, point_);
    }
  }

  // The two commonest kinds of separation, which show even where the scores have lost all slope: by
  // all the coefficients together, and by one alone.
  ADVEST_CALL std::uint64_t running_off(const Column& eta) {
    if (sweeper_.list.own) effects_.place(eta);
    std::uint64_t all = 0;
    for (std::size_t j = 0; j < p_; ++j) all |= sweeper_.plan.coordinate(j).bounded() ? 0 : bit(j);
    const auto runs_off = [&](std::uint64_t parameters) {
      return parameters != 0 &&
             effects_.runs_off(eta, matrix_of(p_, 1, [&](std::size_t j, std::size_t) {
                                 return (parameters & bit(j)) != 0 ? eta[j] : 0;
                               }));
    };
    if (runs_off(all)) return all;
    std::uint64_t found = 0;
    for (std::size_t j = 0; j < p_; ++j) found |= runs_off(all & bit(j)) ? bit(j) : 0;
    return found;
  }

  // The parameters that have a real share in any of the moves, or that one takes `far` units.
  ADVEST_CALL std::uint64_t involved(const Column& eta, double far = 100) {
    if (move_count_ == 0) return 0;
    effects_.place(eta);
    for (std::size_t j = 0; j < p_; ++j) units_[j] = effects_.unit(eta, j);
    std::uint64_t found = 0;
    for (std::size_t move = 0; move < move_count_; ++move) {
      const auto share = [&](std::size_t j) { return std::abs(moves_(j, move)) / units_[j]; };
      double most = 0;
      for (std::size_t j = 0; j < p_; ++j) most = std::fmax(most, share(j));
      for (std::size_t j = 0; j < p_; ++j)
        found |= share(j) < std::fmin(0.1 * most, far) ? 0 : bit(j);
    }
    return found;
  }

  Adaptation& adaptation_;
  Sweeper& sweeper_;
  Effects effects_;
  Scores& scores_;
  Influences& influences_;
  Descent& descent_;
  std::size_t p_;
  Spectrum spectrum_;
  Dense moves_;  // In eta, one in each column.
  std::size_t move_count_ = 0;
  Column point_;
  Column units_;
  Column direction_;
};

}  // namespace advest::adapted

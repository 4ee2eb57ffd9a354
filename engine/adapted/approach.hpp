// Brings a start that is far from the data to them, whatever their scale and offset. From afar the
// features are blind, so this searches one parameter at a time on a rough likelihood instead.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "adaptation.hpp"

namespace advest::adapted {

class Approach {
 public:
  ADVEST_HD Approach(Adaptation& adaptation, Arena& arena)
      : sweeper_(adaptation.sweeper),
        knots_(adaptation.knots[0]),
        trial_(column(arena, adaptation.plan().p())),
        targets_(column(arena, trial_.size())),
        gains_(column(arena, trial_.size())),
        parts_(column(arena, adaptation.plan().d())),
        base_parts_(column(arena, parts_.size())),
        changes_(column(arena, parts_.size())) {}

  // It leaves a start alone if its loss exceeds the data's by less than `tolerated`.
  ADVEST_CALL void run(Column& eta, double tolerated = 1.5) {
    sweeper_.list.filters = false;
    double now = excess(eta);
    if (now < tolerated) return;
    for (int pass = 0; pass < 12 && !(now < near); ++pass) {
      excess(eta);
      base_parts_ = parts_;
      for (std::size_t j = 0; j < eta.size(); ++j) search(eta, j, now);
      const double before = now;
      now = take_moves(eta, now);
      if (!(now < before) || (thrifty() && pass > 0 && now < 1.5)) return;
    }
  }

 private:
  static constexpr double near = 0.05;
  static constexpr double gain_min = 0.03;  // A smaller one may take a parameter far, for nothing.
  static constexpr double worst = 1e4;

  // It multiplies for as long as that is safe, and so takes few logs. One that is not finite
  // counts as 100.
  struct SumOfLogs {
    double sum = 0;
    double product = 1;

    ADVEST_INLINE void add(double factor) {
      const double next = product * factor;
      if (next > 1e-300 && next < 1e300) {
        product = next;
        return;
      }
      const double own = std::log(factor);
      sum = total() + (std::isfinite(own) ? own : 100);
      product = 1;
    }
    [[nodiscard]] ADVEST_INLINE double total() const { return sum + std::log(product); }
  };

  // A black box leaves out the trials that seldom gain, and leaves more to the pilot.
  [[nodiscard]] ADVEST_HD bool thrifty() const { return sweeper_.plan.black_box; }

  // The loss of a Cauchy distribution on each row's simulated median and spread, beyond that of one
  // on the data's own. It is the mean over rows and outcomes. The loss of predicting which values
  // are heaped or unobserved is added, or the search would do away with those.
  ADVEST_CALL double excess(const Column& eta) {
    const FeatureList& list = sweeper_.list;
    double count = 0;
    double flag_loss = 0;
    double flag_count = 0;
    parts_.clear();
    sweeper_.forget_failures();
    sweeper_.variants.at(eta);
    sweeper_.for_each_group(
        [&](std::uint32_t group) {
          knots_.simulate(Purpose::rough_design);
          for (std::uint32_t c = 0; c < list.d; ++c) {
            if (list.outcomes[c].discrete) continue;
            SumOfLogs losses;
            knots_.describe(c, [&](std::uint32_t lane, double median, double spread) {
              const Outcome& outcome = list.outcomes[c];
              const bool flagged = outcome.unobserved || outcome.heap_count > 0;
              const double share = flagged ? knots_.ordinary_share(c, lane) : 1;
              const auto add = [&](std::uint32_t row) {
                const double y = sweeper_.real().columns[c][row];
                if (flagged)
                  flag_loss -= std::log(2 * (outcome.is_ordinary(y) ? share : 1 - share));
                ++flag_count;
                if (!outcome.is_ordinary(y)) return;
                losses.add(density_ratio(outcome, y, median, spread));
                ++count;
              };
              // Without covariates, some 256 rows stand for them all. One loop for both cases makes
              // the GPU's kernel spill more.
              if (list.q > 0 && group * group_rows + lane < sweeper_.n())
                add(group * group_rows + lane);
              const std::uint32_t step = group_rows * divide_up(sweeper_.n(), 256);
              for (std::uint32_t row = lane; list.q == 0 && row < sweeper_.n(); row += step)
                add(row);
            });
            parts_[c] += losses.total();
          }
        },
        8);
    double total = 0;
    for (std::uint32_t c = 0; c < list.d; ++c) total += parts_[c];
    return sweeper_.failed(0) ? worst : count > 0 ? total / count + flag_loss / flag_count : 0;
  }

  ADVEST_CALL static double density_ratio(const Outcome& outcome, double y, double median,
                                          double spread) {
    const auto cauchy = [&](double centre, double scale) {
      return scale + (y - centre) * ((y - centre) / scale);
    };
    // A count whose draws are all the same still has the spread of its unit interval.
    return cauchy(median, spread + outcome.grid / 2) / cauchy(outcome.median, outcome.spread);
  }

  // The best value of parameter j alone: by steps of every size, or a statistic of the data.
  ADVEST_CALL void search(const Column& eta, std::size_t j, double now) {
    trial_ = eta;
    gains_[j] = 0;
    changes_.clear();
    const auto attempt = [&](double value, double margin) {
      if (!std::isfinite(value)) return worst;
      trial_[j] = value;
      const double found = excess(trial_);
      changes_ = matrix_of(0, 0, [&](std::size_t c, std::size_t) {
        return std::fmax(changes_[c], std::abs(parts_[c] - base_parts_[c]));
      });
      if (now - found > gains_[j] + margin) {
        gains_[j] = now - found;
        targets_[j] = value;
      }
      return found;
    };
    const bool bounded = sweeper_.plan.coordinate(j).bounded();
    for (const double side : {1.0, -1.0}) {
      double least = now;
      double step = bounded ? 0.5 : 0.01;
      for (int rung = 0; rung < (bounded ? 8 : 18); ++rung, step *= bounded ? 2 : 10) {
        const double found = attempt(eta[j] + side * step, gain_min);
        if (found > least + 1) break;
        least = std::fmin(least, found);
      }
      if (thrifty() && gains_[j] > 0) break;
    }
    if (thrifty() && gains_[j] == 0) return;
    std::size_t moved = 0;
    for (std::size_t c = 0; c < changes_.size(); ++c)
      moved = changes_[c] > changes_[moved] ? c : moved;
    const Outcome& outcome = sweeper_.list.outcomes[moved];
    for (const double value :
         {outcome.median, outcome.lower_quartile, outcome.upper_quartile, outcome.spread,
          outcome.spread * outcome.spread, std::log(outcome.median), std::log(outcome.spread),
          1 / outcome.median}) {
      attempt(sweeper_.plan.coordinate(j).eta(value), gains_[j] > 0 ? 0 : gain_min);
    }
    for (const double factor : {0.5, 3.0, 0.75, 1.5}) {
      if (thrifty() && factor == 0.75) return;
      if (gains_[j] > 0) attempt(eta[j] + factor * (targets_[j] - eta[j]), gain_min);
    }
  }

  // In the order of their gains, for as long as they still gain.
  ADVEST_CALL double take_moves(Column& eta, double now) {
    for (std::size_t turn = 0; turn < eta.size() && !(now < near); ++turn) {
      std::size_t best = 0;
      for (std::size_t j = 0; j < eta.size(); ++j) best = gains_[j] > gains_[best] ? j : best;
      if (gains_[best] == 0) break;
      trial_ = eta;
      trial_[best] = targets_[best];
      const double found = excess(trial_);
      if (now - found > std::fmax(gain_min, gains_[best] / 4)) {
        eta = trial_;
        now = found;
      }
      gains_[best] = 0;
    }
    return now;
  }

  Sweeper& sweeper_;
  Knots& knots_;
  Column trial_;
  Column targets_;  // For each parameter, its best value and what that gains.
  Column gains_;
  Column parts_;  // Of the loss, by outcome.
  Column base_parts_;
  Column changes_;  // The most that the parameter in hand has moved each of those.
};

}  // namespace advest::adapted

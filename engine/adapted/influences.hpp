// What each independent unit (a row, a cluster or a stretch of a series) adds to the scores' gap at
// the estimate. A unit pulls the fit towards itself and so hides part of that, which its leverage
// puts back.
#pragma once

#include <cstddef>
#include <cstdint>

#include "scores.hpp"

namespace advest::adapted {

class Influences {
 public:
  Dense units;   // A row for each.
  Dense slopes;  // The scores' change along each probe, on the solving draws.
  Dense model;   // The scores' covariance, if the model is right.

  ADVEST_HD Influences(Adaptation& adaptation, Arena& arena)
      : units(dense(arena, adaptation.plan().setup.n, adaptation.plan().p())),
        slopes(dense(arena, units.columns(), units.columns())),
        model(dense(arena, units.columns(), units.columns())),
        adaptation_(adaptation),
        sweeper_(adaptation.sweeper),
        p_(adaptation.plan().p()),
        changes_(take_rows<float>(arena, sweeper_.list.capacity, group_rows)),
        row_slopes_(take_rows<float>(arena, std::size_t{p_} * p_, group_rows)),
        row_gaps_(take_rows<float>(arena, p_)),
        weighted_(dense(arena, p_, sweeper_.list.capacity)),
        unit_slopes_(dense(arena, p_, p_)),
        unit_gap_(column(arena, p_)),
        term_(column(arena, p_)),
        move_(column(arena, p_)) {}

  // It also calls `use(count, gaps)` with the features' gaps in each block of real rows.
  template <class Use>
  ADVEST_HD void measure(const Column& eta, const Scores& scores, Slope slope, Use use) {
    Moments& moments = adaptation_.moments;
    const std::uint32_t n = sweeper_.n();
    units.reshape(0, p_);
    unit_slopes_.clear();
    unit_gap_.clear();
    sweeper_.variants.around(eta, adaptation_.probes, slope);
    moments.find_by_row(
        Purpose::solving, [&](std::uint32_t first, std::uint32_t count, Columns<const float> gaps) {
          use(count, gaps);
          sweeper_.machine.stages.combine(scores.weights, gaps, padded_count(count), row_gaps_);
          if (sweeper_.list.q > 0) find_row_slopes(scores);
          for (std::uint32_t at = 0, row = first; at < count; ++at, ++row) {
            add_row(scores, at);
            if (row + 1 == n || begins_unit(row + 1)) end_unit(scores);
          }
        });
    slopes = scores.weights * moments.changes();
    weighted_.reshape(p_, sweeper_.list.count) = scores.weights * moments.covariance();
    model = 1.0 / n * (weighted_ * transposed(scores.weights));
  }

 private:
  // A series has as many stretches as each has periods.
  [[nodiscard]] ADVEST_HD bool begins_unit(std::uint64_t row) const {
    const std::uint32_t n = sweeper_.n();
    if (sweeper_.plan.series) {
      const std::uint32_t stretches = clamped(std::sqrt(n), 1, n);
      return row * stretches / n != (row - 1) * stretches / n;
    }
    const std::uint32_t* const clusters = sweeper_.real().clusters;
    return clusters == nullptr || clusters[row] != clusters[row - 1];
  }

  ADVEST_HD void find_row_slopes(const Scores& scores) {
    for (std::uint32_t j = 0; j < p_; ++j) {
      adaptation_.moments.write_row_changes(j, changes_.first);
      sweeper_.machine.stages.combine(scores.weights, changes_, group_rows,
                                      {row_slopes_[j], std::size_t{p_} * group_rows});
    }
  }

  ADVEST_HD void add_row(const Scores& scores, std::uint32_t at) {
    const double share = 1.0 / sweeper_.n();
    for (std::uint32_t i = 0; i < p_; ++i) unit_gap_[i] += share * row_gaps_[i][at];
    for (std::size_t i = 0; i < unit_slopes_.size(); ++i) {
      unit_slopes_[i] += share * (sweeper_.list.q > 0 ? row_slopes_[i][at] : scores.slopes[i]);
    }
  }

  // u + H u + H^2 u, where H is the unit's share of the slopes.
  ADVEST_HD void end_unit(const Scores& scores) {
    term_ = unit_gap_;
    for (int power = 1; power <= 2; ++power) {
      move_ = scores.inverse * term_;
      term_ = unit_slopes_ * move_;
      unit_gap_ = unit_gap_ + term_;
    }
    units.reshape(units.rows() + 1, p_);
    for (std::uint32_t i = 0; i < p_; ++i) units(units.rows() - 1, i) = unit_gap_[i];
    unit_slopes_.clear();
    unit_gap_.clear();
  }

  Adaptation& adaptation_;
  Sweeper& sweeper_;
  std::uint32_t p_;
  Columns<float> changes_;
  Columns<float> row_slopes_;  // By score, and then by probe.
  Columns<float> row_gaps_;
  Dense weighted_;
  Dense unit_slopes_;
  Column unit_gap_;
  Column term_;
  Column move_;
};

}  // namespace advest::adapted

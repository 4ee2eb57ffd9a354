// What each independent unit (a row, a cluster or a stretch of a series) adds to the scores' gap at
// the estimate. A unit pulls the fit towards itself and so hides part of that, which its leverage
// puts back.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "scores.hpp"

namespace advest::adapted {

class Influences {
 public:
  Dense slopes;             // The scores' change along each probe, on the solving draws.
  Dense model;              // The scores' covariance, if the model is right.
  std::uint32_t count = 0;  // Of the units.

  ADVEST_HD Influences(Adaptation& adaptation, Arena& arena)
      : slopes(dense(arena, adaptation.plan().p(), adaptation.plan().p())),
        model(dense(arena, slopes.rows(), slopes.rows())),
        adaptation_(adaptation),
        sweeper_(adaptation.sweeper),
        p_(adaptation.plan().p()),
        units_{arena.take<float>(std::size_t{p_} * padded_count(sweeper_.plan.setup.n)).data(),
               padded_count(sweeper_.plan.setup.n)},
        products_(sweeper_.machine, arena, p_),
        weights_{arena.make<float>(std::size_t{p_} * sweeper_.list.capacity)},
        square_{arena.make<float>(std::size_t{p_} * p_)},
        scratch_(sweeper_.plan, arena,
                 [&](std::uint32_t) {
                   return Scratch{take_rows<float>(arena, sweeper_.list.capacity, group_rows),
                                  take_rows<float>(arena, std::size_t{p_} * p_, group_rows),
                                  take_rows<float>(arena, p_, group_rows),
                                  take_rows<float>(arena, p_, group_rows)};
                 }),
        row_gaps_(take_rows<float>(arena, p_)),
        unit_slopes_(take_rows<float>(arena, std::size_t{p_} * p_, group_rows)),
        weighted_(dense(arena, p_, sweeper_.list.capacity)),
        open_slopes_(dense(arena, p_, p_)),
        open_gap_(column(arena, p_)) {}

  // It also calls `use(thread, first_row, count, gaps)` with the features' gaps in each block of
  // real rows.
  template <class Use>
  ADVEST_HD void measure(const Column& eta, const Scores& scores, Slope slope, Use use) {
    Moments& moments = adaptation_.moments;
    const std::uint32_t n = sweeper_.n();
    const bool grouped = sweeper_.plan.series || sweeper_.real().clusters != nullptr;
    count = grouped ? 0 : n;
    weights_.set(1.0 / n * scores.weights);
    square_.set(scores.inverse);
    open_slopes_.clear();
    open_gap_.clear();
    const bool keeps_slopes = can_keep_slopes();
    has_row_slopes_ = sweeper_.list.q > 0 && !keeps_slopes;
    keeps_slopes ? sweeper_.variants.at(eta)
                 : sweeper_.variants.around(eta, adaptation_.probes, slope);
    moments.find_by_row(Purpose::solving, grouped,
                        [&](std::uint32_t thread, std::uint32_t first, std::uint32_t rows,
                            Columns<const float> gaps) {
                          use(thread, first, rows, gaps);
                          if (has_row_slopes_) find_row_slopes(thread);
                          grouped ? add_to_units(scores, first, rows, gaps)
                                  : add_rows(thread, first, rows, gaps);
                        });
    sum_products();
    if (keeps_slopes) {
      slopes = (all_finite(moments.gap()) ? 1 : not_a_number) * scores.slopes;
    } else {
      slopes = scores.weights * moments.changes();
    }
    weighted_.reshape(p_, sweeper_.list.count) = scores.weights * moments.covariance();
    model = 1.0 / n * (weighted_ * transposed(scores.weights));
  }

  // The sum over the units of each one's product with itself.
  [[nodiscard]] ADVEST_HD const Dense& products() const { return products_.mean(); }

  // The sum over the units of the fourth power of their part along each row of `directions`.
  template <MatrixLike Directions>
  ADVEST_HD void sum_fourth_powers(const Directions& directions, Column& sums) {
    square_.set(directions);
    sums.clear();
    for (std::uint32_t first = 0; first < count; first += tile_size) {
      const std::uint32_t size = clamped(count - first, 1, tile_size);
      sweeper_.machine.stages.combine(square_, units_from(first), padded_count(size), row_gaps_);
      for (std::uint32_t j = 0; j < p_; ++j) {
        sums[j] += sum_of(size, [values = row_gaps_[j]](std::size_t at) {
          const double squared = values[at] * values[at];
          return squared * squared;
        });
      }
    }
  }

 private:
  // For a group's rows or units, one in each lane.
  struct Scratch {
    Columns<float> changes;
    Columns<float> slopes;  // By score, and then by probe.
    Columns<float> move;
    Columns<float> term;
  };

  [[nodiscard]] ADVEST_HD Columns<float> units_from(std::uint32_t first) const {
    return {units_.first + first, units_.stride};
  }

  // A series has as many stretches as each has periods.
  [[nodiscard]] ADVEST_CALL bool begins_unit(std::uint64_t row) const {
    const std::uint32_t n = sweeper_.n();
    if (!sweeper_.plan.series)
      return sweeper_.real().clusters[row] != sweeper_.real().clusters[row - 1];
    const std::uint32_t stretches = clamped(std::sqrt(n), 1, n);
    return row * stretches / n != (row - 1) * stretches / n;
  }

  // As in least squares on the row weights. Without covariates, it is the row's share of the
  // slopes.
  [[nodiscard]] ADVEST_CALL std::array<float, group_rows> leverages(std::uint32_t first) const {
    const FeatureList& list = sweeper_.list;
    std::array<float, group_rows> found{};
    const Columns<const float> weights = sweeper_.weights(list.q > 0 ? first / group_rows : 0);
    const auto add = [&](std::uint32_t begin, std::uint32_t end) {
      for (std::uint32_t i = begin; i < end; ++i) {
        ADVEST_ROLLED_EVERYWHERE
        for (std::size_t lane = 0; lane < group_rows; ++lane)
          found[lane] += weights[i][lane] * weights[i][lane];
      }
    };
    add(0, 1 + list.q);
    for (std::uint32_t c = 0; c < list.d; ++c)
      add(list.sensitivity(c, 0), list.sensitivity(c, list.outcomes[c].sensitivity_count));
    const float share = 1 / static_cast<float>(sweeper_.n());
    for (float& each : found) each *= share;
    const float* const masses = sweeper_.real().masses;
    for (std::uint32_t row = first;
         masses != nullptr && row < first + group_rows && row < sweeper_.n(); ++row)
      found[row - first] *= masses[row];
    return found;
  }

  // Nodes leave no noise in the scores' own slopes. So those serve, if no unit's leverage is large
  // enough to need its own.
  [[nodiscard]] ADVEST_CALL bool can_keep_slopes() const {
    const RealRows& real = sweeper_.real();
    if (sweeper_.list.q == 0 || sweeper_.list.own || sweeper_.noise(Purpose::adapting) > 0)
      return false;
    double squares = 0;
    double unit = 0;
    for (std::uint32_t first = 0; first < real.n; first += group_rows) {
      const std::array<float, group_rows> shares = leverages(first);
      for (std::uint32_t row = first; row < first + group_rows && row < real.n; ++row) {
        if (row > 0 && (real.clusters == nullptr || begins_unit(row))) {
          squares += unit * unit;
          unit = 0;
        }
        unit += shares[row - first];
      }
    }
    return squares + unit * unit < 0.05;
  }

  ADVEST_CALL void find_row_slopes(std::uint32_t thread) {
    const Scratch& own = scratch_[thread];
    for (std::uint32_t j = 0; j < p_; ++j) {
      adaptation_.moments.tallies[thread].write_row_changes(j, own.changes.first);
      sweeper_.machine.stages.combine(weights_, own.changes, group_rows,
                                      {own.slopes[j], std::size_t{p_} * group_rows});
    }
  }

  // Each row is a unit.
  ADVEST_CALL void add_rows(std::uint32_t thread, std::uint32_t first, std::uint32_t rows,
                            Columns<const float> gaps) {
    const Columns<float> units = units_from(first);
    sweeper_.machine.stages.combine(weights_, gaps, padded_count(rows), units);
    if (has_row_slopes_) return add_leverage(scratch_[thread], scratch_[thread].slopes, units);
    for (std::uint32_t at = 0; at < rows; at += group_rows) {
      std::array<float, group_rows> factors = leverages(first + at);
      for (float& each : factors) each = 1 + each * (1 + each);
      for (std::uint32_t i = 0; i < p_; ++i) {
        ADVEST_ROLLED_EVERYWHERE
        for (std::size_t lane = 0; lane < group_rows; ++lane) units[i][at + lane] *= factors[lane];
      }
    }
  }

  // Blocks must come in order.
  ADVEST_CALL void add_to_units(const Scores& scores, std::uint32_t first, std::uint32_t rows,
                                Columns<const float> gaps) {
    sweeper_.machine.stages.combine(weights_, gaps, padded_count(rows), row_gaps_);
    const Columns<const float> row_slopes = scratch_[0].slopes;
    std::array<float, group_rows> shares{};
    for (std::uint32_t at = 0, row = first; at < rows; ++at, ++row) {
      if (!has_row_slopes_ && at % group_rows == 0) shares = leverages(row);
      for (std::uint32_t i = 0; i < p_; ++i) open_gap_[i] += row_gaps_[i][at];
      for (std::size_t i = 0; i < open_slopes_.size(); ++i)
        open_slopes_[i] +=
            has_row_slopes_ ? row_slopes[i][at] : shares[at % group_rows] * scores.slopes[i];
      const bool last = row + 1 == sweeper_.n();
      if (last || begins_unit(row + 1)) end_unit(last);
    }
  }

  ADVEST_CALL void end_unit(bool last) {
    const std::uint32_t lane = count % group_rows;
    for (std::uint32_t i = 0; i < p_; ++i) {
      for (std::uint32_t rest = 1; lane == 0 && rest < group_rows; ++rest)
        units_[i][count + rest] = 0;
      units_[i][count] = static_cast<float>(open_gap_[i]);
    }
    for (std::size_t i = 0; i < open_slopes_.size(); ++i)
      unit_slopes_[i][lane] = static_cast<float>(open_slopes_[i]);
    if (last || lane + 1 == group_rows)
      add_leverage(scratch_[0], unit_slopes_, units_from(count - lane));
    ++count;
    open_slopes_.clear();
    open_gap_.clear();
  }

  // u + H u + H^2 u, where H is the unit's share of the slopes.
  ADVEST_CALL void add_leverage(const Scratch& own, Columns<const float> unit_slopes,
                                Columns<float> units) const {
    for (const Columns<float> from : {units, own.term}) {
      sweeper_.machine.stages.combine(square_, from, group_rows, own.move);
      for (std::size_t i = 0; i < p_; ++i) {
        std::array<float, group_rows> term{};
        for (std::size_t j = 0; j < p_; ++j) {
          ADVEST_ROLLED_EVERYWHERE
          for (std::uint32_t lane = 0; lane < group_rows; ++lane)
            term[lane] += unit_slopes[i * p_ + j][lane] * own.move[j][lane];
        }
        copy_group(term.data(), own.term[i]);
        for (std::uint32_t lane = 0; lane < group_rows; ++lane) units[i][lane] += term[lane];
      }
    }
  }

  ADVEST_CALL void sum_products() {
    products_.begin(p_);
    for (std::uint32_t first = 0; first < count; first += tile_size) {
      const std::uint32_t size = clamped(count - first, 1, tile_size);
      const Columns<float> to = products_.room(padded_count(size));
      for (std::uint32_t i = 0; i < p_; ++i) {
        for (std::uint32_t at = 0; at < size; ++at) to[i][at] = units_from(first)[i][at];
        for (std::uint32_t at = size; at < padded_count(size); ++at) to[i][at] = 0;
      }
    }
    products_.end(1);
  }

  Adaptation& adaptation_;
  Sweeper& sweeper_;
  std::uint32_t p_;
  bool has_row_slopes_ = false;
  Columns<float> units_;  // A column for each score.
  GramSum products_;
  Mix weights_;
  Mix square_;
  PerThread<Scratch> scratch_;
  Columns<float> row_gaps_;
  Columns<float> unit_slopes_;
  Dense weighted_;
  Dense open_slopes_;  // These two are of the unit that has not yet ended.
  Column open_gap_;
};

}  // namespace advest::adapted

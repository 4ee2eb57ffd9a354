// What a move does to the simulated points, one by one. That gives the parameters' units, and shows
// whether the simulator's derivatives can be trusted.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "adaptation.hpp"

namespace advest::adapted {

enum class Smoothness : std::uint8_t { jumps, continuous, differentiable };

class Effects {
  // It is about as long as one probe, and has a part of each.
  [[nodiscard]] ADVEST_HD auto mixed_probe() const {
    const Dense& probes = adaptation_.probes;
    return matrix_of(probes.rows(), 1, [&probes](std::size_t i, std::size_t) {
      double sum = 0;
      for (std::size_t j = 0; j < probes.columns(); ++j) sum += probes(i, j);
      return sum / std::sqrt(probes.columns());
    });
  }

 public:
  ADVEST_HD explicit Effects(Adaptation& adaptation)
      : adaptation_(adaptation), sweeper_(adaptation.sweeper) {}

  // Sets the first probes. A parameter that is lost against a bound is brought out first.
  ADVEST_CALL void find_units(Column& eta) {
    place(eta);
    check_nodes(eta);
    check_alignment(eta, matrix_of(eta.size(), 1, [&](std::size_t j, std::size_t) {
                      return 1e-9 * (1 + std::abs(eta[j]));
                    }));
    for (std::size_t j = 0; j < eta.size() && !compares_means(); ++j) {
      if (!sweeper_.plan.coordinate(j).bounded() || !(effect(eta, j, 0.5) < 0.003)) continue;
      const double move =
          first_clear(eta, j, 1) > 0 ? first_clear(eta, j, 1) : first_clear(eta, j, -1);
      eta[j] += move;
      if (move != 0) place(eta);
    }
    for (std::size_t j = 0; j < eta.size(); ++j) {
      adaptation_.first_probes[j] = sweeper_.plan.coordinate(j).bounded() ? 0.1 : unit(eta, j, 8);
    }
  }

  // A generator that uses more or fewer numbers as theta moves gives other points altogether, and
  // so does a chaotic series. Either may do so in one place and not in another.
  ADVEST_HD void check_alignment(const Column& eta) { check_alignment(eta, 0.02 * mixed_probe()); }

  // Nodes are too few to see an outcome jump as the latent moves. One step between neighbours that
  // is longer than those beside it shows such a jump, and draws then take their place.
  ADVEST_CALL void check_nodes(const Column& eta) {
    if (sweeper_.needs.nodes == 0) return;
    bool even = !sweeper_.list.has_flags_or_grids();
    const auto check = [&](std::uint32_t, std::uint32_t, std::uint32_t copies) {
      for (std::uint32_t c = 0; c < sweeper_.list.d; ++c) {
        const double* const y = sweeper_.outcomes()[c];
        const auto step = [y](std::uint32_t at) { return std::abs(y[at + 1] - y[at]); };
        for (std::uint32_t at = 1; at + 2 < copies * group_rows; ++at) {
          const double excess = step(at) - 1e-12 * std::abs(y[at]);
          // Far out in a tail, steps may grow and then stop where the nodes do.
          const bool in_tail = at < copies || at + copies + 2 > copies * group_rows;
          even &= in_tail ? !std::isnan(excess)
                          : excess <= 1.5 * step(at - 1) || excess <= 1.5 * step(at + 1);
        }
      }
    };
    sweeper_.variants.at(eta);
    sweeper_.for_each_group(
        [&](std::uint32_t) { sweeper_.for_each_block(Purpose::pilot, check, block_copies); });
    if (!even) sweeper_.needs.nodes = 0;
  }

  // The rest of this class needs the features to be placed near its `eta`.
  ADVEST_CALL void place(const Column& eta) {
    adaptation_.place(eta, Purpose::rough_design);
    sweeper_.list.list();
  }

  // A move of one parameter that has a clear effect. It is found by trial, as nothing is known of
  // it. So many `groups` of rows are looked at, unless it moves none of them.
  ADVEST_CALL double unit(const Column& eta, std::size_t j, std::uint32_t groups = ~0U) {
    const double first =
        eta[j] == 0 || sweeper_.plan.coordinate(j).bounded() ? 0.1 : std::abs(eta[j]) / 10;
    double move = first;
    double size = effect(eta, j, move, groups);
    if (size == 0 && sweeper_.stride(groups) > 1) size = effect(eta, j, move, groups = ~0U);
    for (int trial = 0; trial < 16 && !(size > clear / 2 && size < 2 * clear); ++trial) {
      const double factor = !(size < 0.6) ? 0.03 : std::fmin(clear / size, 100);
      const double next = effect(eta, j, factor * move, groups);
      // A parameter that moves few rows has no more effect, however far it goes.
      if (factor > 1 && size > 0 && !(next > size * std::pow(factor, 0.3))) break;
      move *= factor;
      size = next;
    }
    return size > 0 ? move : first;
  }

  // A parameter is as good as on a bound if the rest of the way there changes little, and a move
  // the other way much. This gives that move, or 0.
  ADVEST_HD double move_from_bound(const Column& eta, std::size_t j) {
    const Coordinate coordinate = sweeper_.plan.coordinate(j);
    if (coordinate.has_lower() && effect(eta, j, -40) < 4 * clear) return first_clear(eta, j, 1);
    return coordinate.has_upper() && effect(eta, j, 40) < 4 * clear ? first_clear(eta, j, -1) : 0;
  }

  // Whether a move to infinity would change less than half a row's outcome, though one as far the
  // other way would not. At a root, no real row is then left to hold the parameters back.
  template <MatrixLike Move>
  ADVEST_CALL bool runs_off(const Column& eta, const Move& direction) {
    sweeper_.list.list_leads();
    const auto rows_changed = [&](double reach, Purpose purpose, std::uint32_t groups = ~0U) {
      sweeper_.variants.at(eta).add(eta + reach * direction);
      adaptation_.distances.find(purpose, groups);
      return std::pow(adaptation_.distances[1], 2) * sweeper_.n() * sweeper_.list.curve_count /
             sweeper_.list.d;
    };
    // A first look at some of the rows nearly always settles it.
    if (!(rows_changed(10, Purpose::pilot, 64) < sweeper_.stride(64))) return false;
    const double outward = rows_changed(10, Purpose::solving);
    if (!(outward < 0.5 && rows_changed(-10, Purpose::solving) > std::fmax(0.5, 4 * outward)))
      return false;
    // On a plateau that is no root, some rows are predicted wrongly, and a step back mends that.
    const auto errors = [&](double share) {
      sweeper_.variants.at(eta - (1 - share) * direction);
      adaptation_.moments.find_all(Purpose::pilot);
      double sum = 0;
      for (const double square : adaptation_.moments.squared_gaps()) sum += square;
      return sweeper_.n() * sum;
    };
    const double here = errors(1);
    for (int power = 1; power < 10; ++power) {
      if (errors(std::pow(0.25, power)) < 0.9 * here - 1) return false;
    }
    return true;
  }

  // By what a tenth of each probe does. A jump or a nearly hard threshold moves other points in
  // each half of that, so that the halves do not line up. A solver may be smooth, yet have wrong
  // tangents. The leads are enough to show either, and are left listed.
  ADVEST_CALL Smoothness smoothness(const Column& eta) {
    if (sweeper_.list.has_flags_or_grids() || sweeper_.unaligned) return Smoothness::jumps;
    sweeper_.list.list_leads();
    // A jump in any parameter shows in a move that has a part of each, which saves calls.
    const bool whole = sweeper_.plan.whole();
    const bool mixed = whole || sweeper_.plan.setup.options.resampled;
    Smoothness found =
        whole || !sweeper_.plan.has_slopes ? Smoothness::continuous : Smoothness::differentiable;
    for (std::size_t j = 0; j < (mixed ? 1 : eta.size()); ++j) {
      const auto move = matrix_of(eta.size(), 1, [&](std::size_t i, std::size_t) {
        return 0.1 * (mixed ? mixed_probe()(i, 0) : adaptation_.probes(i, j));
      });
      // A direction that has no effect leaves only rounding to compare.
      const auto distance = [&](std::uint32_t v) { return adaptation_.distances[v] - 1e-6; };
      if (found == Smoothness::differentiable) {
        sweeper_.variants.at(eta).add(eta + move).add_tangent(eta, move);
        adaptation_.distances.find(Purpose::pilot);
        if (distance(2) <= 0.08 * distance(1)) continue;
        found = Smoothness::continuous;
      }
      sweeper_.variants.at(eta).add(eta + 0.5 * move).add(eta + move).add(eta);
      adaptation_.distances.find(Purpose::pilot);
      if (!(distance(3) >= 0.997 * (distance(1) + distance(2)))) return Smoothness::jumps;
    }
    return found;
  }

 private:
  static constexpr double clear = 0.1;  // The curves' own spread is about 0.6.

  template <MatrixLike Move>
  ADVEST_HD void check_alignment(const Column& eta, const Move& tiny) {
    if (!sweeper_.plan.draws_for_itself() && !sweeper_.plan.series) return;
    sweeper_.variants.at(eta).add(eta + tiny);
    adaptation_.distances.find(Purpose::pilot);
    sweeper_.unaligned = adaptation_.distances[1] > clear;
  }

  // A generator may stay aligned over a tiny move and not over a longer one.
  [[nodiscard]] ADVEST_HD bool compares_means() const {
    return sweeper_.plan.draws_for_itself() || sweeper_.unaligned;
  }

  ADVEST_CALL double effect(const Column& eta, std::size_t j, double move,
                            std::uint32_t groups = ~0U) {
    const auto axis =
        matrix_of(eta.size(), 1, [&](std::size_t i, std::size_t) { return i == j ? move : 0; });
    sweeper_.variants.at(eta).add(eta + axis);
    if (compares_means()) return effect_on_means();
    adaptation_.distances.find(Purpose::pilot, groups);
    return adaptation_.distances[1];
  }

  // Points that may not be aligned can only be compared through their means, beyond the noise.
  ADVEST_CALL double effect_on_means() {
    Moments& moments = adaptation_.moments;
    moments.find_means(Purpose::pilot);
    double most = 0;
    for (std::uint32_t i = 0; i < sweeper_.list.count; ++i) {
      const double change = std::abs(moments.mean(1, i) - moments.mean(0, i));
      if (std::isnan(change)) return change;
      most = std::fmax(most, change);
    }
    return std::fmax(0, most - 3 / std::sqrt(sweeper_.points(Purpose::pilot)));
  }

  // The shortest move of a bounded parameter to one side that has a clear effect, or 0.
  ADVEST_CALL double first_clear(const Column& eta, std::size_t j, double side) {
    if (effect(eta, j, 60 * side) < clear) return 0;
    int unclear = 0;
    int found = 60;
    while (found > unclear + 1) {
      const int move = (unclear + found) / 2;
      (effect(eta, j, move * side) >= clear ? found : unclear) = move;
    }
    return found < 60 ? found * side : 0;
  }

  Adaptation& adaptation_;
  Sweeper& sweeper_;
};

}  // namespace advest::adapted

// A pass over a sample of one column sums a function of one variable. If that is smooth, a few
// weighted nodes can stand in for the points: each bin becomes those that match its count and its
// first three moments.
//
// Gauss's rule does so with two nodes inside the bin, and Lobatto's with one inside and one on each
// edge. Where the function is smooth their errors have opposite signs, and across a jump they
// differ by a sixth of the bin's weight or more. So their difference measures the error.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "../math/stratified.hpp"
#include "bins.hpp"
#include "sample.hpp"

namespace advest {

// What a pass sums over: every point, or the nodes of one rule.
enum class Rule : std::uint8_t { exact, gauss, lobatto };

// A smaller sample is summed as it is.
inline constexpr std::uint32_t compressed_size_min = 400;

// One sample under both rules.
template <class Real>
class Nodes {
 public:
  // In Reals. Each of four columns has up to three nodes for each bin.
  static constexpr std::size_t memory_size(std::size_t bins) { return bins * 3 * 4; }

  Nodes() = default;
  ADVEST_HD explicit Nodes(std::span<Real> memory) : columns_{memory.data(), memory.size() / 4} {}

  [[nodiscard]] ADVEST_HD bool usable() const { return counts_[0] > 0 && !collapsed_; }

  [[nodiscard]] ADVEST_HD Sample<Real> sample(Rule rule) const {
    const std::size_t index = rule == Rule::gauss ? 0 : 1;
    return {.extent = {counts_[index]},
            .values = {columns_[2 * index], 0},
            .stored_count = counts_[index],
            .weights = columns_[2 * index + 1]};
  }

  // They are not usable if a point may have been beyond the grid.
  ADVEST_HD void add_grid(const Grid& grid, const double* moments) {
    if (moments[0] > 0 || moments[bin_moment_count * (grid.count - 1)] > 0) return;
    of_log_odds_ = grid.of_log_odds;
    for (std::uint32_t bin = 0; bin < grid.count; ++bin, moments += bin_moment_count) {
      if (moments[0] > 0) add_bin(grid.edge(bin), grid.edge(bin + 1), moments);
    }
  }

  // The bins are runs whose ends' ranks are evenly spaced in log odds, so they suit any shape.
  ADVEST_HD void add_sorted(std::span<const double> values, double refinement) {
    const auto n = static_cast<double>(values.size());
    const double ratio = std::exp(log_odds_step / refinement);
    double odds = 1 / n;
    for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
      while (end <= first) {
        odds *= ratio;
        end = static_cast<std::size_t>(std::lround(n * odds / (1 + odds)));
      }
      add_run(values.subspan(first, end - first));
    }
  }

  // They stand for `count` points of the latent's own distribution. The second rule's nodes lie
  // midway between the first's, so again their errors have opposite signs.
  void add_quadrature(Latent latent, std::uint32_t count, double refinement) {
    const auto size = static_cast<std::uint32_t>(128 * refinement);
    for (std::uint32_t i = 0; i < 2 * size; ++i) {
      const double u = (i + 0.5) / (2 * size);
      // No uniform node then rounds to 1 in single precision.
      const double probability = std::clamp(node_probability(u), 0x1p-24, 1 - 0x1p-24);
      add(i % 2, latent_quantile(latent, Scalar<double>(probability)).raw,
          node_weight(u) * count / size);
    }
  }

  // The most bins that add_sorted makes.
  static std::size_t run_count_max(std::uint32_t n, double refinement) {
    return static_cast<std::size_t>(std::log(2.0 * n * n) * refinement / log_odds_step) + 2;
  }

 private:
  static constexpr double log_odds_step = 0.34;

  ADVEST_HD void add_run(std::span<const double> run) {
    const double middle = (run.front() + run.back()) / 2;
    const double scale = run.back() > run.front() ? 1 / (run.back() - run.front()) : 0;
    std::array<double, bin_moment_count> moments{};
    for (const double value : run) add_moments((value - middle) * scale, moments.data());
    add_bin(run.front(), run.back(), moments.data());
  }

  ADVEST_OUTLINE void add_bin(double low, double high, const double* moments) {
    const double count = moments[0];
    const double share = 1 / count;
    const double mean = share * moments[1];
    const double square = share * moments[2];
    const double cube = share * moments[3];
    const auto at = [&](double t) { return low + (t + 0.5) * (high - low); };

    // Lobatto's inner node is the mean of t under the weight 1/4 - t^2. Gauss's rule is exact for
    // two points, and then serves as both.
    const double variance = square - mean * mean;
    const double inside = 0.25 - square;
    const bool checked = count > 2 && variance > rounding && inside > rounding;
    // Outliers can stretch a bin until its points seem tied, and no rule would see the error.
    collapsed_ |= !checked && count > 2 && high > low;
    if (checked) {
      const double inner = (0.25 * mean - cube) / inside;
      const double weight = inside / (0.25 - inner * inner);
      const double tilt = mean - weight * inner;
      add(1, low, count * ((1 - weight) / 2 - tilt));
      add(1, at(inner), count * weight);
      add(1, high, count * ((1 - weight) / 2 + tilt));
    }

    // Gauss's nodes are the roots of u^2 - 2 skew u - variance, where u = t - mean.
    const auto add_gauss = [&](double t, double weight) {
      add(0, at(t), count * weight);
      if (!checked) add(1, at(t), count * weight);
    };
    if (count == 1 || variance <= rounding) return add_gauss(mean, 1);
    const double skew = (cube - mean * (3 * variance + mean * mean)) / (2 * variance);
    const double half_gap = std::sqrt(skew * skew + variance);
    const double lower_weight = 0.5 + 0.5 * skew / half_gap;
    add_gauss(mean + skew - half_gap, lower_weight);
    add_gauss(mean + skew + half_gap, 1 - lower_weight);
  }

  // Neighbouring bins share the node on their common edge.
  ADVEST_OUTLINE void add(std::size_t rule, double place, double weight) {
    if (!(weight > 0)) return;
    std::uint32_t& count = counts_[rule];
    if (count > 0 && place == last_[rule]) {
      columns_[2 * rule + 1][count - 1] += static_cast<Real>(weight);
      return;
    }
    last_[rule] = place;
    constexpr double below_one = 1 - std::numeric_limits<Real>::epsilon() / 2;
    if (of_log_odds_) place = std::fmin(1 / (1 + std::exp(-place)), below_one);
    columns_[2 * rule][count] = static_cast<Real>(place);
    columns_[2 * rule + 1][count++] = static_cast<Real>(weight);
  }

  static constexpr double rounding = 1e-10;  // A smaller second moment is taken as 0.

  Columns<Real> columns_;  // Gauss's places and weights, and then Lobatto's.
  std::array<std::uint32_t, 2> counts_{};
  std::array<double, 2> last_{};
  bool of_log_odds_ = false;
  bool collapsed_ = false;
};

}  // namespace advest

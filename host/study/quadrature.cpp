#include "host/study/quadrature.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <cmath>
#include <numbers>

#include "engine/model/density.hpp"
#include "host/base/current_context.hpp"

namespace advest {
namespace {

using Location = std::array<double, integrated_latents_max>;
using Values = std::vector<double>;

void add_times(Values& sum, double factor, const Values& values) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * values[i];
}

// One latent as a coordinate z. A uniform or a skewed one is a function of a logistic z.
struct Coordinate {
  Latent latent;
  double edge_depth;

  [[nodiscard]] double value(double z) const {
    if (latent < Latent::uniform) return z;
    const Scalar<double> at = z;
    if (latent == Latent::uniform) return logistic(at).raw;
    return skewed_quantile(latent, logistic(-abs(at)), at > 0).raw;
  }
  [[nodiscard]] double log_density(double z) const {
    return latent_log_density(latent < Latent::uniform ? latent : Latent::logistic,
                              Scalar<double>(z))
        .raw;
  }
  // Beyond z = 36 a uniform latent would round to 1, so its depths count for more.
  [[nodiscard]] double steepness() const { return latent == Latent::uniform ? edge_depth / 36 : 1; }
  // How far `z` is below the peak, in log density.
  [[nodiscard]] double depth_at(double z) const {
    return steepness() * (log_density(0) - log_density(z));
  }
  // The inverse, far from the peak.
  [[nodiscard]] double reach(double depth) const {
    return latent == Latent::normal ? std::sqrt(2 * depth) : depth / steepness();
  }
};

class Quadrature {
 public:
  Quadrature(std::span<const Latent> latents, double depth, const Terms& terms)
      : latents_(latents), depth_(depth), terms_(terms) {}

  Values find() {
    // A term's scale is its greatest height over the bulk of the distribution.
    Values scale = edge_heights(0.1);
    for (const double depth : {0.5, 2.0, 8.0}) {
      std::ranges::transform(scale, edge_heights(depth), scale.begin(), std::ranges::max);
    }
    const Values inner = edge_heights(0.8 * depth_);
    const Values outer = edge_heights(depth_);
    for (std::size_t i = 0; i < scale.size(); ++i) {
      if (!std::isnormal(scale[i])) scale[i] = 1;
      inverse_scale_.push_back(outer[i] <= negligible * scale[i] ? 1 / scale[i] : 0);
    }
    Values means = over_axis(0, {}, depth_);
    for (std::size_t i = 0; i < means.size(); ++i) {
      if (panels_left_ == 0) means[i] = not_a_number;
      if (inverse_scale_[i] == 0) means[i] = outer[i] >= inner[i] ? infinity : not_a_number;
    }
    return means;
  }

 private:
  static constexpr double tolerance = 1e-8;  // Of the cruder rule in each pair.
  static constexpr double negligible = 1e-9;

  [[nodiscard]] Coordinate axis(std::size_t index) const { return {latents_[index], depth_}; }

  // With the density there in its weight.
  [[nodiscard]] Node node(const Location& z, double weight) const {
    Node result{{}, 0};
    double log_density = 0;
    for (std::size_t c = 0; c < latents_.size(); ++c) {
      result.latents[c] = axis(c).value(z[c]);
      log_density += axis(c).log_density(z[c]);
    }
    result.weight = weight * std::exp(log_density);
    return result;
  }

  // Each integrand's greatest magnitude around one contour of the density.
  [[nodiscard]] Values edge_heights(double depth) const {
    const int directions = latents_.size() == 1 ? 2 : 64;
    Values heights;
    for (int direction = 0; direction < directions; ++direction) {
      const double angle = 2 * std::numbers::pi * direction / directions;
      Location z{std::cos(angle), std::sin(angle)};
      for (std::size_t c = 0; c < latents_.size(); ++c) {
        const double share =
            depth < 10 ? axis(c).steepness() : 1;  // The bulk is at its true depth.
        z[c] = std::copysign(axis(c).reach(share * depth * z[c] * z[c]), z[c]);
      }
      // Unweighted, so that a term at the engine's limit overflows when it is squared.
      const Node point = node(z, 1);
      const Values values = terms_(std::array{Node{point.latents, 1}});
      heights.resize(values.size());
      for (std::size_t i = 0; i < values.size(); ++i) {
        heights[i] = std::isnan(values[i])
                         ? infinity
                         : std::max(heights[i], std::abs(values[i]) * point.weight);
      }
    }
    return heights;
  }

  // In t, where z = 3 sinh t, which keeps most nodes in the bulk. The two halves are apart because
  // the Laplace density and |x| have their kinks at 0.
  Values over_axis(std::size_t index, const Location& z, double depth_left) {
    const double end = std::asinh(axis(index).reach(std::max(depth_left, 0.0)) / 3);
    Values sum(inverse_scale_.size());
    std::vector<std::pair<double, double>> panels{{0, end}, {-end, 0}};
    for (; !panels.empty() && panels_left_ > 0; panels_left_ -= panels_left_ > 0 ? 1 : 0) {
      check_interrupt();
      const auto [from, to] = panels.back();
      panels.pop_back();
      const auto [fine, crude] = over_panel(index, z, depth_left, from, to);
      double error = 0;
      for (std::size_t i = 0; i < sum.size(); ++i) {
        if (inverse_scale_[i] > 0)
          error = std::max(error, std::abs(fine[i] - crude[i]) * inverse_scale_[i]);
      }
      if (error <= tolerance * std::max(to - from, 1e-2) || to - from < 1e-11) {
        add_times(sum, 1, fine);
      } else {
        panels.insert(panels.end(), {{(from + to) / 2, to}, {from, (from + to) / 2}});
      }
    }
    return sum;
  }

  // Boost's Kronrod rule and the Gauss rule within it. Its own loop would ask for one node at a
  // time, where a tile takes all 31 for little more.
  std::pair<Values, Values> over_panel(std::size_t index, Location z, double depth_left,
                                       double from, double to) {
    using Kronrod = boost::math::quadrature::gauss_kronrod<double, 31>;
    using Gauss = boost::math::quadrature::gauss<double, 15>;
    const bool innermost = index + 1 == latents_.size();
    std::pair sums{Values(inverse_scale_.size()), Values(inverse_scale_.size())};
    std::vector<Node> fine;
    std::vector<Node> crude;
    for (int place = -15; place <= 15; ++place) {
      const auto i = static_cast<std::size_t>(std::abs(place));
      const double t =
          (from + to) / 2 + std::copysign(Kronrod::abscissa()[i], place) * (to - from) / 2;
      z[index] = 3 * std::sinh(t);
      const double stretch = std::sqrt(9 + z[index] * z[index]) * (to - from) / 2;
      const double gauss_weight = i % 2 == 0 ? Gauss::weights()[i / 2] : 0;
      if (innermost) {
        const Node at = node(z, stretch);
        fine.push_back({at.latents, at.weight * Kronrod::weights()[i]});
        if (gauss_weight > 0) crude.push_back({at.latents, at.weight * gauss_weight});
      } else {
        const Values inner = over_axis(index + 1, z, depth_left - axis(index).depth_at(z[index]));
        add_times(sums.first, stretch * Kronrod::weights()[i], inner);
        add_times(sums.second, stretch * gauss_weight, inner);
      }
    }
    return innermost ? std::pair{terms_(fine), terms_(crude)} : sums;
  }

  std::span<const Latent> latents_;
  double depth_;
  const Terms& terms_;
  Values inverse_scale_;  // 0 leaves a term out.
  std::size_t panels_left_ = latents_.size() == 1 ? 2000 : 150'000;
};

}  // namespace

std::vector<double> integrate_over(std::span<const Latent> latents, double depth,
                                   const Terms& terms) {
  return Quadrature(latents, depth, terms).find();
}

}  // namespace advest

// Adam with a network for the discriminator. A training pass gives the loss's gradient in the
// weights, and a steering pass gives h.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "../features/features.hpp"
#include "../math/random.hpp"
#include "../pass/compression.hpp"
#include "adam.hpp"

namespace advest {

class NetworkAdam {
  using State = Search<dynamic, dynamic>;

 public:
  ADVEST_HD NetworkAdam(const Options& options, Size<dynamic> weight_count, Size<dynamic> p)
      : turns_(options, weight_count, p),
        weights_(weight_count),
        first_weights_(weight_count),
        update_(weight_count),
        recent_pull_(p),
        stiffness_(p) {}

  [[nodiscard]] ADVEST_HD Vector<dynamic>& weights() { return weights_; }

  // A hidden unit's weights are uniform, with a variance of 4 over their number. The last layer's
  // stay 0, so the logit starts at 0.
  ADVEST_HD void draw_weights(const FeaturePlan& plan, const Stream& stream) {
    std::uint32_t inputs = 1 + plan.columns();
    for (std::uint32_t l = 0; l < plan.layers.count(); inputs = 1 + plan.layers.width(l++)) {
      for (std::uint32_t i = 0; i < inputs * plan.layers.width(l); ++i, ++hidden_count_) {
        const auto words = random_words(stream, 0, weights_copy, hidden_count_, ScalarMultiply{});
        weights_[hidden_count_] =
            std::sqrt(12.0 / inputs) * signed_uniform<double>(static_cast<std::int32_t>(words[0]));
      }
    }
    first_weights_ = weights_;
  }

  // That the next pass is to sum by.
  [[nodiscard]] ADVEST_HD Rule rule() const { return rule_; }

  ADVEST_HD void begin(State& search, const Vector<dynamic>& start, Rule rule) {
    turns_.begin(search.scales);
    search.start_at(start, Pass::training);
    weights_ = first_weights_;
    recent_pull_.clear();
    stiffness_.clear();
    steering_count_ = 0;
    rule_ = rule;
    guarding_ = false;
  }

  ADVEST_OUTLINE void advance(State& search, const Means<dynamic, dynamic>& means) {
    if (guarding_) return guard(search, means);
    if (search.pass == Pass::training) {
      train(search, means);
    } else {
      steer(search, means);
    }
    search.pass = turns_.updating() || guarding_ ? Pass::training : Pass::steering;
  }

 private:
  // In standard errors: how far the two rules may differ in a fit on nodes.
  static constexpr double gap_max = 0.005;

  ADVEST_HD static double loss_gradient(const Means<dynamic, dynamic>& means, std::size_t i) {
    return means.real[i] * means.per_real + means.fake[i] * means.per_fake;
  }

  // Unless the weights are drawn back to their first values, the network learns the samples' noise.
  // Drawn to 0, it would instead go blind to a small gap.
  ADVEST_HD void train(State& search, const Means<dynamic, dynamic>& means) {
    Vector<dynamic>& values = update_;
    const double penalty = 2 * search.scales.standard_error * search.scales.standard_error;
    double squares = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = loss_gradient(means, i) + penalty * (weights_[i] - first_weights_[i]);
      if (i >= hidden_count_) squares += values[i] * values[i];
    }
    if (!all_finite(values)) return search.stop(Status::not_finite);
    slack_ = std::sqrt(squares / static_cast<double>(values.size() - hidden_count_));
    turns_.update(values);
    for (std::size_t i = 0; i < values.size(); ++i) weights_[i] += values[i];
    search.move = Move::discriminator;
  }

  ADVEST_HD void steer(State& search, const Means<dynamic, dynamic>& means) {
    const SteeringLayout at{means.p};
    const auto mean = [&](std::size_t position) {
      return means.generator[position] * means.per_fake;
    };
    Matrix<dynamic, dynamic>& metric = search.theta.metric;
    Factors<dynamic>& factors = search.theta.curvature;
    for (std::size_t j = 0; j < means.p; ++j) {
      search.gradient[j] = mean(at.h(j));
      for (std::size_t l = 0; l < means.p; ++l) metric(j, l) = mean(at.metric(j, l));
    }
    // Over the mean of s, h does not fade as the discriminator gains, and has the same root.
    const auto pull = 1 / mean(at.scaling) * search.gradient;
    if (!all_finite(pull) || !all_finite(metric)) return search.stop(Status::not_finite);
    recent_pull_ = recent_pull_ + std::fmax(1.0 / ++steering_count_, 0.2) * (pull - recent_pull_);

    // Or a parameter that is losing its effect would take ever longer steps.
    for (std::size_t j = 0; j < means.p && turns_.stepping(); ++j) {
      metric(j, j) = stiffness_[j] = std::fmax(metric(j, j), 0.97 * stiffness_[j]);
    }
    if (!factors.factor(metric, search.scales.pivot_min))
      return search.stop(Status::not_identified);
    if (turns_.stepping()) return turns_.step(search, factors, pull);
    if (!settled(search, mean(at.overlap))) return search.stop(Status::unfinished);
    guarding_ = rule_ == Rule::gauss;
    if (!guarding_) search.stop(Status::converged);
  }

  // Three passes compare Gauss's rule with Lobatto's: in the last layer's gradient, which is the
  // gap in the means of the hidden units, and then in the pull on theta.
  ADVEST_OUTLINE void guard(State& search, const Means<dynamic, dynamic>& means) {
    const double limit = gap_max * search.scales.standard_error;
    search.move = Move::check;
    if (search.pass == Pass::steering) {
      const SteeringLayout at{means.p};
      for (std::size_t j = 0; j < means.p; ++j) {
        recent_pull_[j] = (means.generator[at.h(j)] - search.gradient[j] / means.per_fake) /
                          means.generator[at.scaling];
      }
      const bool agree = search.theta.curvature.inverse_form(recent_pull_) <= limit * limit;
      return search.stop(agree ? Status::converged : Status::unfinished);
    }
    for (std::size_t i = hidden_count_; i < update_.size(); ++i) {
      if (rule_ == Rule::lobatto && !(std::abs(loss_gradient(means, i) - update_[i]) <= limit))
        return search.stop(Status::unfinished);
      update_[i] = loss_gradient(means, i);
    }
    if (rule_ == Rule::lobatto) search.pass = Pass::steering;
    rule_ = Rule::lobatto;
  }

  // Near a root, the whitened pull is about the distance left. But it is small too if the network
  // is untrained, if it is saturated by samples that hardly overlap, or on a plateau.
  [[nodiscard]] ADVEST_HD bool settled(State& search, double overlap) const {
    for (std::size_t j = 0; j < search.p(); ++j) {
      if (search.theta.metric(j, j) < stiffness_[j] / 2) return false;
    }
    const double squares = search.theta.curvature.inverse_form(recent_pull_);
    const double left = std::sqrt(squares / static_cast<double>(recent_pull_.size()));
    return overlap >= 0.2 && std::fmax(2 * left, 10 * slack_) <= search.scales.standard_error;
  }

  Turns turns_;
  Vector<dynamic> weights_;
  Vector<dynamic> first_weights_;
  Vector<dynamic> update_;
  Vector<dynamic> recent_pull_;     // A running mean over the last few steps.
  Vector<dynamic> stiffness_;       // The metric's diagonal, which may fall only slowly.
  double slack_ = 0;                // The root mean square of the last layer's gradient.
  std::uint32_t hidden_count_ = 0;  // Of weights.
  std::uint32_t steering_count_ = 0;
  Rule rule_ = Rule::exact;
  bool guarding_ = false;
};

}  // namespace advest

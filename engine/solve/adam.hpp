// Adam (Kingma and Ba, 2015) on the discriminator and the generator in turn.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "descent.hpp"
#include "search.hpp"

namespace advest {

// Adam's running means of one gradient and of its square.
class Momentum {
 public:
  // One entry's part in `step`.
  struct Entry {
    static constexpr Loop loop = Loop::momentum;
    double* first;
    double* second;
    double* values;
    double first_share;
    double second_share;
    double factor;

    ADVEST_INLINE void operator()(std::size_t i) const {
      first[i] += first_share * (values[i] - first[i]);
      second[i] += second_share * (values[i] * values[i] - second[i]);
      values[i] = factor * first[i] / std::sqrt(second[i] + 1e-20);
    }
  };

  ADVEST_HD Momentum(Size<dynamic> size, double first_decay, double second_decay)
      : first_(size),
        second_(size),
        helpers_(size.helpers),
        first_decay_(first_decay),
        second_decay_(second_decay) {}

  ADVEST_HD void forget() {
    first_.clear();
    second_.clear();
    first_weight_ = second_weight_ = 0;
  }

  // Takes in a gradient, and turns it into the step.
  ADVEST_HD void step(Vector<dynamic>& values, double rate) {
    const double first_share = 1 - first_decay_;
    const double second_share = 1 - second_decay_;
    first_weight_ += first_share * (1 - first_weight_);
    second_weight_ += second_share * (1 - second_weight_);
    const double factor = -rate * std::sqrt(second_weight_) / first_weight_;
    share_loop(helpers_, values.size(),
               Entry{&first_[0], &second_[0], &values[0], first_share, second_share, factor});
  }

 private:
  Vector<dynamic> first_;
  Vector<dynamic> second_;
  Helpers* helpers_;
  double first_decay_;
  double second_decay_;
  double first_weight_ = 0;
  double second_weight_ = 0;
};

// Whose turn it is, and at what rate.
class Turns {
 public:
  // The generator has no momentum, which would add to the discriminator's lag.
  ADVEST_HD Turns(const Options& options, Size<dynamic> psi_size, Size<dynamic> p)
      : options_(options), psi_(psi_size, 0.9, 0.999), theta_(p, 0, 0.9), step_(p) {}

  ADVEST_HD void begin(const Scales& scales) {
    last_rate_ = 0.03 * scales.standard_error;
    update_count_ = step_count_ = 0;
    psi_.forget();
    theta_.forget();
  }

  [[nodiscard]] ADVEST_HD bool updating() const { return update_count_ < options_.updates; }
  [[nodiscard]] ADVEST_HD bool stepping() const { return step_count_ < options_.steps; }

  // Turns the loss's gradient into the step in psi.
  ADVEST_HD void update(Vector<dynamic>& values) {
    psi_.step(values, decayed(options_.discriminator_rate));
    ++update_count_;
  }

  // Adam runs in the coordinates where `metric` is the identity, so the rate has no units.
  ADVEST_HD void step(Search<dynamic, dynamic>& search, const Factors<dynamic>& metric,
                      const MatrixLike auto& gradient) {
    step_ = gradient;
    metric.whiten(step_);
    theta_.step(step_,
                decayed(options_.step_rate()) / std::sqrt(static_cast<double>(step_.size())));
    metric.unwhiten(step_);
    for (std::size_t j = 0; j < step_.size(); ++j) {
      search.point.theta[j] += search.within_bounds(j, step_[j]);
    }
    search.move = Move::generator;
    update_count_ = 0;
    ++step_count_;
  }

 private:
  // Slowly at first, to leave time for the journey.
  [[nodiscard]] ADVEST_HD double decayed(double rate) const {
    const double done = step_count_ == 0 ? 0 : static_cast<double>(step_count_) / options_.steps;
    return rate * std::pow(std::fmin(last_rate_ / rate, 1), done * done);
  }

  Options options_;
  Momentum psi_;
  Momentum theta_;
  Vector<dynamic> step_;
  double last_rate_ = 0;
  std::uint32_t update_count_ = 0;
  std::uint32_t step_count_ = 0;
};

// For a discriminator that is linear in its features. It ends as descent does.
class LinearAdam {
  using State = Search<dynamic, dynamic>;

 public:
  ADVEST_HD LinearAdam(const Options& options, Size<dynamic> k, Size<dynamic> p)
      : turns_(options, k, p) {}

  ADVEST_HD void begin(State& search, const Vector<dynamic>& start) {
    turns_.begin(search.scales);
    surveyed_ = false;
    search.start_at(start, Pass::jacobian);
    search.subsample_level = 0;
  }

  ADVEST_OUTLINE void advance(State& search, const Means<dynamic, dynamic>& means) {
    if (search.pass == Pass::variance) return judge_last_iterate(search, means);
    if (search.pass == Pass::jacobian) {
      return surveyed_ ? inspect_last_iterate(search, means, Status::unfinished)
                       : survey(search, means);
    }
    if (!means.finite()) return search.stop(Status::not_finite);
    if (turns_.updating()) {
      Vector<dynamic>& values = search.psi.step;
      values = means.g();
      search.psi.hessian.whiten(values);
      turns_.update(values);
      search.psi.hessian.unwhiten(values);
      search.point.psi = search.point.psi + std::sqrt(search.psi.weight) * values;
      search.move = Move::discriminator;
    } else if (turns_.stepping()) {
      turns_.step(search, search.theta.curvature, means.h());
    } else {
      search.check(Pass::jacobian);
    }
  }

 private:
  // A first Jacobian pass, at psi = 0, leaves the factors that whiten psi and theta.
  ADVEST_HD void survey(State& search, const Means<dynamic, dynamic>& means) {
    if (!search.linearise(means, 0)) return search.stop(diagnose_first_pass(means));
    if (!search.theta.curvature.factor(search.theta.metric, search.scales.pivot_min)) {
      return search.stop(Status::not_identified);
    }
    surveyed_ = true;
    search.check(Pass::gradient);
  }

  Turns turns_;
  bool surveyed_ = false;
};

}  // namespace advest

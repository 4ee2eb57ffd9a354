// The accumulator for few sums: it adds a run of points to running sums that stay in registers.
// With w a point's weight, and S = dD/dtheta = (dD/dy) (dy/dtheta), the equations' terms are
//
//   for g:  w l'(D) phi          for h:  -w s(D) S
//
// It depends on the features, but not on the model or on its number of parameters.
#pragma once

#include <array>
#include <cstddef>

#include "fixed_features.hpp"
#include "loss.hpp"
#include "pass.hpp"

namespace advest {

// A back end's `Points` are at most `capacity` numbers of type N, each a point or a pack. It has
//
//   size(), parameter_count(), and register_count, the most running sums to hold at once;
//   outcomes(i), slope(i, c, j) and, if curved(), curvature(i, c, j, l), from the simulator;
//   weight(i), and weigh<pass, side>(logits, weights), which applies the loss. That applies each
//   point's weight too, except in a variance pass, where a product of two terms takes it only once.
template <class F, Pass pass, Side side, class N, class Points>
class RegisterSums {
  static constexpr std::size_t k = F::k;
  static constexpr std::size_t d = F::d;
  static constexpr int order = side == Side::real ? 0 : derivative_order(pass);

 public:
  ADVEST_INLINE RegisterSums(const Points& points, N* sums)
      : points_(points), place_{k, points.parameter_count()}, sums_(sums) {}

  // Each stage has a loop of its own, which is what lets it keep its state in registers.
  ADVEST_INLINE void add(const FixedDiscriminator<F, N>& discriminator) {
    std::array<N, Points::capacity> logits;
    ADVEST_UNROLL_ON_GPU
    for (std::size_t i = 0; i < points_.size(); ++i) {
      logits[i] = discriminator.evaluate(points_.outcomes(i), at_[i]);
    }
    points_.template weigh<pass, side>(logits.data(), weights_.data());
    add_leading_sums();
    if constexpr (side == Side::fake) {
      ADVEST_UNROLL_ON_GPU
      for (std::size_t j = pass == Pass::gradient ? 1 : 0; j < points_.parameter_count(); ++j)
        add_parameter(j);
    }
  }

 private:
  // g, with its derivative in psi or its terms' products. The first of h stands right after those,
  // and is often all that a gradient pass has left.
  ADVEST_INLINE void add_leading_sums() {
    constexpr std::size_t count = k + triangle(k);
    constexpr bool with_h = pass == Pass::gradient && side == Side::fake;
    const auto terms = [&](std::size_t i, auto add) ADVEST_FLATTEN {
      const auto& [first, second] = weights_[i].loss;
      const N weighted = with_weight(i, first);
      ADVEST_UNROLL
      for (std::size_t a = 0; a < k; ++a) {
        add(a, at_[i].times_feature(weighted, a));
        const N row = at_[i].times_feature(pass == Pass::variance ? weighted * first : second, a);
        ADVEST_UNROLL
        for (std::size_t b = 0; b <= a; ++b) add(k + triangle(a) + b, at_[i].times_feature(row, b));
      }
      if constexpr (with_h) add(count, h_term(i, 0));
    };
    add_sums<count + (with_h ? 1 : 0)>([](std::size_t index) { return index; }, terms);
  }

  // Parameter j's entry of h, and its entries with psi and with theta from j on.
  ADVEST_INLINE void add_parameter(std::size_t j) {
    constexpr std::size_t count = pass == Pass::gradient ? 1 : 2 + order * k;
    const auto position = [&](std::size_t index) ADVEST_FLATTEN {
      if (index < 2) return index == 0 ? place_.h() + j : place_.theta_theta() + triangle(j) + j;
      return place_.psi_theta() + (index - 2) * place_.p + j;  // Theta-psi follows psi-theta.
    };
    add_sums<count>(position, [&](std::size_t i, auto add) ADVEST_FLATTEN {
      add(0, with_weight(i, h_term(i, j)));
      if constexpr (pass != Pass::gradient) {
        add(1, theta_theta_term(i, j, j));
        add_mixed_terms(i, j, add);
      }
    });
    if constexpr (pass != Pass::gradient) {
      ADVEST_UNROLL_ON_GPU
      for (std::size_t l = 1; l < points_.parameter_count(); ++l) {
        if (l <= j) continue;
        add_sums<1>([&](std::size_t) { return place_.theta_theta() + triangle(l) + j; },
                    [&](std::size_t i, auto add) { add(0, theta_theta_term(i, j, l)); });
      }
    }
  }

  // dg/dtheta = l'' phi S + l' dphi/dtheta,   dh/dpsi = -(s' phi S + s dphi/dtheta)
  template <class Add>
  ADVEST_INLINE void add_mixed_terms(std::size_t i, std::size_t j, Add add) {
    const auto& [loss, scaling] = weights_[i];
    const N in_g = pass == Pass::variance ? with_weight(i, h_term(i, j)) * loss.first
                                          : loss.second * logit_slope(i, j);
    ADVEST_UNROLL
    for (std::size_t a = 0; a < k; ++a) {
      add(2 + a, at_[i].times_feature(in_g, a));
      if constexpr (pass == Pass::jacobian) {
        constexpr std::uint64_t dependence = F::dependence();
        add(2 + k + a, -at_[i].times_feature(scaling.second * logit_slope(i, j), a));
        ADVEST_UNROLL
        for (std::size_t c = 0; c < d; ++c) {
          if ((dependence >> (a * d + c) & 1) == 0) continue;
          add(2 + a, loss.first * points_.slope(i, c, j) * at_[i].feature_slope(a, c));
          add(2 + k + a, -(scaling.first * points_.slope(i, c, j) * at_[i].feature_slope(a, c)));
        }
      }
    }
  }

  // dh/dtheta = -(s' S S + s dS/dtheta), or in a variance pass the product of two of h's terms.
  ADVEST_INLINE N theta_theta_term(std::size_t i, std::size_t j, std::size_t l) {
    if constexpr (pass == Pass::variance) {
      return with_weight(i, h_term(i, j)) * h_term(i, l);
    } else {
      const N change = over_outcomes([&](std::size_t c) ADVEST_FLATTEN {
        const N through_outcomes = over_outcomes([&](std::size_t b) ADVEST_FLATTEN {
          return at_[i].logit_curvature(b, c) * points_.slope(i, b, j) * points_.slope(i, c, l);
        });
        if (!points_.curved()) return through_outcomes;
        return through_outcomes + at_[i].logit_slope(c) * points_.curvature(i, c, j, l);
      });
      const auto& [first, second] = weights_[i].scaling;
      return -(second * logit_slope(i, j) * logit_slope(i, l) + first * change);
    }
  }

  ADVEST_INLINE N h_term(std::size_t i, std::size_t j) {
    return -(weights_[i].scaling.first * logit_slope(i, j));
  }

  ADVEST_INLINE N logit_slope(std::size_t i, std::size_t j) {
    return over_outcomes([&](std::size_t c) ADVEST_FLATTEN {
      return at_[i].logit_slope(c) * points_.slope(i, c, j);
    });
  }

  [[nodiscard]] ADVEST_INLINE N with_weight(std::size_t i, N term) const {
    return pass == Pass::variance ? points_.weight(i) * term : term;
  }

  template <class Summand>
  ADVEST_INLINE static N over_outcomes(Summand summand) {
    N sum = summand(0);
    ADVEST_UNROLL
    for (std::size_t c = 1; c < d; ++c) sum += summand(c);
    return sum;
  }

  // `terms(i, add)` calls `add(index, term)` for point i's terms of `count` sums. If those are too
  // many for the registers, each loop keeps some, and the compiler drops the others' terms.
  template <std::size_t count, std::size_t first = 0, class Position, class Terms>
  ADVEST_INLINE void add_sums(Position position, Terms terms) {
    constexpr std::size_t loops = divide_up(count - first, Points::register_count);
    constexpr std::size_t kept = divide_up(count - first, loops);
    auto running =
        array_of<kept>([&](std::size_t e) ADVEST_FLATTEN { return sums_[position(first + e)]; });
    ADVEST_UNROLL_ON_GPU
    for (std::size_t i = 0; i < points_.size(); ++i) {
      terms(i, [&](std::size_t index, N term) ADVEST_FLATTEN {
        if (index - first < kept) running[index - first] += term;
      });
    }
    ADVEST_UNROLL
    for (std::size_t e = 0; e < kept; ++e) sums_[position(first + e)] = running[e];
    if constexpr (loops > 1) add_sums<count, first + kept>(position, terms);
  }

  const Points& points_;
  Layout place_;
  N* sums_;
  std::array<Evaluation<F, order, N>, Points::capacity> at_;
  std::array<Weights<N>, Points::capacity> weights_;
};

// Calls `use.operator()<pass, side>()` for a sweep. The real side has no derivatives in theta, so
// its Jacobian pass is its gradient pass.
ADVEST_HOST_OR_DEVICE
template <class Use>
ADVEST_INLINE void with_constant_sweep(const Sweep& sweep, const Use& use) {
  if (sweep.pass == Pass::variance) {
    if (sweep.real()) return use.template operator()<Pass::variance, Side::real>();
    return use.template operator()<Pass::variance, Side::fake>();
  }
  if (sweep.real()) return use.template operator()<Pass::gradient, Side::real>();
  if (sweep.pass == Pass::jacobian) return use.template operator()<Pass::jacobian, Side::fake>();
  use.template operator()<Pass::gradient, Side::fake>();
}

}  // namespace advest

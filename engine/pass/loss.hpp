// The discriminators' losses and the generator's scaling factors, as derivatives in the logit D.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../math/portability.hpp"
#include "options.hpp"

namespace advest {

enum class Side : std::uint8_t { real, fake };

template <class N>
struct Derivatives {
  N first;
  N second;
};

// Every running sum is linear in these, so zero weights leave a sample out.
template <class N>
struct Weights {
  Derivatives<N> loss;     // l'(D) and l''(D).
  Derivatives<N> scaling;  // s(D) and s'(D); on the fake side only.
};

// Real: softplus(ln lambda - D). Fake: lambda softplus(D - ln lambda).
template <Side side, class N>
ADVEST_INLINE Derivatives<N> logistic_loss(N logit, N lambda, N inverse_lambda) {
  const N odds = bounded_exp(logit);
  const N fake_share = bounded_quotient(lambda, lambda + odds);
  const N pull = odds * fake_share;
  if constexpr (side == Side::real) {
    return {-fake_share, pull * fake_share * inverse_lambda};
  } else {
    return {pull, pull * fake_share};
  }
}

// On the fake side this is also the scaling factor s, whatever the method.
template <Divergence divergence, Side side, class N>
ADVEST_INLINE Derivatives<N> fgan_loss(N logit) {
  constexpr double sign = side == Side::real ? -1 : 1;
  if constexpr (divergence == Divergence::js) {
    return logistic_loss<side, N>(logit, 1.0, 1.0);
  } else if constexpr (divergence == Divergence::hellinger) {  // exp(sign D / 2)
    const N value = bounded_exp(sign / 2 * logit);
    return {sign / 2 * value, 0.25 * value};
  } else if constexpr ((divergence == Divergence::kl) == (side == Side::fake)) {  // exp(sign D)
    const N value = bounded_exp(sign * logit);
    return {sign * value, value};
  } else {  // sign D
    return {sign, 0.0};
  }
}

// Every method's loss is AGE's or one of f-GAN's.
struct LossChoice {
  Method method;  // age or fgan
  Divergence divergence;

  // Its scaling factor is 1.
  static constexpr LossChoice logistic() { return {Method::age, Divergence::reverse_kl}; }

  static constexpr LossChoice of(const Options& options) {
    if (uses_likelihood(options.method)) return {Method::fgan, Divergence::kl};  // -D
    if (options.method == Method::nce && options.loss != NceLoss::logistic) {
      return {Method::fgan, static_cast<Divergence>(options.loss)};
    }
    const bool scaled = options.method == Method::age && options.estimand == Estimand::generator;
    if (scaled || options.method == Method::fgan) return {options.method, options.divergence};
    return logistic();
  }
};

template <class N>
struct Loss {
  Method method;
  Divergence divergence;
  N lambda;
  N inverse_lambda;

  ADVEST_INLINE static Loss of(LossChoice choice, double lambda) {
    return {choice.method, choice.divergence, lambda, 1 / lambda};
  }

  // Calls `store(i, weights)` for each of `count` logits. The method and the divergence are data,
  // so the branch on them is taken once for the lot.
  template <Side side, class Store>
  ADVEST_INLINE void weigh(const N* logits, std::size_t count, Store store) const {
    switch (divergence) {
      case Divergence::kl:
        return weigh_as<Divergence::kl, side>(logits, count, store);
      case Divergence::reverse_kl:
        return weigh_as<Divergence::reverse_kl, side>(logits, count, store);
      case Divergence::js:
        return weigh_as<Divergence::js, side>(logits, count, store);
      default:  // With a path that stores nothing, nvcc would tie up registers for good.
        return weigh_as<Divergence::hellinger, side>(logits, count, store);
    }
  }

 private:
  template <Divergence chosen, Side side, class Store>
  ADVEST_INLINE void weigh_as(const N* logits, std::size_t count, Store store) const {
    if (method == Method::age) {
      for (std::size_t i = 0; i < count; ++i) {
        store(i, Weights<N>{logistic_loss<side>(logits[i], lambda, inverse_lambda),
                            fgan_loss<chosen, Side::fake>(logits[i])});
      }
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        const Derivatives<N> loss = fgan_loss<chosen, side>(logits[i]);
        store(i, Weights<N>{loss, loss});
      }
    }
  }
};

}  // namespace advest

// A fused problem is a model without covariates and a polynomial, with every size fixed at compile
// time, so that a pass's running sums stay in registers. With one outcome, it may have the usual
// soft steps in place of the polynomial.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "../features/features.hpp"
#include "../model/model.hpp"
#include "pass.hpp"

namespace advest {

template <Model M, Features kind>
struct Problem {
  using Declared = M;
  static constexpr std::size_t latents = latent_count_of<M>;
  static constexpr std::size_t outcomes = outcome_count_of<M>;
  static constexpr FeaturePlan plan() { return {kind, outcomes}; }
  static constexpr std::size_t k = plan().count();
  static constexpr std::size_t p = parameter_count_of<M>;
  // How many centres and scales the features have: one for each step, or else for each outcome.
  static constexpr std::size_t placings = kind == Features::soft_steps ? k - 1 : outcomes;
  // A built-in model's start already matches the data's moments.
  static constexpr bool approaches = !requires { M::starts_at_moments; };
};

template <class P>
struct Request {
  Pass pass;
  Extent generated;  // The leading part of each generated sample that this pass covers.
  std::array<double, P::k> psi;
  std::array<double, P::p> theta;
  std::array<double, P::placings> centre;
  std::array<double, P::placings> inverse_scale;
  LossChoice loss;
  double lambda;
};

template <class P>
constexpr std::size_t sum_count(Pass pass, Side side) {
  constexpr Layout at{P::k, P::p};
  if (pass == Pass::moments) return 2 * P::outcomes;
  if (pass == Pass::variance) return at.theta_psi();
  if (side == Side::real) return at.h();
  return pass == Pass::gradient ? at.theta_theta() : at.size();
}

template <class P>
inline constexpr std::size_t sum_count_max = sum_count<P>(Pass::jacobian, Side::fake);

template <class P>
using Sums = std::array<double, sum_count_max<P>>;

// One pass's sums, by Role. Those that the pass does not compute are zero.
template <class P>
using Totals = std::array<Sums<P>, role_count>;

// Calls `sweeper.sweep<pass, side>(role)` for each sample that a pass covers.
template <class Sweeper>
ADVEST_INLINE void run_pass(Pass pass, std::uint32_t generated_roles, Sweeper& sweeper) {
  if (pass == Pass::moments) {
    sweeper.template sweep<Pass::moments, Side::real>(Role::real);
    return;
  }
  if (pass == Pass::variance) {
    sweeper.template sweep<Pass::variance, Side::real>(Role::real);
  } else {
    sweeper.template sweep<Pass::gradient, Side::real>(Role::real);
  }
  for (std::uint32_t index = 1; index <= generated_roles; ++index) {
    const auto role = static_cast<Role>(index);
    if (pass == Pass::variance) {
      sweeper.template sweep<Pass::variance, Side::fake>(role);
    } else if (pass == Pass::jacobian) {
      sweeper.template sweep<Pass::jacobian, Side::fake>(role);
    } else {
      sweeper.template sweep<Pass::gradient, Side::fake>(role);
    }
  }
}

}  // namespace advest

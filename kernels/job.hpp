// A caller's batch, as the engine sees it: plain values and pointers, fit to be a kernel's
// argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "../engine/pass/sample.hpp"
#include "../engine/solve/fit.hpp"
#include "batch.hpp"
#include "entries.hpp"

namespace advest {

// Whether it is AGE or f-GAN on a polynomial, by newton or descent, with nothing else asked for.
// Only such a batch can trust a start that matches the moments.
template <class Real>
bool is_plain(const Batch<Real>& batch) {
  return uses_features(batch.options.method) && batch.problem.plan().polynomial() &&
         batch.path != Path::wide && batch.options.solver != Algorithm::adam &&
         batch.options.goal == Goal::estimate && batch.held == 0 && batch.pilots.empty();
}

template <class Real>
FitPlan plan_of(const Batch<Real>& batch, bool in_registers) {
  const ProblemInfo& problem = batch.problem;
  const Method method = batch.options.method;
  const std::span<const Parameter> parameters = problem.parameters(method);
  FitPlan plan{};
  plan.setup = {.options = batch.options,
                .n = batch.n,
                .m = batch.m,
                .feature_count = static_cast<std::uint32_t>(batch.feature_count()),
                .weight_count = problem.has_network(method) ? problem.plan().weight_count() : 0,
                .has_covariates = problem.model->covariates > 0,
                .approaches = uses_features(method) &&
                              !(problem.model->entries->starts_at_moments && is_plain(batch)),
                .epsilon = std::numeric_limits<Real>::epsilon()};
  // Where passes are dear, and a pilot and the draws move the root, its last digits mean nothing.
  plan.setup.rough = problem.plan().by_model() && batch.z.empty() && batch.m >= 1 << 14;
  plan.shape = Shape::of(
      form_of(method), problem.plan(), static_cast<std::uint32_t>(problem.latents(method)),
      plan.setup.feature_count, static_cast<std::uint32_t>(parameters.size()), in_registers);
  plan.placing_rows = batch.n;
  plan.curved = problem.model->entries->curved;
  for (std::size_t j = 0; j < parameters.size(); ++j) {
    if ((batch.held >> j & 1) == 0) plan.free[plan.free_count++] = static_cast<std::uint8_t>(j);
    plan.lower[j] = parameters[j].lower;
    plan.upper[j] = parameters[j].upper;
    plan.start[j] = j < batch.start.size() ? batch.start[j] : not_a_number;
  }
  for (std::size_t c = 0; c < plan.shape.latents; ++c) {
    const bool noise = plan.shape.form == Form::density;
    plan.latents[c] = noise ? batch.options.noise.latent : problem.model->latents[c];
  }
  return plan;
}

template <class Real>
struct Job {
  FitPlan plan;
  Results results;
  const Real* x;
  const Real* z;  // These three are null if the batch has none.
  const Real* z2;
  const double* pilots;
  std::uint64_t seed;
  std::uint32_t first_replication;

  static Job of(const Batch<Real>& batch, const Results& results = {}, bool in_registers = false) {
    const auto given = [](auto values) { return values.empty() ? nullptr : values.data(); };
    return {plan_of(batch, in_registers),
            results,
            batch.x.data(),
            given(batch.z),
            given(batch.z2),
            given(batch.pilots),
            batch.seed,
            batch.first_replication};
  }

  // Its outcomes, and then its covariates.
  [[nodiscard]] ADVEST_INLINE const Real* real_columns(std::size_t fit) const {
    return x + fit * plan.shape.plan.columns() * plan.setup.n;
  }

  [[nodiscard]] ADVEST_INLINE Stream stream(std::size_t fit, Role role) const {
    return {seed, first_replication + static_cast<std::uint32_t>(fit), role};
  }

  // Whether the back end has to draw this sample.
  [[nodiscard]] ADVEST_INLINE bool draws(Role role) const {
    return role != Role::real && (role == Role::fake ? z : z2) == nullptr &&
           static_cast<std::uint32_t>(role) <= generated_role_count(plan.setup.options);
  }
  [[nodiscard]] std::uint32_t drawn_count() const {
    return (draws(Role::fake) ? 1 : 0) + (draws(Role::second) ? 1 : 0);
  }

  [[nodiscard]] ADVEST_INLINE Sample<Real> sample(std::size_t fit, Role role) const {
    const std::size_t n = plan.setup.n;
    const std::size_t m = plan.setup.m;
    const Real* const given = role == Role::fake ? z : z2;
    Sample<Real> sample{.extent = plan.setup.extent(role, 0),
                        .copy_stride = n,
                        .covariates = {real_columns(fit) + plan.shape.plan.outcomes * n, n},
                        .stream = stream(fit, role)};
    if (plan.setup.options.by_quadrature()) sample.stream = {0, 0, role};
    if (role == Role::real) {
      sample.values = {real_columns(fit), n};
    } else if (given != nullptr) {
      sample.values = {given + fit * plan.shape.latents * m, m};
    }
    sample.stored_count = sample.values.stride;
    return sample;
  }

  [[nodiscard]] ADVEST_HD const double* pilot(std::size_t fit) const {
    return pilots == nullptr ? nullptr : pilots + fit * plan.shape.p;
  }

  // Of the buffer that one fit's outcomes are sorted in.
  [[nodiscard]] ADVEST_HD std::size_t sorted_size() const {
    const FeaturePlan& features = plan.shape.plan;
    return features.by_quantiles() ? std::size_t{features.outcomes} * plan.placing_rows : 0;
  }
};

}  // namespace advest

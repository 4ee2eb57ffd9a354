// A caller's batch, as the engine sees it: plain values and pointers, fit to be a kernel's
// argument.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "../engine/solve/fit.hpp"
#include "../engine/solve/fused_fit.hpp"
#include "batch.hpp"

namespace advest {

// A sample's pieces are numbered copy by copy, so a subsample's are a prefix of the whole's.
struct Piece {
  std::uint32_t copy;
  std::uint32_t row;
  std::uint32_t count;

  static constexpr std::uint32_t total(Extent extent, std::uint32_t size) {
    return divide_up(extent.rows, size) * extent.copies;
  }
  static constexpr Piece of(Extent extent, std::uint32_t size, std::uint32_t index) {
    const std::uint32_t per_copy = divide_up(extent.rows, size);
    const std::uint32_t row = index % per_copy * size;
    return {index / per_copy, row, extent.rows - row < size ? extent.rows - row : size};
  }
};

template <class Real>
Setup setup_of(const Batch<Real>& batch) {
  return {.options = batch.options,
          .n = batch.n,
          .m = batch.m,
          .feature_count = static_cast<std::uint32_t>(batch.feature_count()),
          .weight_count = batch.problem.has_network(batch.options.method)
                              ? batch.problem.plan().weight_count()
                              : 0,
          .has_covariates = batch.problem.model->covariates > 0,
          .epsilon = std::numeric_limits<Real>::epsilon()};
}

// Where each fit's samples come from.
template <class Real>
struct Sources {
  const Real* x;
  const Real* z;
  const Real* z2;
  std::size_t real_size;  // Of one fit's.
  std::size_t latent_size;
  std::uint64_t seed;
  std::uint32_t first_replication;

  static Sources of(const Batch<Real>& batch) {
    return {.x = batch.x.data(),
            .z = batch.z.empty() ? nullptr : batch.z.data(),
            .z2 = batch.z2.empty() ? nullptr : batch.z2.data(),
            .real_size = batch.problem.model->columns() * batch.n,
            .latent_size = batch.problem.latents(batch.options.method) * batch.m,
            .seed = batch.seed,
            .first_replication = batch.first_replication};
  }

  [[nodiscard]] ADVEST_HD const Real* real_sample(std::size_t fit) const {
    return x + fit * real_size;
  }

  // Null if they are to be drawn.
  [[nodiscard]] ADVEST_HD const Real* given_latents(std::size_t fit, Role role) const {
    const Real* const given = role == Role::fake ? z : z2;
    return given == nullptr ? nullptr : given + fit * latent_size;
  }

  [[nodiscard]] ADVEST_HD Stream stream(std::uint32_t fit, Role role) const {
    return {seed, first_replication + fit, role};
  }
};

template <class P, class Real>
struct Job : Sources<Real> {
  Setup setup;
  std::array<double, P::p> start;
  Results results;

  static Job of(const Batch<Real>& batch, const Results& results) {
    std::array<double, P::p> start;
    for (std::size_t j = 0; j < P::p; ++j) {
      start[j] = batch.start.empty() ? not_a_number : batch.start[j];
    }
    return {Sources<Real>::of(batch), setup_of(batch), start, results};
  }

  [[nodiscard]] ADVEST_HD FusedFit<P> begin(std::size_t fit) const {
    std::array<double, P::outcomes> first_row;
    for (std::size_t c = 0; c < P::outcomes; ++c)
      first_row[c] = this->real_sample(fit)[c * setup.n];
    return {setup, start, first_row};
  }
};

template <class Real>
struct WideJob : Sources<Real> {
  WideSetup wide;
  Results results;
  const double* pilots;
  std::array<Latent, latent_count_max> latents;  // What each column of latents is drawn from.

  static WideJob of(const Batch<Real>& batch, const Results& results = {}) {
    const Method method = batch.options.method;
    const std::span<const Parameter> parameters = batch.problem.parameters(method);
    WideJob job{Sources<Real>::of(batch),
                {},
                results,
                batch.pilots.empty() ? nullptr : batch.pilots.data(),
                {}};
    WideSetup& wide = job.wide;
    wide.setup = setup_of(batch);
    wide.placing_rows = batch.n;
    wide.shape = Shape::of(form_of(method), batch.problem.plan(),
                           static_cast<std::uint32_t>(batch.problem.latents(method)),
                           wide.setup.feature_count, static_cast<std::uint32_t>(parameters.size()));
    for (std::size_t j = 0; j < parameters.size(); ++j) {
      if ((batch.held >> j & 1) == 0) wide.free[wide.free_count++] = static_cast<std::uint8_t>(j);
      wide.lower[j] = parameters[j].lower;
      wide.upper[j] = parameters[j].upper;
      wide.start[j] = j < batch.start.size() ? batch.start[j] : not_a_number;
    }
    for (std::size_t c = 0; c < wide.shape.latents; ++c) {
      const bool noise = wide.shape.form == Form::density;
      job.latents[c] = noise ? batch.options.noise.latent : batch.problem.model->latents[c];
    }
    return job;
  }

  [[nodiscard]] ADVEST_HD const double* pilot(std::size_t fit) const {
    return pilots == nullptr ? nullptr : pilots + fit * wide.shape.p;
  }
  // Of the buffer that one fit's outcomes are sorted in.
  [[nodiscard]] ADVEST_HD std::size_t sorted_size() const {
    return sorts_outcomes(wide.shape) ? std::size_t{wide.shape.plan.outcomes} * wide.placing_rows
                                      : 0;
  }
};

// How many of a batch's generated samples the back end has to draw.
template <class Real>
std::uint32_t drawn_role_count(const Batch<Real>& batch) {
  const std::uint32_t roles = generated_role_count(batch.options);
  return (roles > 0 && batch.z.empty() ? 1 : 0) + (roles > 1 && batch.z2.empty() ? 1 : 0);
}

}  // namespace advest

// The stages of a tile that run a model's own formulas, and differentiate them.
#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

#include "../math/dual.hpp"
#include "../model/density.hpp"
#include "../model/model.hpp"
#include "tile.hpp"

namespace advest {

template <Model M, class N>
class ModelStages {
  static constexpr std::size_t p = parameter_count_of<M>;
  static constexpr std::size_t d = outcome_count_of<M>;
  static constexpr std::size_t q = covariate_count_of<M>;

  template <class Array>
  using ElementOf = typename std::remove_cvref_t<Array>::value_type;

 public:
  ADVEST_INLINE ModelStages(const Shape& shape, const FitView& fit, Lane<N> lane)
      : shape_(shape), rows_(shape.rows), fit_(fit), lane_(lane) {}

  ADVEST_INLINE void run(ModelStage stage, [[maybe_unused]] Step step) const {
    if (stage == ModelStage::generate) return generate_outcomes();
    if (stage == ModelStage::curvature) return bend_outcomes();
    if (stage == ModelStage::simulate) return simulate_outcomes();
    if constexpr (density_of<M> != Density::none) {
      if (stage == ModelStage::density) return evaluate_density(step);
    }
    if constexpr (density_of<M> == Density::normalised) {
      if (stage == ModelStage::likelihood) {
        return lane_.set(rows_.logit, M::log_density(slice<N, p>(fit_.theta, 0),
                                                     with_covariates<d>(rows_.columns)));
      }
      if (shape_.form == Form::scores) return evaluate_scores();
    }
    if constexpr (own_feature_count_of<M> > 0) evaluate_own_features(step);
  }

 private:
  // `own` from the rows at `first`, and then the covariates.
  template <std::size_t own>
  [[nodiscard]] ADVEST_INLINE std::array<N, own + q> with_covariates(std::size_t first) const {
    return array_of<own + q>([&](std::size_t i) ADVEST_FLATTEN {
      return lane_[i < own ? first + i : rows_.columns + d + i - own];
    });
  }

  ADVEST_INLINE void simulate_outcomes() const {
    const auto outcomes =
        generate<M>(slice<N, p>(fit_.theta, 0), with_covariates<latent_count_of<M>>(rows_.latents));
    ADVEST_UNROLL
    for (std::size_t c = 0; c < d; ++c) lane_.set(rows_.columns + c, outcomes[c]);
  }

  ADVEST_INLINE void generate_outcomes() const {
    const auto inputs = with_covariates<latent_count_of<M>>(rows_.latents);
    for_each_block<1>(slice<N, p>(fit_.theta, 0), [&](const auto& theta, std::size_t first,
                                                      std::size_t) ADVEST_FLATTEN {
      const auto outcomes = generate<M>(theta, inputs);
      ADVEST_UNROLL
      for (std::size_t c = 0; c < d; ++c) {
        lane_.set(rows_.columns + c, outcomes[c].value);
        for_each_partial<p>(outcomes[c], first, [&](std::size_t j, const N& slope) {
          lane_.set(rows_.outcome_slopes + c * p + j, slope);
        });
      }
    });
  }

  template <std::size_t count, class T>
  ADVEST_INLINE void store_curvature(const T& number, std::size_t first, std::size_t second) const {
    for_each_second_partial<count>(number, first, second,
                                   [&](std::size_t j, std::size_t l, const N& value) {
                                     lane_.set(rows_.curvature + triangle(l) + j, value);
                                   });
  }

  // The outcomes' second derivatives, each weighted by the logit's slope in that outcome.
  ADVEST_INLINE void bend_outcomes() const {
    const auto inputs = with_covariates<latent_count_of<M>>(rows_.latents);
    const auto weighted = [&](const auto& theta) ADVEST_FLATTEN {
      using T = ElementOf<decltype(theta)>;
      const auto outcomes = generate<M>(theta, inputs);
      T along = 0.0;
      ADVEST_UNROLL
      for (std::size_t c = 0; c < d; ++c) along += T(lane_[rows_.logit_gradient + c]) * outcomes[c];
      return along;
    };
    const auto at = slice<N, p>(fit_.theta, 0);
    if (fit_.flat || !is_curved(at, weighted)) {
      for (std::size_t i = 0; i < triangle(p); ++i) lane_.set(rows_.curvature + i, 0.0);
      return;
    }
    for_each_block<2>(at,
                      [&](const auto& theta, std::size_t first, std::size_t second)
                          ADVEST_FLATTEN { store_curvature<p>(weighted(theta), first, second); });
  }

  // The fake sample is the noise's.
  ADVEST_INLINE void evaluate_density(Step step) const {
    constexpr std::size_t count = density_parameter_count_of<M>;
    for (std::size_t c = 0; c < d && !step.real(); ++c) {
      lane_.set(rows_.columns + c,
                fit_.noise.location + fit_.noise.scale * lane_[rows_.latents + c]);
    }
    const auto x = with_covariates<d>(rows_.columns);
    for_each_block<2>(slice<N, count>(fit_.theta, 0), [&](const auto& theta, std::size_t first,
                                                          std::size_t second) ADVEST_FLATTEN {
      using T = ElementOf<decltype(theta)>;
      const T log_density = normalised_log_density<M>(theta, slice<T, d + q>(x, 0));
      lane_.set(rows_.logit, plain<N>(log_density));
      for_each_partial<count>(log_density, first, [&](std::size_t j, const auto& score) {
        lane_.set(rows_.features + 1 + j, score.value);
      });
      store_curvature<count>(log_density, first, second);
    });
  }

  // Local GAN's root has psi = 0, so it needs none of the logit's second derivatives.
  ADVEST_INLINE void evaluate_scores() const {
    const auto columns = with_covariates<d>(rows_.columns);
    const N unit = fit_.unit;
    for_each_block<1, 2>(slice<N, d>(columns, 0), [&](const auto& outcomes, std::size_t first,
                                                      std::size_t) ADVEST_FLATTEN {
      using T = ElementOf<decltype(outcomes)>;
      const auto x = with_outcomes(columns, outcomes);
      T logit = 0.0;
      for_each_block<1, 1>(slice<T, p>(fit_.pilot, 0), [&](const auto& pilot, std::size_t parameter,
                                                           std::size_t) ADVEST_FLATTEN {
        const auto log_density =
            M::log_density(pilot, slice<ElementOf<decltype(pilot)>, d + q>(x, 0));
        const T score = T(unit) * log_density.partials[0].value;
        store_feature(parameter, score, first);
        logit += fit_.psi[1 + parameter] * score;
      });
      for_each_partial<d>(logit, first, [&](std::size_t c, const N& slope) {
        lane_.set(rows_.logit_gradient + c, slope);
      });
    });
  }

  template <class T>
  ADVEST_INLINE static std::array<T, d + q> with_outcomes(const std::array<N, d + q>& columns,
                                                          const std::array<T, d>& outcomes) {
    return array_of<d + q>([&](std::size_t c)
                               ADVEST_FLATTEN { return c < d ? outcomes[c] : T(columns[c]); });
  }

  // Feature i after the constant, with its slopes in the block of outcomes from `first`. Every
  // feature counts as involving every outcome.
  template <class T>
  ADVEST_INLINE void store_feature(std::size_t i, const T& feature, std::size_t first) const {
    lane_.set(rows_.features + 1 + i, plain<N>(feature));
    for_each_partial<d>(feature, first, [&](std::size_t c, const auto& slope) ADVEST_FLATTEN {
      lane_.set(shape_.outcome_block(static_cast<std::uint32_t>(c)) + i, plain<N>(slope));
    });
  }

  // Fills the same rows as evaluate_tabled_features.
  ADVEST_INLINE void evaluate_own_features(Step step) const {
    const auto formula = [](const auto& x)
                             ADVEST_FLATTEN { return detail::as_array(M::features(x)); };
    const auto columns = with_covariates<d>(rows_.columns);
    if (step.real()) {
      const auto features = formula(columns);
      for (std::size_t i = 0; i < features.size(); ++i)
        lane_.set(rows_.features + 1 + i, features[i]);
      return;
    }
    for_each_block<2>(
        slice<N, d>(columns, 0), [&](const auto& outcomes, std::size_t first, std::size_t second) {
          using T = ElementOf<decltype(outcomes)>;
          const auto features = formula(with_outcomes(columns, outcomes));
          T logit = 0.0;
          ADVEST_UNROLL
          for (std::size_t i = 0; i < features.size(); ++i) {
            store_feature(i, features[i], first);
            logit += fit_.psi[1 + i] * features[i];
          }
          for_each_partial<d>(logit, first, [&](std::size_t c, const auto& slope) {
            lane_.set(rows_.logit_gradient + c, slope.value);
          });
          for_each_second_partial<d>(logit, first, second,
                                     [&](std::size_t b, std::size_t c, const N& value) {
                                       lane_.set(rows_.logit_hessian + b * d + c, value);
                                       lane_.set(rows_.logit_hessian + c * d + b, value);
                                     });
        });
  }

  const Shape& shape_;
  const Rows& rows_;
  const FitView& fit_;
  Lane<N> lane_;
};

}  // namespace advest

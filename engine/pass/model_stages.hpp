// The stages of a tile that run a model's own features or log density, and differentiate them.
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
  using Real = typename N::Real;
  static constexpr std::size_t p = parameter_count_of<M>;
  static constexpr std::size_t d = outcome_count_of<M>;
  static constexpr std::size_t q = covariate_count_of<M>;

  template <class Array>
  using ElementOf = typename std::remove_cvref_t<Array>::value_type;

 public:
  // For the tile's points from `at`.
  ADVEST_INLINE ModelStages(const Tile<Real>& tile, std::size_t at)
      : shape_(tile.shape),
        rows_(tile.shape.rows),
        fit_(tile.fit),
        lane_{tile.values + at, tile.stride},
        latents_{tile.latents.first + at, tile.latents.stride} {}

  ADVEST_INLINE void run([[maybe_unused]] Sweep sweep) const {
    if constexpr (density_of<M> != Density::none) {
      if (shape_.form == Form::density) return evaluate_density(sweep);
    }
    if constexpr (density_of<M> == Density::normalised) {
      if (shape_.form == Form::scores) return evaluate_scores();
    }
    if constexpr (own_feature_count_of<M> > 0) evaluate_own_features(sweep);
  }

 private:
  // The outcomes, and then the covariates.
  [[nodiscard]] ADVEST_INLINE std::array<N, d + q> load_columns() const {
    return array_of<d + q>([&](std::size_t i) ADVEST_FLATTEN { return lane_[rows_.columns + i]; });
  }

  // The fake sample is the noise's.
  ADVEST_INLINE void evaluate_density(Sweep sweep) const {
    constexpr std::size_t count = density_parameter_count_of<M>;
    for (std::size_t c = 0; c < d && !sweep.real(); ++c) {
      lane_.set(rows_.columns + c, fit_.noise.location + fit_.noise.scale * N::load(latents_[c]));
    }
    const auto x = load_columns();
    for_each_block<2>(slice<N, count>(fit_.theta, 0), [&](const auto& theta, std::size_t first,
                                                          std::size_t second) ADVEST_FLATTEN {
      using T = ElementOf<decltype(theta)>;
      const T log_density = normalised_log_density<M>(theta, slice<T, d + q>(x, 0));
      lane_.set(rows_.logit, plain<N>(log_density));
      for_each_partial<count>(log_density, first, [&](std::size_t j, const auto& score) {
        lane_.set(rows_.features + 1 + j, score.value);
      });
      for_each_second_partial<count>(log_density, first, second,
                                     [&](std::size_t j, std::size_t l, const N& value) {
                                       lane_.set(rows_.curvature + triangle(l) + j, value);
                                     });
    });
  }

  // Local GAN's root has psi = 0, so it needs none of the logit's second derivatives.
  ADVEST_INLINE void evaluate_scores() const {
    const auto columns = load_columns();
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
  ADVEST_INLINE void evaluate_own_features(Sweep sweep) const {
    const auto formula = [](const auto& x)
                             ADVEST_FLATTEN { return detail::as_array(M::features(x)); };
    const auto columns = load_columns();
    if (sweep.real()) {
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
  Columns<const Real> latents_;
};

}  // namespace advest

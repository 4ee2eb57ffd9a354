// Where the model puts each real row's outcomes, for soft steps with covariates or several
// outcomes. The default method finds it, and it is one run of doubles, so a device can take a copy.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../model/simulator.hpp"
#include "features.hpp"

namespace advest {

// An outcome's *innovation* is what the outcomes before it do not predict.
template <class T>
struct RowPlacement {
  T* theta = nullptr;   // Where the model stood. It is NaN if no placement was found.
  T* errors = nullptr;  // The default method's, if the model is right. 0 where it has none.
  T* slopes = nullptr;  // d by d: of each outcome on those before it.
  // With covariates: each innovation's centre and inverse spread, and then each outcome's weights.
  Columns<T> columns{};

  static constexpr std::uint32_t column_count(const FeaturePlan& plan) {
    return plan.weights() > 0 ? weight(plan, plan.outcomes, 0) : 0;
  }
  static constexpr std::uint32_t centre(std::uint32_t outcome) { return 2 * outcome; }
  static constexpr std::uint32_t inverse_spread(std::uint32_t outcome) { return 2 * outcome + 1; }
  static constexpr std::uint32_t weight(const FeaturePlan& plan, std::uint32_t outcome,
                                        std::uint32_t i) {
    return 2 * plan.outcomes + outcome * plan.weights() + i;
  }

  // With p parameters and n rows.
  static constexpr std::size_t size(const FeaturePlan& plan, std::size_t p, std::size_t n) {
    return plan.by_model()
               ? 2 * p + std::size_t{plan.outcomes} * plan.outcomes + column_count(plan) * n
               : 0;
  }
  static constexpr RowPlacement at(T* memory, const FeaturePlan& plan, std::size_t p,
                                   std::size_t n) {
    if (!plan.by_model()) return {};
    T* const first_slope = memory + 2 * p;
    return {memory,
            memory + p,
            first_slope,
            {first_slope + std::size_t{plan.outcomes} * plan.outcomes, n}};
  }
};

using PlacedRows = RowPlacement<const double>;

}  // namespace advest

// The built-in features, as one real sample has placed them.
#pragma once

#include <cstdint>

#include "features.hpp"
#include "row_placement.hpp"

namespace advest {

// A basis is its curve of u = (input - centre) * inverse_scale, less its level.
struct Basis {
  Curve curve = Curve::none;
  double centre = 0;
  double inverse_scale = 1;
  double level = 0;
};

// A feature, as seen from one outcome that it involves.
struct Involvement {
  static constexpr std::uint32_t no_outcome = ~0U;

  std::uint32_t feature = 0;  // 0 past the outcome's last.
  std::uint32_t own = 0;      // The basis that is of this outcome.
  std::uint32_t other = 0;
  std::uint32_t other_outcome = no_outcome;
};

struct FeatureTable {
  Term* terms;
  Basis* bases;
  Involvement* involvements;  // `involved_count` for each outcome.
  double* means;              // Of each column.
  double* regression;         // Of each outcome on the covariates, for a network.
  PlacedRows rows{};          // For soft steps that the model places.
};

// An outcome, flattened about any heap of ties. The heap's place and width are those of its bump.
template <class T>
ADVEST_INLINE T flattened(const FeaturePlan& plan, const FeatureTable& table, std::uint32_t outcome,
                          T y) {
  if (!plan.tied(outcome)) return y;
  const Basis& heap = table.bases[plan.basis(outcome, plan.clip_place() + 1)];
  const T u = (y - heap.centre) * heap.inverse_scale;
  return y - (1 / heap.inverse_scale) * curve_at(Curve::step, u);
}

// What soft steps see of an innovation: it is flattened, and standardised for its row. A network
// sees an outcome less its regression on the covariates. `of_row(j)` is the row's value in column j
// of the RowPlacement or, for a network, of the covariates.
template <class T, class OfRow>
ADVEST_INLINE T residual(const FeaturePlan& plan, const FeatureTable& table, std::uint32_t outcome,
                         T y, const OfRow& of_row) {
  if (plan.network()) {
    typename T::Plain fitted = 0.0;
    for (std::uint32_t j = 0; j < plan.covariates; ++j) {
      fitted += table.regression[outcome * plan.covariates + j] *
                (of_row(j) - table.means[plan.outcomes + j]);
    }
    return y - T(fitted);
  }
  y = flattened(plan, table, outcome, y);
  if (plan.weights() == 0) return y;
  const auto centre = flattened(plan, table, outcome, of_row(PlacedRows::centre(outcome)));
  return (y - T(centre)) * T(of_row(PlacedRows::inverse_spread(outcome)));
}

// Changes a polynomial's coefficients into those on the features of the data as given.
template <class Psi>
ADVEST_HD void in_data_units(const FeaturePlan& plan, const Basis* bases, Psi& psi) {
  std::size_t i = 0;
  plan.for_each_term([&](Term term) {
    double& coefficient = psi[i++];
    if (term.first == 0) return;
    const std::uint32_t a = plan.column_of(term.first);
    const Basis& first = bases[plan.basis(a, 0)];
    coefficient *= first.inverse_scale;
    if (term.second == 0) {
      psi[0] -= coefficient * first.centre;
      return;
    }
    const std::uint32_t b = plan.column_of(term.second);
    const Basis& second = bases[plan.basis(b, 0)];
    coefficient *= second.inverse_scale;
    psi[1 + a] -= coefficient * second.centre;
    psi[1 + b] -= coefficient * first.centre;
    psi[0] += coefficient * first.centre * second.centre;
  });
}

}  // namespace advest

// The values of theta that one sweep simulates on the same draws.
#pragma once

#include <cstddef>

#include "../math/decompositions.hpp"
#include "plan.hpp"

namespace advest::adapted {

// How the features' response to a probe is measured. A probe is a move in eta. A narrow secant
// spans a small part of one, and is as good as a derivative if the simulator has no jumps.
enum class Slope : std::uint8_t { forward, central, narrow, exact };

constexpr bool is_local(Slope slope) { return slope >= Slope::narrow; }

// The first is where the sweep stands.
class Variants {
 public:
  // A short move along the outcomes' tangent stands in for the chain rule through the features.
  static constexpr double tangent_share = 1.0 / 32;
  static constexpr double narrow_share = 1.0 / 20;

  ADVEST_HD Variants(const Plan& plan, Arena& arena)
      : plan_(plan), values_(arena.make<double>(std::size_t{capacity(plan)} * plan.shape.p)) {}

  static constexpr std::uint32_t capacity(const Plan& plan) { return 2 * plan.p() + 3; }

  [[nodiscard]] ADVEST_HD std::uint32_t count() const { return count_; }
  [[nodiscard]] ADVEST_HD std::uint32_t simulation_count() const {
    return has_tangents() ? first_tangent_ : count_;
  }
  [[nodiscard]] ADVEST_HD bool has_tangents() const { return first_tangent_ < count_; }
  [[nodiscard]] ADVEST_HD bool is_tangent(std::uint32_t v) const { return v >= first_tangent_; }

  // Theta or, for a tangent, its change.
  [[nodiscard]] ADVEST_HD double* operator[](std::uint32_t v) const {
    return values_ + std::size_t{v} * plan_.shape.p;
  }

  template <MatrixLike Eta>
  ADVEST_HD Variants& at(const Eta& eta) {
    count_ = 0;
    first_tangent_ = ~0U;
    slope_ = Slope::forward;
    return add(eta);
  }

  template <MatrixLike Eta>
  ADVEST_HD Variants& add(const Eta& eta) {
    double* const theta = (*this)[count_++];
    for (std::size_t j = 0; j < plan_.shape.p; ++j) theta[j] = plan_.start[j];
    for (std::size_t j = 0; j < plan_.p(); ++j)
      theta[plan_.free[j]] = plan_.coordinate(j).theta(eta(j, 0));
    return *this;
  }

  // Tangents come last.
  template <MatrixLike Move>
  ADVEST_HD Variants& add_tangent(const Column& eta, const Move& move) {
    if (!has_tangents()) first_tangent_ = count_;
    double* const change = (*this)[count_++];
    for (std::size_t j = 0; j < plan_.p(); ++j) {
      change[plan_.free[j]] = plan_.coordinate(j).stretch(eta[j]) * move(j, 0);
    }
    return *this;
  }

  // Eta, and what `slope` needs for each column of `probes`.
  ADVEST_CALL Variants& around(const Column& eta, const Dense& probes, Slope slope) {
    at(eta);
    slope_ = slope;
    for (std::size_t j = 0; j < probes.columns(); ++j) {
      if (slope == Slope::exact) {
        add_tangent(eta, share() * column_of(probes, j));
        continue;
      }
      add(eta + share() * column_of(probes, j));
      if (slope == Slope::central) add(eta - column_of(probes, j));
    }
    return *this;
  }

  // The change along a probe is a multiple of that from one variant to another.
  struct Difference {
    std::size_t from;
    std::size_t to;
    double factor;
  };

  // After `around`.
  [[nodiscard]] ADVEST_INLINE Difference difference(std::size_t probe) const {
    if (slope_ == Slope::central) return {2 + 2 * probe, 1 + 2 * probe, 0.5};
    return {0, 1 + probe, 1 / share()};
  }

  [[nodiscard]] ADVEST_HD Slope slope() const { return slope_; }

 private:
  [[nodiscard]] ADVEST_INLINE double share() const {
    return slope_ == Slope::exact ? tangent_share : slope_ == Slope::narrow ? narrow_share : 1;
  }

  const Plan& plan_;
  double* values_;
  std::uint32_t count_ = 0;
  std::uint32_t first_tangent_ = ~0U;
  Slope slope_ = Slope::forward;
};

}  // namespace advest::adapted

// A model's named parameter. Its bounds are open: the parameter lies strictly between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../math/number.hpp"
#include "../math/random.hpp"

namespace advest {

inline constexpr std::size_t parameter_count_max = 64;
inline constexpr std::uint32_t latent_count_max = 128;
inline constexpr std::size_t column_count_max = 64;  // Of outcomes, and likewise of covariates.

struct Parameter {
  std::string_view name;
  double lower = -infinity;
  double upper = infinity;

  [[nodiscard]] constexpr bool admits(double value) const { return value > lower && value < upper; }

  // Where a search starts if nothing is known.
  [[nodiscard]] constexpr double neutral() const {
    if (admits(0)) return 0;
    if (upper == infinity) return lower + 1;
    return lower == -infinity ? upper - 1 : (lower + upper) / 2;
  }
};

constexpr Parameter real(std::string_view name) { return {.name = name}; }
constexpr Parameter positive(std::string_view name) { return {.name = name, .lower = 0}; }
constexpr Parameter above(std::string_view name, double lower) { return {name, lower}; }
constexpr Parameter between(std::string_view name, double lower, double upper) {
  return {name, lower, upper};
}

// What kind of log density a model declares.
enum class Density : std::uint8_t { none, unnormalised, normalised };

constexpr Names<3> names(Density) { return {"none", "unnormalised", "normalised"}; }

}  // namespace advest

// A series has one sample of each period, so its past takes the place of covariates. A linear
// filter turns each outcome into a surprise, and gives summaries of the past by which leads are
// multiplied.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/decompositions.hpp"

namespace advest::adapted {

// The summaries' order: each outcome's *levels*, which are its lags and averages; each covariate's,
// which are its present value, its lag and an average; and then each outcome's *sizes*, which are
// averages of how far it fell from its forecasts.
struct Summaries {
  static constexpr std::uint32_t level_average_count = 2;
  static constexpr std::uint32_t per_covariate = 3;
  static constexpr std::uint32_t size_count = 4;

  std::uint32_t d = 0;  // It is 0 unless the model is a series.
  std::uint32_t covariates = 0;

  static constexpr double level_decay(std::uint32_t i) { return std::array{0.6, 0.9}[i]; }
  static constexpr double size_decay(std::uint32_t i) {
    return std::array{0.5, 0.8, 0.93, 0.98}[i];
  }

  [[nodiscard]] constexpr std::uint32_t lags() const { return d <= 2 ? 4 : 2; }
  [[nodiscard]] constexpr std::uint32_t first_level(std::uint32_t c) const {
    return c * (lags() + level_average_count);
  }
  [[nodiscard]] constexpr std::uint32_t of_covariate(std::uint32_t c) const {
    return first_level(d) + c * per_covariate;
  }
  [[nodiscard]] constexpr std::uint32_t level_count() const { return of_covariate(covariates); }
  [[nodiscard]] constexpr std::uint32_t first_size(std::uint32_t c) const {
    return level_count() + c * size_count;
  }
  [[nodiscard]] constexpr std::uint32_t count() const { return first_size(d); }
};

// What takes a value to about 0, and a spread of about 1.
struct Standard {
  double centre = 0;
  double unit = 1;
};

struct History : Summaries {
  Standard* columns = nullptr;    // Of each outcome and covariate, from the data.
  Standard* summaries = nullptr;  // Of each level, and of each size's log.
  double* forecasts = nullptr;    // For each outcome: a constant, and a weight for each level.
  double* scales = nullptr;       // Likewise, for each of its own sizes.
  double* units = nullptr;        // For each outcome, the inverse of its typical residual.

  ADVEST_HD static History carve(Arena& arena, const Summaries& shape) {
    return {shape,
            arena.make<Standard>(shape.d + shape.covariates),
            arena.make<Standard>(shape.count()),
            arena.make<double>(std::size_t{shape.d} * (1 + shape.level_count())),
            arena.make<double>(std::size_t{shape.d} * (1 + size_count)),
            arena.make<double>(shape.d)};
  }

  [[nodiscard]] constexpr double* forecast(std::size_t c) const {
    return forecasts + c * (1 + level_count());
  }
  [[nodiscard]] constexpr double* scale(std::size_t c) const {
    return scales + c * (1 + size_count);
  }
};

}  // namespace advest::adapted

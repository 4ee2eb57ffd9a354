// What the fits of a batch have in common under `adapted`, and how many draws each stage takes.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "../solve/fit.hpp"
#include "coordinate.hpp"

namespace advest::adapted {

// Rows are taken a group at a time, one in each lane of the widest SIMD pack. A block of a tile's
// points holds up to 16 copies of a group.
inline constexpr std::uint32_t group_rows = pack_size_max;
inline constexpr std::uint32_t block_copies = tile_size / group_rows;

inline constexpr std::uint32_t design_copies_max = 128;
inline constexpr std::uint32_t feature_limit = 512;

// A larger sample is searched on about half this many of its rows, and only solved on all of them.
inline constexpr std::uint32_t searched_rows_max = 8192;
inline constexpr std::uint32_t thinned_rows = searched_rows_max / 2;

// Outcomes and then covariates. NaN marks an outcome that was not observed.
struct Observed {
  Columns<const double> columns;
  std::uint32_t n = 0;
  const std::uint32_t* clusters = nullptr;  // If there are any, equal labels are adjacent.
  const double* weights = nullptr;          // For sampling, if there are any.
};

struct RealRows : Observed {
  const float* masses = nullptr;   // The weights, scaled to a mean of 1.
  double design_effect = 1;        // Their mean square.
  const double* sketch = nullptr;  // A block of a lone outcome's quantiles, which serve a pilot.
};

// Each stage has its own draws. Only those that the estimate is solved on depend on the seed, so
// the seed has no say in which root is found.
enum class Purpose : std::uint8_t { rough_design, design, pilot, adapting, solving };
inline constexpr std::size_t purpose_count = 5;

// A stage's design, and its other draws.
constexpr bool is_design(Purpose purpose) { return purpose <= Purpose::design; }
constexpr Purpose design_of(Purpose draws) {
  return draws == Purpose::pilot ? Purpose::rough_design : Purpose::design;
}
constexpr Purpose draws_of(Purpose purpose) {
  if (!is_design(purpose)) return purpose;
  return purpose == Purpose::design ? Purpose::adapting : Purpose::pilot;
}

// What decides how many draws a stage takes. It must not change as the features are placed again.
struct DrawNeeds {
  std::uint32_t feature_count = 0;
  bool smooth = false;      // The simulator has no jumps, so that fewer will do.
  std::uint32_t nodes = 0;  // Without covariates: if it is not 0, so many take the place of draws.
};

inline constexpr std::uint32_t nodes_min = 128;
inline constexpr std::uint32_t nodes_max = 1 << 14;

constexpr std::uint32_t clamped(double value, double least, double most) {
  return static_cast<std::uint32_t>(value < least ? least : value > most ? most : value);
}

// A flag that is never set on a GPU, whose kernel so leaves out the code that it guards.
class HostOnly {
 public:
  constexpr HostOnly(bool set = false) : set_(set) {}
  constexpr operator bool() const { return !on_device && set_; }

 private:
  bool set_;
};

struct Plan : FitPlan {
  std::uint32_t own_features = 0;  // If there are any, the scores are made of them.
  HostOnly black_box{};            // Its calls are dear.
  HostOnly series{};
  std::uint32_t burn = 0;
  bool has_slopes = true;  // A very large graph has none.
  bool weighted = false;
  std::uint64_t gaps = 0;     // A bit for each outcome whose NaNs the simulations are given too.
  std::uint32_t threads = 1;  // Of one fit.
  bool keeps_draws = true;    // If not, it keeps only the designs, and draws the rest again.

  // For placing the steps of a fit by one of the paper's methods. If it has a `pilot`, that alone
  // is where the search begins, so that fits from different starts can share their features.
  static Plan to_place(const FitPlan& fit, bool has_pilot) {
    Plan plan{fit};
    plan.setup.options = {.method = Method::adapted,
                          .resampled = fit.setup.options.resampled || has_pilot};
    plan.setup.n = fit.placing_rows;
    // Eight strata of one latent describe a row well enough, unless a heap takes most of them.
    const bool easy = plan.q() > 0 && plan.shape.latents == 1 && plan.shape.plan.steps.tied == 0;
    plan.setup.m = easy && plan.setup.n >= 1024 ? 8 * plan.setup.n : 0;
    for (std::size_t j = 0; j < plan.p() && has_pilot; ++j) plan.start[plan.free[j]] = not_a_number;
    return plan;
  }

  // Whether the simulator makes a whole sample at a time, and so has no derivatives.
  [[nodiscard]] constexpr bool whole() const { return black_box || series; }
  [[nodiscard]] constexpr bool draws_for_itself() const { return shape.latents == 0; }

  [[nodiscard]] constexpr std::uint32_t d() const { return shape.plan.outcomes; }
  [[nodiscard]] constexpr std::uint32_t covariates() const { return shape.plan.covariates; }
  // What sets rows apart. A series' covariates are part of its history instead.
  [[nodiscard]] constexpr std::uint32_t q() const {
    return series ? 0 : covariates() + (gaps != 0 ? 1 : 0);
  }
  [[nodiscard]] constexpr std::uint32_t p() const { return free_count; }

  // Parameters that are held have none.
  [[nodiscard]] constexpr Coordinate coordinate(std::size_t j) const {
    return {lower[free[j]], upper[free[j]]};
  }

  // Without covariates all rows are alike, so the lanes of a single group share out the draws.
  [[nodiscard]] constexpr std::uint32_t groups(std::uint32_t n) const {
    return q() > 0 ? divide_up(n, group_rows) : 1;
  }
  [[nodiscard]] constexpr std::uint32_t generated_rows(std::uint32_t n) const {
    return q() > 0 ? n : group_rows;
  }

  // Of a sweep over this many rows. Calls of a whole sample must come in order.
  [[nodiscard]] constexpr std::uint32_t slices(std::uint32_t n) const {
    return whole() || n <= searched_rows_max ? 1 : clamped(divide_up(n, 4096), 1, 1024);
  }

  // With covariates, a pilot comes near enough on these. A black box would only make more calls.
  [[nodiscard]] constexpr std::uint32_t pilot_rows() const {
    return q() == 0 || whole() ? setup.n : clamped(64.0 * p(), 384, thinned_rows);
  }

  // A lambda that is given is a number of draws.
  [[nodiscard]] constexpr bool allows_nodes() const {
    return shape.latents == 1 && !series && setup.m == 0;
  }
  [[nodiscard]] constexpr bool takes_nodes(Purpose purpose, const DrawNeeds& needs) const {
    if (is_design(purpose)) return false;
    if (setup.options.by_quadrature()) return true;
    if (purpose == Purpose::solving && !setup.options.stratified()) return false;
    return q() == 0 ? needs.nodes > 0 : allows_nodes() && needs.smooth && purpose != Purpose::pilot;
  }

  // The length of a probe, in standard errors. In a small sample, a longer one would not be linear.
  ADVEST_HD static double aim(std::uint32_t n) { return std::fmin(3, std::sqrt(n) / 4); }

  // Of a series. Each is as long as the real one, so the two agree even if it has no steady state.
  [[nodiscard]] ADVEST_CALL std::uint32_t paths(Purpose purpose, std::uint32_t n,
                                                bool smooth = false) const {
    double periods = draws_of(purpose) == Purpose::pilot ? 1 << 12 : smooth ? 1 << 15 : 1 << 17;
    if (purpose == Purpose::solving) periods = clamped(64.0 * n, periods, 1 << 18);
    const std::uint32_t wanted = clamped(std::round(periods / n / group_rows), 1, 16);
    if (setup.m == 0) return wanted * group_rows;
    const double bound = std::ceil(static_cast<double>(setup.m) / setup.n / group_rows - 1e-6);
    return clamped(bound, 1, purpose == Purpose::solving ? 1e8 : wanted) * group_rows;
  }

  // Of each row.
  [[nodiscard]] ADVEST_CALL std::uint32_t copies(Purpose purpose, std::uint32_t n,
                                                 const DrawNeeds& needs) const {
    if (series) return paths(purpose, n, needs.smooth) / group_rows * n;
    if (needs.nodes > 0 && is_design(purpose)) return nodes_min / group_rows;
    if (needs.nodes > 0 && takes_nodes(purpose, needs))
      return needs.nodes / group_rows / (purpose == Purpose::pilot ? 2 : 1);
    // Among many rows, the errors of a few nodes cancel.
    if (q() > 0 && takes_nodes(purpose, needs))
      return n > 2048 ? 8 : purpose == Purpose::solving && n <= 512 ? 32 : 16;
    const double rows = generated_rows(n);
    const double bound = std::ceil(static_cast<double>(setup.m) * n / setup.n / rows - 1e-6);
    if (setup.m > 0 && purpose == Purpose::solving) return clamped(bound, 1, 1e9);
    const std::uint32_t wanted = wanted_copies(purpose, n, needs.feature_count, needs.smooth);
    if (setup.m == 0) return wanted;
    // A row's quantiles and variances cannot do with fewer than these. A design is a power of two.
    const std::uint32_t allowed =
        clamped(std::fmax(bound, is_design(purpose) ? 8 : std::fmax(4, 1024 / rows)), 1, wanted);
    if (purpose == Purpose::design) return std::bit_ceil(allowed);
    return purpose == Purpose::adapting ? allowed : std::bit_floor(allowed);
  }

  [[nodiscard]] ADVEST_HD double copies_max(Purpose purpose, std::uint32_t n) const {
    return std::fmax(copies(purpose, n, {1}), copies(purpose, n, {feature_limit}));
  }

  // The variance that draws add to a mean, as a share of what the real rows give it.
  [[nodiscard]] ADVEST_HD double noise(std::uint32_t n, std::uint32_t copy_count) const {
    const double m = static_cast<double>(generated_rows(n)) * copy_count;
    const bool gains = shape.latents == 1 && setup.options.stratified() && !series;
    return n / m * (gains ? std::fmin(1, 4 / (q() > 0 ? copy_count : m)) : 1);
  }

  // The share of a row's variance that is left about the mean of a block of its copies.
  [[nodiscard]] ADVEST_HD double spread_kept(std::uint32_t copy_count) const {
    const double size = clamped(copy_count, 1, block_copies) * (q() > 0 ? 1 : group_rows);
    if (series || draws_for_itself()) return 1 - 1 / size;
    return 1 - (shape.latents == 1 ? std::fmin(0.5, 2 / size) : 0.5) / size;
  }

 private:
  // With one latent and no jumps, stratification leaves so little noise that few draws will do.
  [[nodiscard]] ADVEST_CALL std::uint32_t wanted_copies(Purpose purpose, std::uint32_t n,
                                                        std::uint32_t k, bool smooth) const {
    const bool easy = smooth && shape.latents == 1;
    const double root = std::sqrt(n);
    const bool huge = n > 65'536;
    const auto for_points = [&](double points, double least) {
      return std::bit_ceil(clamped(std::ceil(0.8 * points / generated_rows(n)), least, 1 << 24));
    };
    switch (purpose) {
      case Purpose::rough_design:
        return huge ? 16 : 32;
      case Purpose::design:
        if (draws_for_itself() && n <= 2048) return design_copies_max;
        return q() == 0 ? design_copies_max : easy ? 16 : huge ? 32 : 64;
      case Purpose::pilot:
        // If its draws change with theta, every secant has their whole noise in it.
        if (draws_for_itself()) return for_points(std::fmax(8192, 32.0 * n), 1);
        return for_points(std::fmax(std::fmax(2048, 2.0 * n), 16.0 * k), 8);
      case Purpose::adapting:
        // Fewer copies would distort V, and so change the target under a wrong model.
        if (easy) return for_points(std::fmax(4096, 16 * root), block_copies);
        if (draws_for_itself())
          return for_points(clamped(64.0 * n, 32'768, std::fmax(1 << 18, 16.0 * n)), 1);
        if (smooth) return for_points(std::fmax(16'384, 128.0 * k), block_copies);
        // The noise in secants across jumps grows with the number of features.
        return for_points(clamped(16 * root * k, 16'384, std::fmax(65'536, 2.0 * n)), block_copies);
      default:
        if (easy && q() == 0) return for_points(std::fmax(4096, 64 * root), 1);
        if (easy) return clamped(for_points(16'384, huge ? 8 : 16), 1, 128);
        // Without covariates, few features make draws cheap.
        const double least = q() == 0 && k <= 20 ? 1 << 17 : 1 << 15;
        return for_points(clamped(32.0 * n, least, std::fmax(1 << 18, 8.0 * n)), 1);
    }
  }
};

}  // namespace advest::adapted

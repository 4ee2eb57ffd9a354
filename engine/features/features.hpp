// The built-in features. Each is a product of two bases, and a basis is a curve of one column, a
// row's weight, or the constant 1. The first feature of any set is the constant.
//
// Columns are standardised first. For polynomials that leaves the span, and so the estimate, as it
// is, and keeps the sums well conditioned in any units.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/functions.hpp"
#include "../math/names.hpp"

namespace advest {

// `mlp` is a network, and `own` are the model's.
enum class Features : std::uint8_t { linear, quadratic, abs_quadratic, soft_steps, mlp, own };
constexpr Names<6> names(Features) {
  return {"linear", "quadratic", "abs-quadratic", "soft-steps", "mlp", "own"};
}

inline constexpr std::size_t polynomial_kind_count = 3;  // The first of those.

enum class Curve : std::uint8_t {
  none,
  line,       // u
  absolute,   // |u|
  step,       // u / sqrt(1 + u^2)
  clip,       // u / sqrt(1 + u^2 / 4)
  hyperbola,  // sqrt(1 + u^2)
  bump,       // 1 / (1 + u^2)
  squash,     // 2 asinh(u / 2)
};

template <class T>
ADVEST_INLINE T curve_at(Curve curve, const T& u) {
  switch (curve) {
    case Curve::absolute:
      return abs(u);
    case Curve::step:
      return soft_step(u);
    case Curve::clip:
      return 2.0 * soft_step(0.5 * u);
    case Curve::hyperbola:
      return sqrt(1.0 + u * u);
    case Curve::bump:
      return 1.0 / (1.0 + u * u);
    case Curve::squash: {
      const T half = abs(0.5 * u);
      const T size = 2.0 * log(half + sqrt(1.0 + half * half));
      return select(u < 0, -size, size);
    }
    default:
      return u;
  }
}

// Of the coarse steps, in spreads. It is also their spacing. Wide steps see the tails.
inline constexpr double coarse_width = 2.5;

// Which soft steps a problem has.
struct Steps {
  // Of each outcome. With 0, the unbounded u and sqrt(1 + u^2) take their place; those fit poorly,
  // but lead to the data from any distance.
  std::uint32_t count = 7;
  std::uint32_t crossed = 3;  // Coarser ones, which multiply each of a row's weights.
  std::uint64_t tied = 0;     // A bit for each outcome that has a heap of equal values.
  // The most weights that a row has for each outcome. No model needs more than it has parameters.
  std::uint32_t weights = 64;
  // Whether adjacent outcomes multiply all their crossed steps, and not just their clips.
  bool neighbours = false;

  bool operator==(const Steps&) const = default;
};

// A network's hidden layers.
struct Layers {
  static constexpr std::uint32_t count_max = 4;
  static constexpr std::uint32_t width_max = 128;

  std::array<std::uint32_t, count_max> widths{16, 16};  // They end at the first 0.

  bool operator==(const Layers&) const = default;

  [[nodiscard]] constexpr std::uint32_t count() const {
    std::uint32_t found = 0;
    while (found < count_max && widths[found] > 0) ++found;
    return found;
  }
  [[nodiscard]] constexpr std::uint32_t last_width() const { return widths[count() - 1]; }
  // After the hidden layers comes the logit.
  [[nodiscard]] constexpr std::uint32_t width(std::uint32_t layer) const {
    return layer < count() ? widths[layer] : 1;
  }
};

// The two bases of a feature, by number. Basis 0 is the constant.
struct Term {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
};

// Which features there are, apart from where the data place them. A network's are its inputs.
struct FeaturePlan {
  Features kind = Features::linear;
  std::uint32_t outcomes = 0;
  std::uint32_t covariates = 0;
  Steps steps{};
  Layers layers{};

  [[nodiscard]] constexpr std::uint32_t columns() const { return outcomes + covariates; }
  [[nodiscard]] constexpr bool soft() const { return kind == Features::soft_steps; }
  [[nodiscard]] constexpr bool network() const { return kind == Features::mlp; }
  // Whether they are built in, rather than compiled with the model.
  [[nodiscard]] constexpr bool tabled() const { return kind != Features::own; }
  [[nodiscard]] constexpr bool polynomial() const { return kind < Features::soft_steps; }
  [[nodiscard]] constexpr bool by_quantiles() const { return soft() || network(); }
  // Whether the model places them as well, by a RowPlacement.
  [[nodiscard]] constexpr bool by_model() const {
    return soft() && steps.count > 0 && columns() > 1;
  }
  // Of a row, for each outcome.
  [[nodiscard]] constexpr std::uint32_t weights() const {
    return by_model() && covariates > 0 ? steps.weights : 0;
  }
  [[nodiscard]] constexpr bool crosses_neighbours() const {
    return by_model() && steps.neighbours && steps.crossed > 0;
  }
  // Only features whose span survives a shift may be centred.
  [[nodiscard]] constexpr bool centred() const { return kind != Features::abs_quadratic; }
  [[nodiscard]] constexpr bool tied(std::uint32_t column) const {
    return soft() && steps.count > 0 && column < outcomes && (steps.tied >> column & 1) != 0;
  }

  // Soft steps see covariates only through the rows' weights, whose bases follow the outcomes'.
  [[nodiscard]] constexpr std::uint32_t curved_columns() const {
    return soft() ? outcomes : columns();
  }

  // Each of those columns has the same places for bases, of which it may leave some empty. Those of
  // soft steps are the fine ones, the crossed ones, a clip and a bump.
  [[nodiscard]] constexpr std::uint32_t fine_places() const {
    return steps.count > 0 ? steps.count : 2;
  }
  [[nodiscard]] constexpr std::uint32_t clip_place() const { return fine_places() + steps.crossed; }
  [[nodiscard]] constexpr std::uint32_t places() const {
    if (soft()) return clip_place() + 2;
    return kind == Features::abs_quadratic ? 2 : 1;
  }
  [[nodiscard]] constexpr std::uint32_t basis(std::uint32_t column, std::uint32_t place) const {
    return 1 + column * places() + place;
  }
  [[nodiscard]] constexpr std::uint32_t weight_basis(std::uint32_t outcome, std::uint32_t i) const {
    return basis(curved_columns(), 0) + outcome * weights() + i;
  }
  [[nodiscard]] constexpr bool is_weight(std::uint32_t number) const {
    return number >= weight_basis(0, 0);
  }
  [[nodiscard]] constexpr std::uint32_t basis_count() const { return weight_basis(outcomes, 0); }
  [[nodiscard]] constexpr std::uint32_t column_of(std::uint32_t number) const {
    return (number - 1) / places();
  }
  [[nodiscard]] constexpr std::uint32_t place_of(std::uint32_t number) const {
    return (number - 1) % places();
  }

  [[nodiscard]] constexpr bool involves(std::uint32_t number, std::uint32_t column) const {
    return number != 0 && column_of(number) == column;
  }
  [[nodiscard]] constexpr bool involves(Term term, std::uint32_t column) const {
    return involves(term.first, column) || involves(term.second, column);
  }

  [[nodiscard]] constexpr Curve curve(std::uint32_t number) const {
    const std::uint32_t column = column_of(number);
    const std::uint32_t place = place_of(number);
    if (network()) return Curve::squash;
    if (!soft()) return place == 0 ? Curve::line : Curve::absolute;
    if (is_weight(number)) return Curve::none;
    if (place == clip_place()) return outcomes > 1 ? Curve::clip : Curve::none;
    if (place > clip_place()) return tied(column) ? Curve::bump : Curve::none;
    if (place >= fine_places() && weights() == 0 && !crosses_neighbours()) return Curve::none;
    if (steps.count > 0) return Curve::step;
    return place == 1 ? Curve::hyperbola : Curve::line;
  }

 private:
  // Before their callers, or Clang cannot evaluate those at compile time.
  template <class Visit>
  constexpr void for_each_pair(std::uint32_t end, std::uint32_t place, Visit& visit) const {
    ADVEST_ROLLED
    for (std::uint32_t c = 1; c < end; ++c) {
      ADVEST_ROLLED
      for (std::uint32_t b = 0; b < c; ++b) {
        if (!crosses_neighbours() || b + 1 < c) {
          visit(Term{basis(b, place), basis(c, place)});
          continue;
        }
        ADVEST_ROLLED
        for (std::uint32_t i = fine_places(); i < clip_place(); ++i) {
          ADVEST_ROLLED
          for (std::uint32_t j = fine_places(); j < clip_place(); ++j)
            visit(Term{basis(b, i), basis(c, j)});
        }
      }
    }
  }

  template <class Visit>
  constexpr void for_each_soft_term(Visit& visit) const {
    ADVEST_ROLLED
    for (std::uint32_t c = 0; c < outcomes; ++c) {
      const auto times_weights = [&](std::uint32_t place) {
        ADVEST_ROLLED
        for (std::uint32_t i = 0; i < weights(); ++i)
          visit(Term{weight_basis(c, i), basis(c, place)});
      };
      ADVEST_ROLLED
      for (std::uint32_t place = 0; place < fine_places(); ++place) visit(Term{basis(c, place)});
      ADVEST_ROLLED
      for (std::uint32_t place = fine_places(); place < clip_place(); ++place) times_weights(place);
      if (!tied(c)) continue;
      visit(Term{basis(c, clip_place() + 1)});
      times_weights(clip_place() + 1);
    }
    for_each_pair(outcomes, clip_place(), visit);
  }

 public:
  // Calls `visit(term)` for each feature, in order.
  template <class Visit>
  constexpr void for_each_term(Visit visit) const {
    visit(Term{});
    if (soft()) return for_each_soft_term(visit);
    const std::uint32_t first_place = kind == Features::abs_quadratic ? 1 : 0;
    ADVEST_ROLLED
    for (std::uint32_t c = 0; c < columns(); ++c) visit(Term{basis(c, first_place)});
    if (kind == Features::linear || network()) return;
    ADVEST_ROLLED
    for (std::uint32_t c = 0; c < columns(); ++c) visit(Term{basis(c, 0), basis(c, 0)});
    if (kind == Features::quadratic) for_each_pair(columns(), 0, visit);
  }

  [[nodiscard]] constexpr std::uint32_t count() const {
    std::uint32_t total = 0;
    for_each_term([&](Term) { ++total; });
    return total;
  }

  // The most features that involve any one outcome.
  [[nodiscard]] constexpr std::uint32_t involved_count() const {
    std::uint32_t most = 0;
    ADVEST_ROLLED
    for (std::uint32_t c = 0; c < outcomes; ++c) {
      std::uint32_t total = 0;
      for_each_term([&](Term term) { total += involves(term, c) ? 1 : 0; });
      if (total > most) most = total;
    }
    return most;
  }

  // Layer by layer and unit by unit: a bias, and then a weight for each input.
  [[nodiscard]] constexpr std::uint32_t weight_count() const {
    std::uint32_t total = 0;
    ADVEST_ROLLED
    for (std::uint32_t l = 0; network() && l <= layers.count(); ++l) {
      total += (1 + (l == 0 ? columns() : layers.width(l - 1))) * layers.width(l);
    }
    return total;
  }
};

}  // namespace advest

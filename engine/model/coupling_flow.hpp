// A coupling flow with rational-quadratic splines (Durkan et al., "Neural spline flows", 2019).
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "density.hpp"
#include "model.hpp"

namespace advest {

// An increasing map from the data's side to the latent's, which is the identity outside [-3, 3].
// Its knots on the data's side stay at -1 and 1, since moving them would make the score jump.
template <class T>
class Spline {
 public:
  struct Image {
    T value;
    T slope;
  };

  // Logarithms: of the outer bins' heights over the middle one's, and of the slopes at the knots.
  ADVEST_INLINE explicit Spline(const std::array<T, 4>& shape)
      : low_slope_(exp(shape[2])), high_slope_(exp(shape[3])) {
    const T left = exp(shape[0]);
    const T middle = 6.0 / (1.0 + left + exp(shape[1]));
    low_ = left * middle - 3.0;
    high_ = low_ + middle;
  }

  [[nodiscard]] ADVEST_INLINE Image at(const T& x) const {
    const Bin bin = choose(x < -1, x > 1);
    const T t = 0.5 * (x - bin.x);
    const T mixed = t * (1.0 - t);
    const T share = bin.mean_slope / (bin.mean_slope + bin.bend * mixed);
    const T rise = t * t * bin.mean_slope + mixed * bin.first_slope;
    const T rate = bin.first_slope + t * (2.0 * (bin.mean_slope - bin.first_slope) + t * bin.bend);
    const Condition<T> inside = abs(x) < 3;
    return {select(inside, bin.y + 2.0 * share * rise, x), select(inside, share * share * rate, 1)};
  }

  [[nodiscard]] ADVEST_INLINE T inverse(const T& y) const {
    const Bin bin = choose(y<low_, y> high_);
    const T rise = 0.5 * (y - bin.y);
    const T b = bin.first_slope - rise * bin.bend / bin.mean_slope;
    const T t = 2.0 * rise / (b + sqrt(b * b + 4.0 * (bin.mean_slope - b) * rise));
    return select(abs(y) < 3, bin.x + 2.0 * t, y);
  }

 private:
  struct Bin {
    T x;  // Of its first corner.
    T y;
    T mean_slope;
    T first_slope;
    T bend;  // The slopes at its two ends, less twice the mean.
  };

  [[nodiscard]] ADVEST_INLINE Bin choose(Condition<T> left, Condition<T> right) const {
    const auto pick = [&](const T& a, const T& b, const T& c)
                          ADVEST_FLATTEN { return select(left, a, select(right, c, b)); };
    const T y = pick(-3.0, low_, high_);
    const T mean_slope = 0.5 * (pick(low_, high_, 3.0) - y);
    const T first = pick(1.0, low_slope_, high_slope_);
    const T last = pick(low_slope_, high_slope_, 1.0);
    return {pick(-3.0, -1.0, 1.0), y, mean_slope, first, first + last - 2.0 * mean_slope};
  }

  T low_slope_;
  T high_slope_;
  T low_;  // The knots on the latent's side.
  T high_;
};

// z2 is a spline of x2 given x1, and z1 a spline of x1 given z2. Each number of a spline's shape is
// a + b tanh(what it is given). With every parameter 0, the outcomes are standard normal.
struct CouplingFlow {
  static constexpr std::string_view name = "coupling-flow";
  static constexpr std::string_view formula = "two spline layers on (z1, z2), z normal";
  static constexpr std::array parameters{real("a1"), real("a2"), real("a3"), real("a4"),
                                         real("a5"), real("a6"), real("a7"), real("a8"),
                                         real("b1"), real("b2"), real("b3"), real("b4"),
                                         real("b5"), real("b6"), real("b7"), real("b8")};
  static constexpr std::array latents{Latent::normal, Latent::normal};

  ADVEST_HD static auto generate(const auto& theta, const auto& latent) {
    const auto first = outcome_of(&theta[0], latent[1], latent[0]);
    return std::array{first, outcome_of(&theta[4], first, latent[1])};
  }
  ADVEST_HD static auto log_density(const auto& theta, const auto& x) {
    const auto second = latent_of(&theta[4], x[0], x[1]);
    const auto first = latent_of(&theta[0], second.value, x[0]);
    return latent_log_density(Latent::normal, first.value) +
           latent_log_density(Latent::normal, second.value) + log(first.slope * second.slope);
  }
  // These span the scores at theta = 0. Soft steps could not identify the b's.
  ADVEST_HD static auto features(const auto& x) {
    const std::array heights{tanh(x[1]), tanh(x[0])};
    const std::array scores{knot_scores(x[0], -1), knot_scores(x[0], 1), knot_scores(x[1], -1),
                            knot_scores(x[1], 1)};
    return array_of<16>([&](std::size_t i) ADVEST_FLATTEN {
      const auto& score = scores[i % 8 / 2][i % 2];
      return i < 8 ? score : score * heights[i % 8 / 4];
    });
  }
  ADVEST_HD static auto start(const auto&) { return std::array<double, 16>{}; }

 private:
  // Moving a knot, or tilting it, adds a cubic f to the identity, whose score is f' - x f.
  template <class T>
  ADVEST_OUTLINE static std::array<T, 2> knot_scores(const T& x, double knot) {
    const T t = 0.5 * (x - knot);
    const T r = max(1.0 - abs(t), 0);
    return {r * (3.0 * t + x * r * (3.0 - 2.0 * r)), r * (3.0 * r - 2.0 - 2.0 * x * t * r)};
  }

  template <class T>
  ADVEST_INLINE static Spline<T> spline(const T* a, const T& given) {
    const T height = tanh(given);
    return Spline<T>(
        array_of<4>([&](std::size_t i) ADVEST_FLATTEN { return a[i] + a[8 + i] * height; }));
  }
  // Inlined twice with all their derivatives, these would take minutes to compile.
  template <class T>
  ADVEST_OUTLINE static T outcome_of(const T* a, const T& given, const T& latent) {
    return spline(a, given).inverse(latent);
  }
  template <class T>
  ADVEST_OUTLINE static typename Spline<T>::Image latent_of(const T* a, const T& given,
                                                            const T& outcome) {
    return spline(a, given).at(outcome);
  }
};

}  // namespace advest

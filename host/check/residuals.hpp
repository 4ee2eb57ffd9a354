// Residuals that need no density: where each point ranks among those of its row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "host/check/copies.hpp"

namespace advest::check {

// A number for each point. Those of a row add up to 0, and one that is not observed is 0. If the
// model is right, the real point's is a draw from its row's, so it has mean 0 and the row's spread.
struct Residuals {
  std::size_t width;
  std::vector<float> values;
  std::vector<double> spreads{};   // Each row's root mean square.
  std::vector<double> standard{};  // The real point's value over that, or 0.

  Residuals(std::size_t points_in_row, std::vector<float> centred);
  // The values less their row's mean.
  static Residuals of(std::size_t width, std::vector<float> values);

  Residuals operator*(const Residuals& other) const;
  // In each row, takes out the part that `other` predicts.
  [[nodiscard]] Residuals beyond(const Residuals& other) const;
};

// Functions of a rank. The first four are polynomials in its normal score, of rising degree, and
// orthonormal over the ranks. The last two flag the highest ranks, and the lowest.
enum class Curve : std::uint8_t { location, spread, skew, tails, upper_tail, lower_tail };

class Ranks {
 public:
  static constexpr std::size_t width_max = 64;

  // How many of a point's row are lower, and how many are equal, itself included.
  struct Place {
    std::uint8_t below;
    std::uint8_t tied;
  };

  Ranks(std::size_t width, const Values& values);

  // Tied points take the curve's mean over the ranks that they share, which has less noise than
  // breaking the tie at random.
  [[nodiscard]] Residuals residuals(Curve curve) const;

 private:
  std::size_t width_;
  std::vector<Place> places_;
  std::vector<std::uint8_t> observed_;
};

// Orthonormal columns, with a number for each row.
class Basis {
 public:
  // Takes out of `column` its part in their span. False if next to nothing is left.
  bool remove_from(std::vector<double>& column) const;
  void add(std::vector<double> column);
  // An entry of the matrix that projects on their span.
  [[nodiscard]] double projection(std::size_t row, std::size_t other) const;

 private:
  std::vector<std::vector<double>> columns_;
};

double dot(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace advest::check

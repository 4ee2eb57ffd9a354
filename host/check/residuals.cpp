#include "host/check/residuals.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <functional>
#include <span>
#include <utility>

#include "engine/math/summation.hpp"
#include "host/check/clones.hpp"

namespace advest::check {
namespace {

// The curve at each of `count` ranks.
std::vector<double> curve_over(std::size_t count, Curve curve) {
  const auto size = static_cast<double>(count);
  Basis lower;
  std::vector<double> power(count, 1.0);
  lower.add(power);
  if (curve >= Curve::upper_tail) {
    const std::size_t outer = 1 + count / 48;
    for (std::size_t i = 0; i < count; ++i)
      power[i] = (curve == Curve::lower_tail ? i : count - 1 - i) < outer ? 1 : 0;
  } else {
    std::vector<double> scores(count);
    for (std::size_t i = 0; i < count; ++i)
      scores[i] = quantile(boost::math::normal(), (static_cast<double>(i) + 0.5) / size);
    for (int degree = 0; degree <= static_cast<int>(curve); ++degree) {
      lower.add(power);
      for (std::size_t i = 0; i < count; ++i) power[i] *= scores[i];
    }
  }
  const double scale = lower.remove_from(power) ? std::sqrt(size / dot(power, power)) : 0;
  for (double& value : power) value *= scale;
  return power;
}

// Single precision is twice as quick to compare. Measured from one of their own, in units of a
// distance between two, unequal points all but never tie in it.
ADVEST_INLINE std::array<float, Ranks::width_max> narrowed(std::span<const double> points) {
  // The real point, which may be far from the rest, is the last to be taken.
  const auto end = points.rend();
  const auto origin = std::find_if(points.rbegin(), end, [](double y) { return std::isfinite(y); });
  const auto other =
      std::find_if(origin, end, [&](double y) { return std::isfinite(y) && y != *origin; });
  const double shift = origin == end ? 0 : *origin;
  const double scale = other == end ? 1 : 1 / std::abs(*other - shift);
  std::array<float, Ranks::width_max> found{};
  for (std::size_t k = 0; k < points.size(); ++k)
    found[k] = static_cast<float>((points[k] - shift) * scale);
  return found;
}

// Takes a row's mean from its points. Most rows are whole, which makes that quicker.
ADVEST_INLINE void centre(std::span<float> points) {
  const auto total = [&](auto term) {
    return sum_of(points.size(), [&](std::size_t k) { return term(points[k]); });
  };
  float mean = total([](float y) { return y; }) / static_cast<float>(points.size());
  if (!std::isnan(mean)) {
    for (float& y : points) y -= mean;
    return;
  }
  mean = total([](float y) { return std::isnan(y) ? 0 : y; }) /
         total([](float y) { return std::isnan(y) ? 0.0F : 1.0F; });
  for (float& y : points) y = std::isnan(y) ? 0 : y - mean;
}

ADVEST_CLONED void centre_rows(std::size_t width, std::span<float> values) {
  for (std::size_t first = 0; first < values.size(); first += width)
    centre(values.subspan(first, width));
}

ADVEST_CLONED double products_of(const std::vector<double>& a, const std::vector<double>& b) {
  return sum_of(a.size(), [&](std::size_t i) { return a[i] * b[i]; });
}

ADVEST_CLONED void subtract(double factor, const std::vector<double>& part,
                            std::vector<double>& from) {
  for (std::size_t i = 0; i < from.size(); ++i) from[i] -= factor * part[i];
}

// Comparing every pair takes no branch, so for so few points it is faster than sorting. A NaN is
// not even tied with itself. Returns how many points are observed.
ADVEST_CLONED std::uint8_t rank_row(std::span<const double> row, Ranks::Place* places) {
  constexpr std::size_t band = 16;
  const std::array<float, Ranks::width_max> points = narrowed(row);
  std::array<Ranks::Place, Ranks::width_max> found;
  for (std::size_t first = 0; first < row.size(); first += band) {
    std::array<int, band> below{};
    std::array<int, band> tied{};
    for (std::size_t other = 0; other < row.size(); ++other) {
      ADVEST_ROLLED_EVERYWHERE
      for (std::size_t k = 0; k < band; ++k) {
        below[k] += points[other] < points[first + k] ? 1 : 0;
        tied[k] += points[other] == points[first + k] ? 1 : 0;
      }
    }
    for (std::size_t k = 0; k < band; ++k)
      found[first + k] = {static_cast<std::uint8_t>(below[k]), static_cast<std::uint8_t>(tied[k])};
  }
  std::copy_n(found.begin(), row.size(), places);
  int observed = 0;
  for (std::size_t k = 0; k < row.size(); ++k) observed += std::isnan(points[k]) ? 0 : 1;
  return static_cast<std::uint8_t>(observed);
}

ADVEST_CLONED void find_spreads(Residuals& of) {
  for (std::size_t row = 0; row < of.spreads.size(); ++row) {
    const float* const first = &of.values[row * of.width];
    of.spreads[row] = sum_of(of.width, [&](std::size_t k) { return first[k] * first[k]; });
    of.standard[row] = *first;
  }
  for (std::size_t row = 0; row < of.spreads.size(); ++row) {
    const bool varies = of.spreads[row] >= 1e-8;  // Or the points are equal, but for rounding.
    const double spread = std::sqrt(of.spreads[row] / static_cast<double>(of.width));
    of.spreads[row] = varies ? spread : 0;
    of.standard[row] = varies ? of.standard[row] / spread : 0;
  }
}

}  // namespace

double dot(const std::vector<double>& a, const std::vector<double>& b) { return products_of(a, b); }

Residuals::Residuals(std::size_t points_in_row, std::vector<float> centred)
    : width(points_in_row),
      values(std::move(centred)),
      spreads(values.size() / width),
      standard(spreads.size()) {
  find_spreads(*this);
}

Residuals Residuals::of(std::size_t width, std::vector<float> values) {
  centre_rows(width, values);
  return {width, std::move(values)};
}

Residuals Residuals::operator*(const Residuals& other) const {
  std::vector<float> products(values.size());
  std::ranges::transform(values, other.values, products.begin(), std::multiplies());
  return of(width, std::move(products));
}

Residuals Residuals::beyond(const Residuals& other) const {
  std::vector<float> rest = values;
  for (std::size_t row = 0; row < spreads.size(); ++row) {
    if (other.spreads[row] == 0) continue;
    float* const own = &rest[row * width];
    const float* const others = &other.values[row * width];
    const float slope =
        sum_of_products(own, others, width) / sum_of_products(others, others, width);
    std::transform(own, own + width, others, own,
                   [slope](float y, float x) { return y - slope * x; });
  }
  return {width, std::move(rest)};
}

Ranks::Ranks(std::size_t width, const Values& values)
    : width_(width), places_(values.size()), observed_(values.size() / width) {
  for (std::size_t row = 0; row < observed_.size(); ++row)
    observed_[row] = rank_row({&values[row * width], width}, &places_[row * width]);
}

Residuals Ranks::residuals(Curve curve) const {
  // For each number of observed points, the curve's running totals.
  std::array<std::vector<float>, width_max + 1> totals;
  std::vector<float> values(places_.size());
  for (std::size_t row = 0; row < observed_.size(); ++row) {
    if (observed_[row] < 2) continue;
    std::vector<float>& total = totals[observed_[row]];
    if (total.empty()) {
      total.push_back(0);
      for (const double value : curve_over(observed_[row], curve))
        total.push_back(total.back() + static_cast<float>(value));
    }
    const Place* const own = &places_[row * width_];
    std::transform(own, own + width_, &values[row * width_], [&](Place place) {
      const float sum = total[place.below + place.tied] - total[place.below];
      return place.tied > 1 ? sum / static_cast<float>(place.tied) : sum;
    });
  }
  return {width_, std::move(values)};
}

bool Basis::remove_from(std::vector<double>& column) const {
  const double before = dot(column, column);
  for (const std::vector<double>& unit : columns_) subtract(dot(unit, column), unit, column);
  return dot(column, column) > 1e-9 * before;
}

void Basis::add(std::vector<double> column) {
  if (!remove_from(column)) return;
  const double length = std::sqrt(dot(column, column));
  for (double& value : column) value /= length;
  columns_.push_back(std::move(column));
}

double Basis::projection(std::size_t row, std::size_t other) const {
  double sum = 0;
  for (const std::vector<double>& unit : columns_) sum += unit[row] * unit[other];
  return sum;
}

}  // namespace advest::check

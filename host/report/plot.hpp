// A plot, and its drawing by gnuplot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace advest::page {

enum class Mark : std::uint8_t {
  dots,     // With a bar from `low` to `high`.
  rings,    // The same shapes, hollow, with no bar.
  curve,    // Smooth, through the points.
  line,     // Straight between the points.
  dashes,   // The same, dashed.
  columns,  // Of a histogram.
  specks,   // Small dots, with no bar.
  ranges,   // Dots with a horizontal bar.
};

struct Point {
  double x;
  double y;
  double low = 0;
  double high = 0;
};

inline constexpr std::size_t black = 6;
inline constexpr std::size_t grey = 7;

struct Series {
  Mark mark;
  std::size_t colour = 0;       // Also picks the dots' shape.
  std::string label{};          // Empty to leave it out of the legend.
  std::vector<Point> points{};  // Those that the axes cannot show are left out.
};

struct Scale {
  std::string label;
  bool logarithmic = false;
  std::vector<std::string> names{};  // Of the positions 0, 1, ..., in place of numbers.
};

struct Plot {
  std::string title;
  Scale x;
  Scale y;
  std::vector<Series> series{};
};

// The plot as SVG, which is "" if there is no point to show. There is no value if gnuplot is not
// installed. Throws std::runtime_error if it fails.
std::optional<std::string> draw(const Plot& plot);

}  // namespace advest::page

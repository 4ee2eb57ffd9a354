// Draws a plot with gnuplot.
#include <fmt/ranges.h>

#include <array>
#include <cctype>
#include <cmath>
#include <limits>
#include <map>
#include <stdexcept>
#include <utility>

#include "host/base/process.hpp"
#include "host/report/page.hpp"

namespace advest::page {
namespace {

// gnuplot's numbers for a filled circle, square, two triangles, diamond and pentagon. The number
// before each is the same shape, hollow.
constexpr std::array shapes{7, 5, 9, 11, 13, 15};

// Text that gnuplot draws as it is. Every ASCII sign is an octal escape, because backquotes would
// run a command, and gnuplot 5.4 misreads two apostrophes even between single quotes. It copies
// "&#x" and "]]>" into the SVG, where they would be markup, so a zero-width space follows & and ].
std::string literal(std::string_view text) {
  const auto spell = [](char32_t letter, const std::string& bytes) -> std::string {
    if (letter == U'\n') return " ";
    if (letter >= 0x80 || std::ispunct(static_cast<int>(letter)) == 0) return bytes;
    // After a leading zero gnuplot reads four digits, so with three it would take the next letter.
    return fmt::format("\\{:04o}{}", static_cast<unsigned>(letter),
                       letter == U'&' || letter == U']' ? "\u200B" : "");
  };
  return '"' + respell(text, spell) + '"';
}

// gnuplot takes a tick's label for a format of printf.
std::string tick_label(std::string_view text) {
  return literal(respell(text, [](char32_t letter, const std::string& bytes) {
    return letter == U'%' ? "%%" : bytes;
  }));
}

struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void include(double value) { *this = {std::fmin(low, value), std::fmax(high, value)}; }
};

// We take logarithms ourselves, because gnuplot would smooth a curve before taking them, and would
// label only powers of ten, of which a narrow range has none.
double place(const Scale& scale, double value) {
  return scale.logarithmic ? std::log10(value) : value;
}

std::string logarithmic_ticks(const Extent& extent) {
  const double decades = extent.high - extent.low;
  std::vector<double> multiples{1};
  if (decades < 2.1) multiples = {1, 2, 5};
  if (decades < 0.9) multiples = {1, 1.5, 2, 3, 5, 7};
  const int stride = 1 + static_cast<int>(decades / 8);
  std::vector<std::string> ticks;
  for (auto power = static_cast<int>(std::floor(extent.low)); power <= extent.high;
       power += stride) {
    for (const double multiple : multiples) {
      ticks.push_back(
          fmt::format("'{:g}' {:e}", multiple * std::pow(10, power), power + std::log10(multiple)));
    }
  }
  return fmt::format("({})", fmt::join(ticks, ", "));
}

std::string axis_commands(char axis, const Scale& scale, Extent extent) {
  std::string text = fmt::format("set {}label {}\n", axis, literal(scale.label));
  std::string ticks;
  if (!scale.names.empty()) {
    std::vector<std::string> named;
    named.reserve(scale.names.size());
    for (const std::string& name : scale.names) {
      named.push_back(fmt::format("{} {}", tick_label(name), named.size()));
    }
    ticks = fmt::format("({})", fmt::join(named, ", "));
    extent = {-0.7, static_cast<double>(named.size()) - 0.3};
    if (axis == 'y') std::swap(extent.low, extent.high);  // A list reads downwards.
    if (axis == 'x') text += "set boxwidth 0.7\n";
  } else if (scale.logarithmic) {
    const double span = extent.high - extent.low;
    const double margin = std::fmax(0.05 * span, (0.37 - span) / 2);  // Room for two ticks.
    extent = {extent.low - margin, extent.high + margin};
    ticks = logarithmic_ticks(extent);
  } else {
    const double size = std::fmax(std::abs(extent.low), std::abs(extent.high));
    const double span = size > 0 ? std::fmax(extent.high - extent.low, 1e-12 * size) : 1;
    extent = {extent.low == 0 ? 0 : extent.low - 0.04 * span, extent.high + 0.04 * span};
    const double power = std::pow(10, std::floor(std::log10(span / 3)));
    const double room = span / 3 / power;
    ticks = fmt::format("{:e}", power * (room >= 4 ? 5 : room >= 1.7 ? 2 : 1));
    text += fmt::format("set format {} '%.12g'\n", axis);
  }
  return text + fmt::format("set {0}range [{1:.17e}:{2:.17e}]\nset {0}tics {3}\n", axis, extent.low,
                            extent.high, ticks);
}

std::string style(const Series& series, std::size_t point_count) {
  static const std::map<Mark, std::string_view> styles{
      {Mark::dots, "using 1:2:3:4 with yerrorbars pt {filled} ps 0.6 lw 1.2"},
      {Mark::rings, "using 1:2 with points pt {hollow} ps 1.15"},
      {Mark::curve, "using 1:2 {smooth}with lines lw 1.5"},
      {Mark::line, "using 1:2 with lines lw 1.8"},
      {Mark::dashes, "using 1:2 with lines lw 1.4 dt (6, 4)"},
      {Mark::columns, "using 1:2 with boxes"},
      {Mark::specks, "using 1:2 with points pt 7 ps 0.35"},
      {Mark::ranges, "using 1:2:3:4 with xerrorbars pt 7 ps 0.55 lw 1.2"}};
  const int shape = shapes.at(series.colour % shapes.size());
  return fmt::format(fmt::runtime(styles.at(series.mark)), fmt::arg("filled", shape),
                     fmt::arg("hollow", shape - 1),
                     fmt::arg("smooth", point_count > 2 ? "smooth mcsplines " : ""));
}

// A line for each point that the axes can show: x, y and the ends of its bar. Widens the extents.
std::vector<std::string> data_lines(const Plot& plot, const Series& series, Extent& x, Extent& y) {
  const bool across = series.mark == Mark::ranges;
  std::vector<std::string> lines;
  for (const Point& point : series.points) {
    const Point at{place(plot.x, point.x), place(plot.y, point.y)};
    if (!std::isfinite(at.x + at.y)) continue;
    x.include(at.x);
    y.include(at.y);
    if (series.mark == Mark::columns) y.include(0);
    Extent bar;
    bar.include(across ? at.x : at.y);
    for (const double value : {point.low, point.high}) {
      const double end = place(across ? plot.x : plot.y, value);
      if (!(across || series.mark == Mark::dots) || !std::isfinite(end)) continue;
      bar.include(end);
      (across ? x : y).include(end);
    }
    lines.push_back(fmt::format("{:.17e} {:.17e} {:e} {:e}\n", at.x, at.y, bar.low, bar.high));
  }
  return lines;
}

std::string script(const Plot& plot) {
  Extent x;
  Extent y;
  std::string data;
  std::vector<std::string> parts;
  std::size_t label_count = 0;
  for (const Series& series : plot.series) {
    const std::vector<std::string> lines = data_lines(plot, series, x, y);
    if (lines.empty()) continue;
    data += fmt::format("$series{} << END\n{}END\n", parts.size(), fmt::join(lines, ""));
    parts.push_back(fmt::format("$series{} {} lc rgb '{}' title {}", parts.size(),
                                style(series, lines.size()),
                                colours.at(series.colour % colours.size()), literal(series.label)));
    label_count += series.label.empty() ? 0 : 1;
  }
  if (!(x.low <= x.high)) return "";

  const std::size_t rows = plot.y.names.size();
  const std::size_t legend_rows = (label_count + 1) / 2;
  return fmt::format(
      R"(set encoding utf8
set terminal svg size {},{} dynamic noenhanced font 'Helvetica,Arial,sans-serif,13' background 'white'
set title {}
set border 3 lc rgb '#444444'
set tics nomirror out scale 0.5,0 textcolor rgb '#222222'
set grid lt 1 lw 0.5 lc rgb '#dddddd'
set key below Left reverse samplen 1.5 maxcols 2 height 0.5
set errorbars 0.5
set pointintervalbox 0.001  # Or a white disc behind each dot hides its bar and its neighbours.
set style fill solid 0.35 border
set samples 120
set zero 1e-300
{}{}{}plot {}
)",
      rows > 0 ? 1000 : 500, rows > 0 ? 110 + 19 * rows : 340 + 18 * legend_rows,
      literal(plot.title), axis_commands('x', plot.x, x), axis_commands('y', plot.y, y), data,
      fmt::join(parts, ", "));
}

}  // namespace

std::optional<std::string> draw(const Plot& plot) {
  const std::string commands = script(plot);
  if (commands.empty()) return "";
  const auto ran = run_program({"gnuplot", "--default-settings"}, commands);
  if (!ran) return std::nullopt;
  if (ran->succeeded && ran->output.rfind("</svg>") != std::string::npos) return ran->output;
  throw std::runtime_error("gnuplot failed: " + ran->messages.substr(0, 1000));
}

}  // namespace advest::page

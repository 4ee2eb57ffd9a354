// What a report says, apart from how it is written out. Every string is plain text, never markup.
#pragma once

#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/math/names.hpp"
#include "host/base/text_table.hpp"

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

constexpr Names<8> names(Mark) {
  return {"dots", "rings", "curve", "line", "dashes", "columns", "specks", "ranges"};
}

struct Point {
  double x;
  double y;
  double low = 0;
  double high = 0;
};

// Okabe and Ito's colours, which colour-blind readers can tell apart.
inline constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                    "#e69f00", "#56b4e9", "#000000", "#777777"};
inline constexpr std::size_t light_blue = 5;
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

struct Paragraph {
  std::string text;
};

struct Figure {
  std::string caption;
  std::vector<Plot> plots{};
};

struct Listing {
  std::string text;
};

using Block = std::variant<Paragraph, Table, Figure, Listing>;
using Blocks = std::vector<Block>;

struct Section {
  std::string name;  // Short, for the list of contents.
  std::string subject{};
  Blocks blocks{};
  std::string folded_name{};
  Blocks folded{};  // Hidden until the reader opens them.
};

struct Page {
  std::string title;
  Blocks opening{};
  std::vector<Section> sections{};
};

// Gives a plot as SVG, or nothing if it cannot be drawn.
using Painter = std::function<std::string(const Plot&)>;

// The page as one file, with its figures inside it.
std::string html(const Page& page, const Painter& paint);
// A document that holds the tables.
std::string latex(const Page& page);

// A run of columns with one group. A number and its error take two fields.
struct Group {
  std::string_view heading;
  std::size_t fields;
};

// Empty if no column has a group.
inline std::vector<Group> groups(const Table& table) {
  std::vector<Group> result;
  for (const Column& column : table.columns) {
    if (result.empty() || result.back().heading != column.group)
      result.push_back({column.group, 0});
    result.back().fields += field_count(column);
  }
  if (result.size() == 1 && result.front().heading.empty()) result.clear();
  return result;
}

// A letter that pdflatex could not set without another font becomes its code.
std::string latex_text(std::string_view text);

// Escapes text of any origin: it joins `spell(letter, its UTF-8)` over the letters. Bytes that are
// not UTF-8 are dropped, and so is every control character but the line feed.
std::string respell(std::string_view text, const auto& spell) {
  using boost::locale::conv::utf_to_utf;
  std::string result;
  for (const char32_t letter : utf_to_utf<char32_t>(text.data(), text.data() + text.size())) {
    if ((letter < U' ' && letter != U'\n') || (letter >= 0x7F && letter < 0xA0)) continue;
    result += spell(letter, utf_to_utf<char>(&letter, &letter + 1));
  }
  return result;
}

}  // namespace advest::page

#include "host/data/totals.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "host/base/bad_input.hpp"
#include "host/data/cells.hpp"

namespace advest {
namespace {

// The first few mark a total wherever they stand. The others may also be values of a category, such
// as an average grade, so they count only if they occur once, at the end.
constexpr std::array<std::string_view, 20> summary_words{
    "total",  "totals", "subtotal", "grand total", "sum",      "summe",    "gesamt",
    "totale", "mean",   "average",  "avg",         "median",   "sd",       "std",
    "stdev",  "count",  "all",      "overall",     "variance", "std. dev."};
constexpr std::size_t total_word_count = 8;

// Such as "Total", "TOTAL:", "Total (all regions)" or "North Total".
std::optional<std::size_t> find_summary_word(std::string_view cell) {
  const std::string_view label = cell.substr(0, std::min(cell.find(':'), cell.find(" (")));
  for (std::size_t w = 0; w < summary_words.size(); ++w) {
    if (label.size() == summary_words[w].size() && same_but_for_case(label, summary_words[w]))
      return w;
  }
  if (label.starts_with("Total ") || label.ends_with(" Total")) return 0;
  return std::nullopt;
}

}  // namespace

void TotalRows::note_text(std::string_view cell, std::size_t place) {
  const auto word = find_summary_word(cell);
  if (!word) return;
  Label& label = labels_[*word];
  if (label.count++ == 0) label = {std::string(cell), place, rows_, 1};
}

void TotalRows::check_labels() const {
  std::multimap<std::size_t, std::string> by_place;
  for (const auto& [word, label] : labels_) {
    // A label that every row has sets none apart.
    const bool is_summary = word < total_word_count
                                ? label.count % rows_ != 0
                                : label.count == 1 && label.row + footer_rows_max >= rows_;
    if (is_summary) by_place.emplace(label.place, label.text);
  }
  std::vector<std::string> found;
  for (const auto& [place, text] : by_place)
    found.push_back(fmt::format("{} is labelled {}", origin_.place(place), shown_cell(text)));
  if (!found.empty()) refuse(fmt::to_string(fmt::join(found, ", and ")));
}

void TotalRows::check_values(std::string_view heading, std::span<const double> values) const {
  double sum = 0;
  double largest = 0;
  std::size_t count = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double value = values[row];
    if (std::isnan(value)) continue;
    // Among few rows, an observation would too often match by chance.
    const bool is_last = row + 1 == values.size();
    if (count >= (is_last ? 3 : 20) && row + footer_rows_max >= values.size()) {
      const auto above = values.first(row);
      // A value that lies among the others must be new, and agree in many digits.
      const auto agrees = [&](double statistic) {
        const auto is_near = [&](double other) { return std::abs(other - value) < 1e-6 * largest; };
        return is_last && count >= 20 && std::abs(value - statistic) <= 1e-9 * std::abs(value) &&
               std::abs(value * 1000 - std::round(value * 1000)) > 1e-6 &&
               std::ranges::none_of(above, is_near);
      };
      const bool is_total =
          std::abs(value) > largest ? std::abs(value - sum) <= 1e-3 * std::abs(sum) : agrees(sum);
      if (is_total || agrees(sum / static_cast<double>(count))) {
        refuse(fmt::format("{}, column {} is the {} of those above",
                           origin_.place(last_places_[row % footer_rows_max]), shown_cell(heading),
                           is_total ? "total" : "mean"));
      }
    }
    sum += value;
    largest = std::max(largest, std::abs(value));
    ++count;
  }
}

void TotalRows::refuse(std::string_view finding) const {
  throw BadInput("{}: {}. Delete the rows that summarise others{}", origin_.name, finding,
                 origin_.offer("keep_totals", "true", "says that all are observations"));
}

}  // namespace advest

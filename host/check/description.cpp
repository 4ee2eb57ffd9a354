// A contrast in plain words.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/check/moments.hpp"
#include "host/check/residuals.hpp"
#include "host/check/tenths.hpp"
#include "host/check/verdict.hpp"

namespace advest::check {
namespace {

// Whether more real points reach that tail of their rows than the model expects.
bool is_heavier(const Copies& copies, std::size_t outcome, Curve tail) {
  const Residuals flagged = Ranks(copies.width, copies.outcomes[outcome].values).residuals(tail);
  return dot(flagged.standard, flagged.spreads) > 0;
}

std::string skew_clause(const Contrast& contrast, const Copies& copies, const std::string& y) {
  const bool right = contrast.z > 0;
  const bool heavier =
      is_heavier(copies, contrast.subject.outcome, right ? Curve::upper_tail : Curve::lower_tail);
  return fmt::format("the {} tail of {} is {} in the data, which are more skewed to the {}",
                     right == heavier ? "upper" : "lower", y, heavier ? "heavier" : "lighter",
                     right ? "right" : "left");
}

std::string tails_clause(const Contrast& contrast, const Copies& copies, const std::string& y) {
  const bool peaked = contrast.z > 0;
  const bool upper = is_heavier(copies, contrast.subject.outcome, Curve::upper_tail) == peaked;
  const bool lower = is_heavier(copies, contrast.subject.outcome, Curve::lower_tail) == peaked;
  const char* const weight = peaked ? "heavier" : "lighter";
  const char* const centre = peaked ? "a sharper peak" : "a flatter top or several peaks";
  if (!upper && !lower) return fmt::format("{} has {} in the data", y, centre);
  if (upper && lower)
    return fmt::format("both tails of {} are {} in the data, which have {}", y, weight, centre);
  return fmt::format("the {} tail of {} is {} in the data, which have {}",
                     upper ? "upper" : "lower", y, weight, centre);
}

std::string order_clause(const Contrast& contrast, const std::string& y) {
  const std::string rows =
      contrast.first == 1 ? "neighbouring rows" : fmt::format("rows {} apart", contrast.first);
  return fmt::format(
      "{}{} is {} in {} than the model's independent rows allow, so either it is autocorrelated or "
      "the rows' order is the cause, as when they are sorted or grouped",
      contrast.aspect == Aspect::spread_lag ? "the spread of " : "", y,
      contrast.z > 0 ? "more alike" : "less alike", rows);
}

std::string level_text(double level) {
  return std::isnan(level) ? "unobserved" : fmt::format("{:.10g}", level);
}

std::string share_clause(const Copies& copies, std::size_t c, const std::string& what,
                         const Values& flagged) {
  const Gap gap = compare(copies, Statistic::mean, flagged);
  return fmt::format("{} is {} {} often in the data ({:.1f}% against {:.1f}%)",
                     copies.fit->column_names[c], what, gap.data > gap.model ? "more" : "less",
                     100 * gap.data, 100 * gap.model);
}

std::string range_clause(const Copies& copies, std::size_t c, std::size_t tenth) {
  const Tenths tenths(copies, c);
  const Range range = tenths.range(tenth);
  const std::vector<float> inside = tenths.flags(tenth);
  const Values flagged(inside.begin(), inside.end());
  if (range.low == range.high) return share_clause(copies, c, level_text(range.low), flagged);
  // Enough digits to tell the ends apart, and to keep whole numbers whole.
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  const int digits =
      std::max(2 + static_cast<int>(std::ceil(std::log10(size / (range.high - range.low)))),
               std::min(1 + static_cast<int>(std::log10(size)), 9));
  return share_clause(copies, c,
                      fmt::format("between {0:.{2}g} and {1:.{2}g}", range.low, range.high, digits),
                      flagged);
}

}  // namespace

std::string describe(const Contrast& contrast, const Copies& copies) {
  const std::vector<std::string>& names = copies.fit->column_names;
  const auto covariate = [&](std::size_t j) { return names[copies.outcomes.size() + j]; };
  const auto either = [&](const char* more, const char* less) {
    return contrast.z > 0 ? more : less;
  };
  const std::optional<double> level = contrast.subject.level;
  const std::size_t c = contrast.subject.outcome;
  std::string y = names[c];
  if (level) y = fmt::format("the chance that {} is {}", y, level_text(*level));
  const std::size_t first = contrast.first;
  const char* const higher = either("higher", "lower");
  switch (contrast.aspect) {
    case Aspect::slope:
      return fmt::format("the slope of {} in {} is {} in the data", y, covariate(first), higher);
    case Aspect::square:
      return fmt::format(
          "{0} curves {1} with {2} in the data, as if the model lacked the square of {2}", y,
          either("upward", "downward"), covariate(first));
    case Aspect::cube:
      return fmt::format("{0} bends with {1} in the data, as if the model lacked the cube of {1}",
                         y, covariate(first));
    case Aspect::interaction:
      return fmt::format(
          "the effect of {0} on {1} {2} with {3} in the data, as if the model lacked the "
          "interaction of {0} and {3}",
          covariate(first), y, either("rises", "falls"), covariate(contrast.second));
    case Aspect::spread_slope:
      return fmt::format(
          "the spread of {} {} with {} in the data, relative to the model's (heteroskedasticity)",
          y, either("rises", "falls"), covariate(first));
    case Aspect::spread_square:
      return fmt::format(
          "the spread of {} is {} at both ends of {} in the data (heteroskedasticity)", y,
          either("wider", "narrower"), covariate(first));
    case Aspect::lag:
      if (!copies.is_series()) return order_clause(contrast, y);
      return fmt::format("the {}autocorrelation of {} at lag {} is {} in the data",
                         first > 1 ? "partial " : "", y, first, higher);
    case Aspect::spread_lag:
      if (!copies.is_series()) return order_clause(contrast, y);
      return fmt::format(
          "large swings of {} cluster {} in the data (its volatility is {} persistent)", y,
          either("more", "less"), either("more", "less"));
    case Aspect::lead:
      return fmt::format("the correlation of {} with the previous period's {} is {} in the data", y,
                         names[first], higher);
    case Aspect::correlation:
      return fmt::format("the correlation of {} and {} is {} in the data", y, names[first], higher);
    case Aspect::curved_pair:
      return fmt::format("{} is {} at both ends of {} in the data, so their relation is curved", y,
                         higher, names[first]);
    case Aspect::joint_extremes:
      return fmt::format("{} and {} are extreme together {} often in the data", y, names[first],
                         either("more", "less"));
    case Aspect::location:
      return fmt::format("{} tends to be {} in the data", y, higher);
    case Aspect::spread:
      return fmt::format("the spread of {} is {} in the data", y, either("wider", "narrower"));
    case Aspect::skew:
      return skew_clause(contrast, copies, y);
    case Aspect::tails:
      return tails_clause(contrast, copies, y);
    case Aspect::range:
      return range_clause(copies, c, first);
    case Aspect::share:
    case Aspect::common_value:
      break;
  }
  const double value = level.value_or(not_a_number);
  return share_clause(copies, c, level_text(value), flags(copies.outcomes[c].values, value));
}

}  // namespace advest::check

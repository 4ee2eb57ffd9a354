// How counts, Monte Carlo figures and failures are written for people.
#pragma once

#include <fmt/format.h>

#include <advest/advest.hpp>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace advest {

inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Both to the error's second significant digit.
inline std::vector<std::string> measured(double value, double error) {
  if (std::isnan(value)) return {"-", ""};
  if (!(error > 0 && std::isfinite(error + value))) return {fmt::format("{:.6g}", value), ""};
  const int last_digit = static_cast<int>(std::floor(std::log10(error))) - 1;
  if (last_digit >= -8 && last_digit <= 3) {
    const int decimals = std::max(-last_digit, 0);
    if (std::abs(value) < 0.5 * std::pow(10, -decimals)) value = 0;  // Not "-0.000".
    return {fmt::format("{:.{}f}", value, decimals), fmt::format("({:.{}f})", error, decimals)};
  }
  const int first_digit = static_cast<int>(std::floor(std::log10(std::abs(value) + error)));
  return {fmt::format("{:.{}e}", value, first_digit - last_digit), fmt::format("({:.1e})", error)};
}

// Such as "2 separable, 1 no-root", from a count for each Status.
inline std::string failure_list(std::span<const std::uint32_t> counts) {
  std::string list;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto status = static_cast<Status>(i);
    if (status != Status::converged && counts[i] > 0)
      list += fmt::format("{}{} {}", list.empty() ? "" : ", ", counts[i], name(status));
  }
  return list;
}

inline std::string_view advice(Status status) {
  switch (status) {
    case Status::not_finite:
      return "a sample, a sum or a network's weight was not a finite number";
    case Status::constant_data:
      return "the real sample had no spread at this precision";
    case Status::imprecise:
      return "the data's centre is too large beside their spread for this precision";
    case Status::collinear:
      return "the features were linearly dependent on these samples";
    case Status::separable:
      return "the discriminator's loss had no minimum; a larger n or lambda helps";
    case Status::not_identified:
      return "the features did not respond to every parameter";
    case Status::unstable_root:
      return "the only root found repels descent";
    case Status::no_root:
      return "the solver found no root of the gradient";
    case Status::unfinished:
      return "the solver stopped short of the root; raise `steps` or change `rate`; with adam, try "
             "more `updates`";
    case Status::bad_pilot:
      return "the pilot fit failed, or was too far off for one Newton step on the likelihood";
    case Status::bad_start:
      return "the model's start was outside its bounds";
    default:
      return "";
  }
}

}  // namespace advest

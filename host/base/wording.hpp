// How counts, sizes, Monte Carlo figures and failures are written for people.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "engine/math/status.hpp"
#include "host/base/text_table.hpp"

namespace advest {

inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Such as "512MiB". It is rounded up, in a form that the option `memory` accepts.
inline std::string format_bytes(std::size_t bytes) {
  const std::size_t kibibytes = (bytes + 1023) / 1024;
  if (kibibytes < 1024) return fmt::format("{}KiB", kibibytes);
  return fmt::format("{}MiB", (kibibytes + 1023) / 1024);
}

// A value and its error in brackets, both to the error's second significant digit.
inline page::Entry measured(double value, double error) {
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

// Why a fit ends with this status, and what may help.
inline std::string_view advice(Status status) {
  static const std::map<Status, std::string_view> causes{
      {Status::not_finite, "a sample, a sum or a network's weight was not a finite number"},
      {Status::constant_data, "the real sample had no spread at this precision"},
      {Status::imprecise, "the data's centre is too large beside their spread for this precision"},
      {Status::collinear, "the features were linearly dependent on these samples"},
      {Status::separable, "the discriminator's loss had no minimum; a larger n or lambda helps"},
      {Status::not_identified, "the features did not respond to every parameter"},
      {Status::unstable_root, "the only root found repels descent"},
      {Status::no_root, "the solver found no root of its equations"},
      {Status::unfinished,
       "the solver stopped short of the root; raise `steps` or change `rate`; with adam, try "
       "more `updates`"},
      {Status::bad_pilot,
       "the pilot fit failed, or was too far off for one Newton step on the likelihood"},
      {Status::bad_start, "the model's start was outside its bounds"},
      {Status::on_bound, "the best fit had a parameter on its bound"},
      {Status::separated, "the covariates predicted a discrete outcome exactly in some rows"},
  };
  return causes.contains(status) ? causes.at(status) : "";
}

}  // namespace advest

// Joins the chi-squared test and the contrasts of the residuals into one test of fit, and picks the
// differences that explain a rejection.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "host/check/contrasts.hpp"

namespace advest::check {

inline constexpr double rejection_level = 0.05;

struct Conditions {
  // A fit that is about as precise as the likelihood's can only shrink a contrast. After any other,
  // the test counts only those that the estimates hardly move.
  bool efficient;
  bool ordered = true;           // Whether the rows stand in an order that the user gave.
  std::size_t memory;            // In bytes.
  std::optional<double> lambda;  // The user's bound on the draws for each row.
};

struct Verdict {
  double p_value;  // Of the whole test.
  double residual_p_value = not_a_number;
  std::size_t contrast_count = 0;  // Those that the test counts.
  std::size_t simulator_calls = 0;
  std::vector<std::string> differences{};  // As clauses. There are none unless the test rejects.
  bool stand_out = false;                  // If not, there is just one: the largest.
  bool blames_order = false;               // Whether one is that the rows are not independent.
};

Verdict judge(const FitResult& fit, double chi_squared_p_value, const Conditions& conditions);

// Such as "the upper tail of wage is heavier in the data".
std::string describe(const Contrast& contrast, const Copies& copies);

}  // namespace advest::check

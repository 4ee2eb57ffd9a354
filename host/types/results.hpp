// What a call returns. A number that does not exist is NaN.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "../../engine/solve/results.hpp"
#include "../../kernels/catalog.hpp"
#include "table.hpp"

namespace advest {

// Whether a parameter was estimated freely, and if not, why.
enum class Standing : std::uint8_t { estimated, fixed, on_bound, not_identified, separated };

constexpr Names<5> names(Standing) {
  return {"estimated", "fixed", "on-bound", "not-identified", "separated"};
}

struct ParameterResult {
  std::string name;
  Standing standing;
  double estimate;
  double se;
  double lower;  // The ends of the 95% interval.
  double upper;
  double sandwich_se;             // It differs from `se` only after a bootstrap.
  double p_value = not_a_number;  // Of the value 0. It is under 0.05 just if the interval lacks 0.
  std::array<double, 2> interval_bounds{-infinity, infinity};  // No interval passes these.
};

struct Bootstrap {
  std::array<std::uint32_t, names(Status{}).size()> status_counts{};
  std::vector<std::vector<double>> estimates;  // For each parameter, over the converged resamples.
};

struct FitResult {
  std::string status;   // `converged`, or what went wrong.
  std::string heading;  // Two lines that say what was fitted, and how.
  Method method;
  std::optional<Differentiation> derivatives;  // The exact ones, or secants.
  std::size_t simulator_calls = 0;             // Each on a whole generated sample.
  std::vector<ParameterResult> parameters;
  std::vector<double> covariance;     // Row by row.
  std::vector<double> discriminator;  // The features' coefficients psi, or a network's weights.
  std::vector<std::string> features;
  std::size_t n;                             // Rows used.
  std::size_t m;                             // Generated points.
  std::size_t dropped;                       // Rows left out for a missing value.
  std::optional<double> degrees_of_freedom;  // Of the intervals, if there are clusters.
  double p_value = not_a_number;             // Of the test of fit, which has the next two parts.
  Misfit test;                               // The chi-squared test on the features.
  double residual_p_value = not_a_number;
  std::vector<std::string> differences;  // If the test rejects, where the model fails, in words.
  bool rows_seem_dependent = false;      // Whether one of those is the order of the rows.
  std::optional<Bootstrap> bootstrap;
  std::vector<std::string> notes;  // Sentences for the user.

  // What was fitted, so that simulations can be compared with it.
  const ModelInfo* model;
  RealSample sample;
  std::vector<std::uint32_t> clusters;  // Each row's, or its block's. Empty for independent rows.
  std::vector<std::string> column_names;
  std::uint64_t seed;

  [[nodiscard]] bool converged() const { return status == name(Status::converged); }
  // What `advest fit` prints, without and with --json.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

// Under MPI, only rank 0 gets anything.
struct StudyResult {
  Table summary{};  // The contents of summary.csv and replications.csv.
  Table replications{};
  std::string text{};     // What `advest run` prints.
  std::string account{};  // How many fits were made, how fast, and where the results are.
};

}  // namespace advest

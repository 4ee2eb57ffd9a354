// The Monte Carlo problems of `adapted`: how each one's data arise, and what it is judged against.
#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace advest::monte_carlo {

using Values = std::vector<double>;
using Row = std::span<const double>;  // Its outcomes, and then its covariates.
using Random = std::mt19937_64;

// Of one row, as a function of the row, at given parameters.
using LogLikelihood = std::function<std::function<double(Row)>(const Values& theta)>;

// A black box is handed its latents, or draws its own, which may be new ones at every theta.
enum class Disguise : std::uint8_t { none, black_box, own_draws, unaligned };

struct Problem {
  std::string name;
  std::string_view model;
  std::uint32_t n;
  Values truth;  // Of `source`.
  LogLikelihood log_likelihood{};
  double ratio_max = 1.1;  // Of the standard deviation to the MLE's.

  std::function<Values(Random&, std::uint32_t row)>
      covariates{};           // The usual ones, if it is empty.
  std::string_view source{};  // The model that makes the data, if it is not the one that is fitted.
  std::function<void(Random&, std::span<double> row, std::uint32_t index)> change{};  // Of a row.
  std::uint32_t skipped_rows = 0;  // The first, which the MLE leaves out.
  std::uint64_t held = 0;          // At the truth.
  bool has_labels = false;         // It is a mixture, whose components may be swapped.
  bool is_brief = false;           // It has two fifths of the replications.
  Disguise disguise = Disguise::none;
  std::uint32_t lambda = 0;  // With 0, the fit chooses.
  Values start{};            // If it is empty, the fit finds its own.

  // A wrong model is judged against its own limit.
  [[nodiscard]] bool is_wrong() const {
    return truth.empty() || (!source.empty() && !log_likelihood);
  }
};

const std::vector<Problem>& problems();

}  // namespace advest::monte_carlo

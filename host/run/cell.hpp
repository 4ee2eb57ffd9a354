// A fit that is repeated on many samples: a cell of a study, or a bootstrap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/data/given_rows.hpp"
#include "host/request/specification.hpp"

namespace advest {

// It takes the values that a cell fits.
using ParameterFunction = std::function<double(std::span<const double>)>;

// Its m is 0 if it has no generated sample.
struct Cell : Specification {
  const ModelInfo* truth = nullptr;  // What the samples are drawn from; null if all is `given`.
  std::vector<double> truth_parameters{};
  std::shared_ptr<const GivenRows> given{};

  std::vector<std::string> estimate_names{};  // Those that are fitted, the scores, and the derived.
  std::size_t score_count = 0;                // A score is a likelihood on fresh points.
  std::uint32_t nll_points = 0;               // How many fresh points there are.
  std::vector<double> stated_target{};  // For each that is fitted; NaN where the study states none.
  std::vector<ParameterFunction> derived{};

  [[nodiscard]] std::size_t fitted_count() const {
    return estimate_names.size() - score_count - derived.size();
  }
};

}  // namespace advest

// Where a batch's results go. The caller owns every buffer; fit i fills part i of each.
#pragma once

#include <cstdint>
#include <span>

#include "../math/status.hpp"
#include "../model/parameter.hpp"

namespace advest {

// How far apart the features' real and generated means are. In a diagnosis it is chi-squared under
// a correct model, and NaN if no degree of freedom is left.
struct Misfit {
  double statistic = not_a_number;
  std::uint32_t degrees_of_freedom = 0;
};

// What a fit by `adapted` found besides its estimate. A mask has a bit for each parameter of the
// model, or for each outcome.
struct Findings {
  static constexpr std::uint32_t other_root_count_max = 3;

  std::uint32_t feature_count = 0;
  std::uint32_t m = 0;    // The draws that the estimate was solved on.
  bool exact = false;     // Whether it used derivatives, and not secants.
  bool by_nodes = false;  // Whether those draws were a few weighted ones.
  bool tested_on_own_features = false;
  bool unaligned = false;           // Whether the least move of theta gave other points altogether.
  std::uint64_t inestimable = 0;    // The parameters that the fit's status is about.
  std::uint64_t rounded = 0;        // Outcomes whose simulations are rounded as the data are.
  std::uint32_t outlier_count = 0;  // Values far beyond the model's, which were given no weight.
  std::uint32_t other_root_count = 0;
};

// With p parameters that are not held, and k features. The estimate is theta, or psi where the
// discriminator is the estimand, and e is its length. A value that a fit could not give is NaN: an
// unfinished fit, or one with a network, has no standard errors or covariance, and any other failed
// fit has only its report.
struct Results {
  std::span<Report> reports{};          // 1 a fit.
  std::span<double> estimates{};        // e a fit.
  std::span<double> standard_errors{};  // e a fit.

  // The rest may be left empty.
  std::span<double> covariances{};  // e * e a fit.
  std::span<double>
      discriminators{};              // k a fit: psi for the data as given, or a network's weights.
  std::span<double> gradients{};     // p a fit: h at the last pass.
  std::span<TraceStep> trace{};      // The first fit's passes, as many as there is room for.
  std::span<double> trace_thetas{};  // p for each element of `trace`: where that pass was made.
  std::span<Misfit> misfits{};       // 1 a fit, for a goal other than an estimate.
  // p * n a fit, on the CPU with Path::wide: what each real row adds to the estimate's error.
  std::span<double> influences{};

  // Only `adapted` fills these. It also gives a misfit for every fit that has an estimate, and an
  // estimate for one that is on a bound or not identified.
  std::span<double> intervals{};    // 2 * p a fit: each 95% interval's lower and upper end.
  std::span<Findings> findings{};   // 1 a fit.
  std::span<double> other_roots{};  // Findings::other_root_count_max * p a fit.
};

}  // namespace advest

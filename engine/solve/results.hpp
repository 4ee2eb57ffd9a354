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
};

}  // namespace advest

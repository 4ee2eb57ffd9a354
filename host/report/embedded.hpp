// Files that the build copies into the program.
#pragma once

#include <string_view>

namespace advest::embedded {

// host/report/published.csv: the paper's figures in natural units, to the digits that it prints.
extern const std::string_view published;

// From examples/studies.
extern const std::string_view two_gaussians;
extern const std::string_view laplace_gaussian;
extern const std::string_view gaussian2;
extern const std::string_view gaussian_mean;
extern const std::string_view flow;

}  // namespace advest::embedded

// What a cell's estimate tends to as n grows, and how fast.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "host/run/cell.hpp"

namespace advest {

// A value for each of a cell's estimates. It is NaN where it is unknown, and then `gap` says why.
struct Limit {
  std::vector<double> target;
  std::vector<double> n_variance;  // Infinite where its integral diverges.
  std::string gap;
};

// Depends on n and m only through m / n. Calls may run at once.
Limit find_limit(const Cell& cell);

// Cells that differ only in what the limit ignores share the work.
std::vector<Limit> find_limits(std::span<const Cell> cells, std::size_t threads);

// Cov(-b_theta, A_theta,psi A_psi,psi^-1 b_psi): the term of the variance that the two-sample
// scheme removes. For AGE or f-GAN with one parameter and three features; NaN without a target.
double scheme_covariance(const Cell& cell);

}  // namespace advest

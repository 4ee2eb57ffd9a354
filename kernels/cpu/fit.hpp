// What a fit on the CPU does before its first pass.
#pragma once

#include <span>

#include "../job.hpp"
#include "kernels.hpp"
#include "row_placer.hpp"

namespace advest::cpu {

template <class Real>
void sort_values(Kernels<Real> kernels, std::span<double> values);

// Places a new fit's features by its real sample, and has the model propose a start. `sorted` is as
// for Placement.
template <class Real>
void place_features(Fit& fit, const RowsToPlace<Real>& rows, Kernels<Real> kernels,
                    const Pool& pool, std::span<double> sorted);

}  // namespace advest::cpu

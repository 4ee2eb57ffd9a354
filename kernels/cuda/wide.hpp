// The wide path, which takes any batch, with a launch for each stage of a pass. This header needs
// no CUDA toolkit.
#pragma once

#include <cstddef>
#include <span>

#include "backend.hpp"

namespace advest::cuda {

template <class Real>
std::size_t wide_workspace_size(const Batch<Real>& batch);

// `placements` holds each fit's RowPlacement, if it has one.
template <class Real>
Error fit_wide(const Batch<Real>& batch, const Results& results, const double* placements,
               std::span<std::byte> workspace, StreamHandle stream);

}  // namespace advest::cuda

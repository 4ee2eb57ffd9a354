// Where the default method places a batch's soft steps, each real sample comes to the host in turn,
// and its RowPlacement goes back. This header needs no CUDA toolkit.
#pragma once

#include <span>

#include "../job.hpp"

namespace advest::cuda {

// Fills `placements`, which is on the device. It holds one block of pinned memory until it returns.
template <class Real>
Error place_on_host(const Job<Real>& job, const ModelInfo& model, std::span<double> placements,
                    StreamHandle stream);

}  // namespace advest::cuda

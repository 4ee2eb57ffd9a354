// A batch of fits on the CPU.
#pragma once

#include <cstddef>
#include <span>

#include "../job.hpp"
#include "backend.hpp"
#include "kernels.hpp"
#include "pool.hpp"

namespace advest::cpu {

// Places a new fit's features by its real sample `x`, and has the model propose a start. `sorted`
// is as for Placement.
template <class Real>
void place_features(Fit& fit, const FitPlan& plan, const ModelInfo& model, Kernels<Real> kernels,
                    const Real* x, std::span<double> sorted);

template <class Real>
WorkspaceSize batch_workspace_size(const Batch<Real>& batch, std::size_t threads);

template <class Real>
void fit_batch(Kernels<Real> kernels, Pool& pool, const Batch<Real>& batch, const Results& results,
               std::span<std::byte> memory);

}  // namespace advest::cpu

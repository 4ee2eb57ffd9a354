// A batch by `adapted` on the CPU. Each thread takes whole fits.
#pragma once

#include <cstddef>
#include <span>

#include "backend.hpp"

namespace advest::cpu {

// For a batch that is valid.
template <class Real>
WorkspaceSize adapted_workspace_size(const Batch<Real>& batch, std::size_t threads);

template <class Real>
Error fit_adapted(const Batch<Real>& batch, const Results& results, std::span<std::byte> workspace,
                  Pool& pool, InstructionSet instruction_set);

}  // namespace advest::cpu

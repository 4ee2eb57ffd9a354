// Finds one fit's RowPlacement on the CPU.
#pragma once

#include <cstddef>
#include <span>

#include "../../engine/solve/fit.hpp"
#include "../batch.hpp"

namespace advest::cpu {

class Pool;

// All of it is in host memory.
template <class Real>
struct RowsToPlace {
  const FitPlan& plan;
  const ModelInfo& model;
  const Real* x;
  const double* pilot;           // Null if the fit has none.
  std::span<std::byte> scratch;  // Of row_placer_bytes.
  double* placement;             // Of the plan's row_placement_size.
};

// 0 if the plan's features are not placed by the model.
template <class Real>
std::size_t row_placer_bytes(const FitPlan& plan);

// It runs on the calling thread, and gives up once `pool` has been stopped.
template <class Real>
void place_rows(const RowsToPlace<Real>& rows, InstructionSet instruction_set, const Pool& pool);

}  // namespace advest::cpu

// The interface to the SIMD loops of `adapted`.
#pragma once

#include "../../engine/adapted/stages.hpp"
#include "../batch.hpp"

namespace advest::cpu {

// Defined in adapted_loops.cpp, once for each instruction set.
template <InstructionSet instruction_set>
adapted::Stages adapted_stages();

}  // namespace advest::cpu

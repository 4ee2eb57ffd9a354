// A graph's bytecode as a simulator on the CPU.
#pragma once

#include "../../engine/model/bytecode.hpp"
#include "../../engine/model/simulator.hpp"
#include "../batch.hpp"

namespace advest::cpu {

// The bytecode must outlive it. It fails only if it is asked for derivatives beyond `order_max`.
// An instruction set that this build lacks gets the widest that it has.
template <class Real>
Simulator<Real> interpreter_of(const traced::Bytecode& bytecode, InstructionSet instruction_set);

// Defined in graph_loops.cpp, once for each instruction set.
template <InstructionSet instruction_set, class Real>
Simulator<Real> graph_kernels(const traced::Bytecode& bytecode);

}  // namespace advest::cpu

#include "graph.hpp"

#include <algorithm>
#include <array>

namespace advest::cpu {

template <class Real>
Simulator<Real> interpreter_of(const traced::Bytecode& bytecode, InstructionSet instruction_set) {
  using enum InstructionSet;
  constexpr auto widest = ADVEST_WIDEST_INSTRUCTION_SET;
  constexpr std::array makers{graph_kernels<baseline, Real>,
                              graph_kernels<std::min(avx2, widest), Real>,
                              graph_kernels<widest, Real>};
  return makers[static_cast<std::size_t>(instruction_set)](bytecode);
}

template Simulator<float> interpreter_of(const traced::Bytecode&, InstructionSet);
template Simulator<double> interpreter_of(const traced::Bytecode&, InstructionSet);

}  // namespace advest::cpu

// The interpreter's SIMD loops. This is compiled once for each ADVEST_INSTRUCTION_SET.
#include <alloca.h>

#include <algorithm>
#include <memory>
#include <type_traits>

#include "../../engine/model/interpreter.hpp"
#include "graph.hpp"
#include "pack.hpp"

namespace advest::cpu {
namespace {

using traced::Program;

constexpr std::size_t line_bytes = 64;

// A longer strip pays less for each instruction, until its rows spill from the first cache.
template <class Real>
std::size_t strip_size(const Program& program) {
  constexpr std::size_t cached_bytes = std::size_t{16} << 10;
  constexpr std::size_t bytes_max = sizeof(double) * Program::row_count_max * pack_size_max;
  constexpr std::size_t step = 64;
  const std::size_t point_bytes = (program.row_count + 1) * sizeof(Real);
  if (step * point_bytes > bytes_max) return pack_size_max;
  return std::max(cached_bytes / point_bytes / step * step, step);
}

template <class Real>
[[gnu::flatten]] bool interpret(const void* context, const double* theta,
                                const Block<Real>& block) {
  const auto& bytecode = *static_cast<const traced::Bytecode*>(context);
  if (block.order() > bytecode.order_max) return false;
  const Program& program = bytecode.program_for(block.order(), bool(block.outcome_weights));
  const std::size_t count = padded_count(block.count);
  const std::size_t strip = std::min(strip_size<Real>(program), count);

  // Program's limits keep all this under 1 MiB. Most graphs take a few KiB, and an array of the
  // largest size would have each of its pages probed on every call.
  const std::size_t scalar_count = program.scalar_count();
  const std::size_t rows_size = program.row_count * strip;
  std::size_t space = (rows_size + scalar_count) * sizeof(Real) + line_bytes;
  void* room = alloca(space);
  auto* const rows = static_cast<Real*>(std::align(line_bytes, space - line_bytes, room, space));
  Real* const scalars = rows + rows_size;
  if constexpr (std::is_same_v<Real, double>) {
    find_scalars(program, theta, scalars);
  } else {
    auto* const precise = static_cast<double*>(alloca(scalar_count * sizeof(double)));
    find_scalars(program, theta, precise);
    for (std::size_t i = 0; i < scalar_count; ++i) scalars[i] = static_cast<Real>(precise[i]);
  }

  for (std::size_t first = 0; first < count; first += strip) {
    traced::Interpreter<Pack<Real>>(block, first, std::min(strip, count - first), scalars,
                                    {rows, strip})
        .run(program);
  }
  return true;
}

}  // namespace

template <InstructionSet instruction_set, class Real>
Simulator<Real> graph_kernels(const traced::Bytecode& bytecode) {
  return {&bytecode, interpret<Real>};
}

template Simulator<float> graph_kernels<InstructionSet::ADVEST_INSTRUCTION_SET>(
    const traced::Bytecode&);
template Simulator<double> graph_kernels<InstructionSet::ADVEST_INSTRUCTION_SET>(
    const traced::Bytecode&);

}  // namespace advest::cpu

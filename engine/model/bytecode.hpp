// A graph, compiled to instructions that each fill one row of values, with a value for each point.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace advest::traced {

enum class Operation : std::uint8_t;

// Where an operand lies. Instructions write to the first four. A scalar is the same for all points.
enum class Bank : std::uint8_t {
  scratch,
  outcomes,
  slopes,
  curvature,
  latents,
  covariates,
  outcome_weights,
  scalars,
};

struct Operand {
  Bank bank = Bank::scalars;
  std::uint32_t index = 0;
};

// A scalar, times up to two rows.
struct Term {
  std::uint32_t coefficient;
  std::uint32_t factor_count;
  std::array<Operand, 2> factors;
};

// For rows, Operation::add is a whole sum of products: the scalar `operands[0]`, plus the program's
// next `term_count` terms in order.
struct Instruction {
  Operation operation;
  std::uint32_t term_count;
  Operand target;
  std::array<Operand, 3> operands;
};

struct Program {
  // These bound the interpreter's use of the stack.
  static constexpr std::uint32_t row_count_max = 4096;
  static constexpr std::uint32_t scalar_count_max = 32'768;
  // A root-finder keeps its bracket in the last rows of scratch.
  static constexpr std::uint32_t bracket_row_count = 4;

  // The scalars are theta, then the constants, and then the result of each hoisted instruction.
  std::uint32_t parameter_count = 0;
  std::span<const double> constants{};
  std::span<const Instruction> hoisted{};

  std::span<const Instruction> instructions{};
  std::span<const Term> terms{};
  std::uint32_t row_count = 0;  // Of scratch.

  [[nodiscard]] constexpr std::size_t scalar_count() const {
    return parameter_count + constants.size() + hoisted.size();
  }
};

// A program for each thing that a block can ask for.
struct Bytecode {
  enum Kind : std::uint8_t { values, slopes, curvature, weighted_curvature, kind_count };

  std::array<Program, kind_count> programs{};
  int order_max = 0;  // Derivatives of a higher order have no program.

  [[nodiscard]] constexpr const Program& program_for(int order, bool weighted) const {
    return programs[order == 2 && weighted ? int{weighted_curvature} : order];
  }
};

}  // namespace advest::traced

// Runs a graph's program on a strip of a block's points: many SIMD packs on a CPU, or one point in
// a GPU's thread.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../math/solve.hpp"
#include "bytecode.hpp"
#include "operations.hpp"
#include "quantile_term.hpp"
#include "simulator.hpp"

namespace advest::traced {

// Works out all that depends on theta alone, in double precision. `scalars` has room for the
// program's scalar_count().
ADVEST_INLINE void find_scalars(const Program& program, const double* theta, double* scalars) {
  double* next = scalars;
  for (std::uint32_t j = 0; j < program.parameter_count; ++j) *next++ = theta[j];
  for (const double constant : program.constants) *next++ = constant;
  for (const Instruction& each : program.hoisted) {
    *next++ = evaluate(each.operation, scalars[each.operands[0].index],
                       scalars[each.operands[1].index], scalars[each.operands[2].index]);
  }
}

// The block's outputs may not overlap its inputs.
template <class N>
class Interpreter {
  using Real = typename N::Real;
  static constexpr std::size_t width = sizeof(N) / sizeof(Real);

 public:
  // For `size` points from `first`. Unless N is one value, `size` is a multiple of pack_size_max.
  ADVEST_INLINE Interpreter(const Block<Real>& block, std::size_t first, std::size_t size,
                            const Real* scalars, Columns<Real> scratch)
      : targets_{scratch, from(block.outcomes, first), from(block.slopes, first),
                 from(block.curvature, first)},
        sources_{targets_[0],
                 targets_[1],
                 targets_[2],
                 targets_[3],
                 from(block.latents, first),
                 from(block.covariates, first),
                 from(block.outcome_weights, first)},
        scalars_(scalars),
        size_(size) {}

  ADVEST_INLINE void run(const Program& program) const {
    const Term* terms = program.terms.data();
    struct {
      std::size_t start = 0;
      const Term* terms = nullptr;
      int pass = 0;
    } loop;  // A root-finder's. They do not nest.
    for (std::size_t i = 0; i < program.instructions.size(); ++i) {
      const Instruction& instruction = program.instructions[i];
      if (instruction.operation == Operation::add) {
        sum(instruction, terms);
        terms += instruction.term_count;
      } else if (instruction.operation == Operation::trial) {
        open_brackets(program, instruction);
        loop = {i, terms, 0};
      } else if (instruction.operation != Operation::root) {
        apply(instruction);
      } else if (advance_brackets(program, program.instructions[loop.start], instruction,
                                  loop.pass++)) {
        i = loop.start;
        terms = loop.terms;
      }
    }
  }

 private:
  // A row, or a scalar that is read again for each pack.
  struct Source {
    const Real* values;
    std::size_t mask;

    ADVEST_INLINE N operator[](std::size_t at) const { return N::load(values + (at & mask)); }
  };

  template <class T>
  ADVEST_INLINE static Columns<T> from(Columns<T> columns, std::size_t first) {
    return {columns ? columns.first + first : nullptr, columns.stride};
  }

  [[nodiscard]] ADVEST_INLINE Real* target(const Instruction& instruction) const {
    return targets_[static_cast<std::size_t>(instruction.target.bank)][instruction.target.index];
  }
  [[nodiscard]] ADVEST_INLINE const Real* row(Operand operand) const {
    return sources_[static_cast<std::size_t>(operand.bank)][operand.index];
  }
  [[nodiscard]] ADVEST_INLINE N scalar(std::uint32_t index) const {
    return N::wrap(typename N::Raw(scalars_[index]));
  }
  ADVEST_INLINE Source source(Operand operand, Real* room) const {
    if (operand.bank != Bank::scalars) return {row(operand), ~std::size_t{0}};
    scalar(operand.index).store(room);
    return {room, 0};
  }

  ADVEST_INLINE void apply(const Instruction& instruction) const {
    alignas(N) Real room[3][width];
    const Source a = source(instruction.operands[0], room[0]);
    const Source b = source(instruction.operands[1], room[1]);
    const Source c = source(instruction.operands[2], room[2]);
    Real* const out = target(instruction);
    const std::size_t size = size_;
    const auto fill = [&](auto function) {
      for (std::size_t at = 0; at < size; at += width)
        function(a[at], b[at], c[at]).store(out + at);
    };
    if (is_quantile(instruction.operation)) return fill(QuantileTerm(instruction.operation));
    with_function<N>(instruction.operation, fill);
  }

  // The rows of the points' brackets. Their trial points are the instruction's own.
  struct Brackets {
    Real* trials;
    Columns<Real> ends;

    [[nodiscard]] ADVEST_INLINE Bracket<N> load(std::size_t at) const {
      return {N::load(trials + at), N::load(ends[0] + at), N::load(ends[1] + at),
              N::load(ends[2] + at), N::load(ends[3] + at)};
    }
    ADVEST_INLINE void store(const Bracket<N>& bracket, std::size_t at) const {
      bracket.x.store(trials + at);
      bracket.a.store(ends[0] + at);
      bracket.b.store(ends[1] + at);
      bracket.f_a.store(ends[2] + at);
      bracket.f_b.store(ends[3] + at);
    }
  };

  [[nodiscard]] ADVEST_INLINE Brackets brackets_of(const Program& program,
                                                   const Instruction& trial) const {
    const Columns<Real> scratch = targets_[static_cast<std::size_t>(Bank::scratch)];
    return {target(trial),
            {scratch[program.row_count - Program::bracket_row_count], scratch.stride}};
  }

  ADVEST_INLINE void open_brackets(const Program& program, const Instruction& trial) const {
    alignas(N) Real room[2][width];
    const Source low = source(trial.operands[0], room[0]);
    const Source high = source(trial.operands[1], room[1]);
    const Brackets brackets = brackets_of(program, trial);
    for (std::size_t at = 0; at < size_; at += width)
      brackets.store(Bracket<N>::between(low[at], high[at]), at);
  }

  // True if any point needs another pass. The roots' row may be one that the loop reads, so it is
  // written only after the last.
  ADVEST_INLINE bool advance_brackets(const Program& program, const Instruction& trial,
                                      const Instruction& root, int pass) const {
    alignas(N) Real room[width];
    const Source f = source(root.operands[1], room);
    const Brackets brackets = brackets_of(program, trial);
    bool goes_on = false;
    for (std::size_t at = 0; at < size_; at += width) {
      Bracket<N> bracket = brackets.load(at);
      goes_on |= bracket.advance(pass, f[at]);
      brackets.store(bracket, at);
    }
    if (goes_on) return true;
    for (std::size_t at = 0; at < size_; at += width)
      N::load(brackets.trials + at).store(target(root) + at);
    return false;
  }

  ADVEST_INLINE void sum(const Instruction& instruction, const Term* terms) const {
    if constexpr (width == 1) {
      sum_packs<1>(instruction, terms, 0);
    } else {
      constexpr std::size_t many = 8;  // Enough to hide the latency of a multiply-add.
      std::size_t at = 0;
      for (; at + many * width <= size_; at += many * width)
        sum_packs<many>(instruction, terms, at);
      for (; at < size_; at += pack_size_max) {
        sum_packs<pack_size_max / width>(instruction, terms, at);
      }
    }
  }

  // The totals stay in registers until the last term.
  template <std::size_t count>
  ADVEST_INLINE void sum_packs(const Instruction& instruction, const Term* terms,
                               std::size_t at) const {
    N totals[count];
    const auto each = [&](auto update) ADVEST_FLATTEN {
      ADVEST_UNROLL
      for (std::size_t i = 0; i < count; ++i) update(totals[i], i * width);
    };
    const N start = scalar(instruction.operands[0].index);
    each([&](N& total, std::size_t) { total = start; });
    for (const Term* term = terms; term != terms + instruction.term_count; ++term) {
      const N coefficient = scalar(term->coefficient);
      if (term->factor_count == 0) {
        each([&](N& total, std::size_t) { total += coefficient; });
        continue;
      }
      const Real* const a = row(term->factors[0]) + at;
      if (term->factor_count == 1) {
        each([&](N& total, std::size_t i) { total += coefficient * N::load(a + i); });
        continue;
      }
      const Real* const b = row(term->factors[1]) + at;
      each([&](N& total, std::size_t i) {
        total += coefficient * (N::load(a + i) * N::load(b + i));
      });
    }
    Real* const out = target(instruction) + at;
    each([&](N& total, std::size_t i) { total.store(out + i); });
  }

  std::array<Columns<Real>, static_cast<std::size_t>(Bank::latents)> targets_;
  std::array<Columns<const Real>, static_cast<std::size_t>(Bank::scalars)> sources_;
  const Real* scalars_;
  std::size_t size_;
};

}  // namespace advest::traced

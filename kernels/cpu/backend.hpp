// The CPU back end: the engine on SIMD packs and a pool of threads.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "../../engine/solve/results.hpp"
#include "../batch.hpp"
#include "../error.hpp"

namespace advest::cpu {

// The widest that this processor runs and this build has. Every narrower one serves too.
InstructionSet best_instruction_set();

// In bytes. Anything from `minimum` up gives the same bits; up to `useful`, more is faster,
// because more threads can work, and then because fits keep their latents.
struct WorkspaceSize {
  std::size_t minimum = 0;
  std::size_t useful = 0;
};

// From this n or m up, all the threads share one fit at a time.
inline constexpr std::uint32_t shared_fit_size_min = 1U << 21;

class Pool;

// Only the constructor allocates, and `draw` for a series or a black box. A handle serves one call
// at a time, and separate handles share nothing.
class Backend {
 public:
  // The calling thread is one of `threads`. Throws only if the system refuses a thread or memory.
  // Any thread may set `*stop`, which ends the call in progress with ErrorCode::interrupted.
  explicit Backend(std::size_t threads = 1, InstructionSet widest = InstructionSet::avx512,
                   const std::atomic<bool>* stop = nullptr);
  ~Backend();

  [[nodiscard]] std::size_t threads() const;
  [[nodiscard]] InstructionSet instruction_set() const { return instruction_set_; }

  // Depends on the batch's sizes and options, and on whether z and z2 are given.
  template <class Real>
  [[nodiscard]] WorkspaceSize workspace_size(const Batch<Real>& batch) const;

  template <class Real>
  Error fit(const Batch<Real>& batch, const Results& results, std::span<std::byte> workspace);

  template <class Real>
  Error draw(const Draw<Real>& draw);

 private:
  std::unique_ptr<Pool> pool_;
  InstructionSet instruction_set_;
};

}  // namespace advest::cpu

// Chooses a back end for some work, checks the budget, and runs it. A GPU is checked as it goes.
#pragma once

#include <memory>
#include <string_view>

#include "host/run/gpu_choice.hpp"
#include "host/run/runner.hpp"
#include "kernels/cpu/pool.hpp"

namespace advest {

// What to allocate on the host: all that is useful, if the budget and the system's limits allow it.
std::size_t host_bytes(MemoryNeed need, std::size_t budget);

class Execution {
 public:
  // Throws BadInput if the context's resources cannot serve `work`. `subject` names it in that
  // message.
  Execution(const Work& work, std::string_view subject, const Circumstances& circumstances = {});

  [[nodiscard]] bool on_gpu() const { return gpu_ != nullptr; }
  [[nodiscard]] Runner& runner() const { return gpu_ ? *gpu_ : *cpu_; }

  // Runs all or part of the work that the constructor was given, and returns the seconds spent
  // fitting. Any scores and derived quantities that a cell asks for follow each fit's estimates.
  double run(const Work& work, const Consumer& consume) const;

 private:
  std::unique_ptr<Runner> cpu_;
  std::unique_ptr<Runner> gpu_;
};

// Passes the batch on, with any scores that its cell asks for after each fit's estimates.
void score_on_fresh_data(const Work& work, FinishedBatch batch, cpu::Pool& pool,
                         const Consumer& consume);

// The same for its functions of the parameters, which follow the scores.
void add_derived(const Work& work, FinishedBatch batch, const Consumer& consume);

}  // namespace advest

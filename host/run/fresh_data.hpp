// Scores fits by their likelihood on points from the truth that they were not fitted to.
#pragma once

#include <vector>

#include "host/run/runner.hpp"
#include "host/types/context.hpp"
#include "kernels/cpu/pool.hpp"

namespace advest {

class FreshData {
 public:
  FreshData(const Work& work, const Resources& resources);

  // The batch with its cell's scores after each fit's estimates. Valid until the next call.
  FinishedBatch scored(const FinishedBatch& batch);

 private:
  const Work& work_;
  cpu::InstructionSet instruction_set_;
  cpu::Pool pool_;
  std::vector<double> estimates_;
  std::vector<double> errors_;
};

}  // namespace advest

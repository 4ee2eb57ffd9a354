// Scores fits by their likelihood on points from the truth that they were not fitted to.
#pragma once

#include "host/run/runner.hpp"
#include "kernels/cpu/pool.hpp"

namespace advest {

// Passes the batch on, with any scores that its cell asks for after each fit's estimates.
void score_on_fresh_data(const Work& work, FinishedBatch batch, cpu::Pool& pool,
                         const Consumer& consume);

}  // namespace advest

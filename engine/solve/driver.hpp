// The loop of a fit. A CPU thread, a CUDA block, a GPU's batch and theory's integrals all run it.
#pragma once

#include <cstdint>

#include "../pass/pass.hpp"

namespace advest {

// `worker` says whether its fit is `running` and which `pass` that wants, can `sum` one sweep, and
// can `advance` the solver on those sums.
ADVEST_HOST_OR_DEVICE
template <class Worker>
ADVEST_INLINE void drive(const Setup& setup, Worker& worker) {
  while (worker.running()) {
    const Pass pass = worker.pass();
    ADVEST_ROLLED
    for (std::uint32_t index = 0; index < role_count; ++index) {
      const Sweep sweep{pass, static_cast<Role>(index)};
      if (setup.needs(sweep)) worker.sum(sweep);
    }
    worker.advance();
  }
}

}  // namespace advest

// Checks a GPU while it works, against the CPU's fits of a few of the same replications.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "host/run/runner.hpp"

namespace advest {

class CrossCheck {
 public:
  // Makes the CPU's fits: the first three replications of up to 16 cells, spread over the grid.
  CrossCheck(const Work& work, Runner& cpu, std::size_t budget);

  // Throws on a second difference in one cell, or once most of the checked fits differ. One
  // difference proves nothing: a fit may have several roots, or rounding may decide its status.
  void compare(const FinishedBatch& batch);

 private:
  struct Expected {
    std::uint32_t first_replication = 0;
    std::vector<Status> statuses;
    std::vector<double> estimates;
    std::vector<double> standard_errors;
    std::size_t difference_count = 0;
  };

  std::size_t fit_count_ = 0;
  std::size_t difference_count_ = 0;
  std::map<std::size_t, Expected> expected_;  // By cell.
};

}  // namespace advest

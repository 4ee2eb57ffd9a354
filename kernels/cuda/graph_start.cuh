// A graph's start, which does not depend on the data, as a kernel's argument.
#pragma once

#include <array>
#include <cstddef>

#include "../entries.hpp"

namespace advest::cuda {

class GraphStart {
 public:
  GraphStart() = default;
  explicit GraphStart(const ModelInfo& model) : count_(model.parameters.size()) {
    start_from_data(model, {}, theta_.data());
  }

  __device__ void propose(const Proposal& proposal) const {
    ADVEST_ROLLED
    for (std::size_t j = 0; j < count_; ++j) proposal.theta[j] = theta_[j];
  }

 private:
  std::size_t count_ = 0;
  std::array<double, parameter_count_max> theta_{};
};

}  // namespace advest::cuda

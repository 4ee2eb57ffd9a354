// Models that make a whole sample at a time: black boxes, and series, whose steps are taken here.
#pragma once

#include "../entries.hpp"

namespace advest::cpu {

class Pool;

inline bool makes_whole_samples(const ModelInfo& model) {
  return model.route == Route::black_box || model.series;
}

// Either kind of model as a black box, which lasts as long as this does.
class WholeSimulator {
 public:
  WholeSimulator(const ModelInfo& model, InstructionSet instruction_set);

  [[nodiscard]] BlackBox black_box();

 private:
  [[nodiscard]] bool take_steps(const CallInputs& inputs, const BlackBoxCall& call) const;

  const ModelInfo& model_;
  Simulator<double> step_;
};

// False if the simulator failed. It allocates room for one sample's inputs in each thread.
template <class Real>
bool draw_whole_samples(const Draw<Real>& draw, Pool& pool, InstructionSet instruction_set);

// One call for several paths of a series, side by side: row t * paths + i of the draw's one sample
// is period t of path i. False if the simulator failed.
bool draw_paths(const Draw<double>& draw, std::uint32_t paths, InstructionSet instruction_set);

}  // namespace advest::cpu

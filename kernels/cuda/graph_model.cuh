// A graph as the fused kernel's Models. Its programs' scratch rows follow those of a warp's tile.
#pragma once

#include <array>
#include <cstddef>

#include "../../engine/model/interpreter.hpp"
#include "graph_plan.hpp"
#include "graph_start.cuh"
#include "lanes.cuh"
#include "team_fit.cuh"

namespace advest::cuda {

class GraphModel : public GraphStart {
 public:
  GraphModel() = default;
  // Of a model whose bytecode is on the device.
  explicit GraphModel(const ModelInfo& model)
      : GraphStart(model),
        programs_{model.entries->bytecode->program_for(1, true),
                  model.entries->bytecode->program_for(2, true)},
        scalar_count_(GraphNeeds::of(model).scalar_count) {}

  template <class Real>
  ADVEST_DEVICE_CALL void move(const TeamFit<Real> at) const {
    const FitView fit = at.fit().view();
    double* const precise = at.buffers().scalars;
    ADVEST_ROLLED
    for (int order = 1; order <= (fit.curved ? 2 : 1); ++order) {
      const traced::Program& program = programs_[order - 1];
      work_out_scalars(program, fit.theta, precise);
      ADVEST_ROLLED
      for (std::size_t i = 0; i < program.scalar_count(); ++i)
        scalars<Real>(order)[i] = static_cast<Real>(precise[i]);
    }
  }

  template <class Real>
  ADVEST_DEVICE_CALL void simulate(const TeamFit<Real> at, const int order) const {
    const Tile<Real>& tile = at.tile();
    const Columns<Real> rows{tile.row(tile.shape.rows.count) + lane(), tile.stride};
    traced::Interpreter<Value<Real>>(tile.block(order), lane(), 1, scalars<Real>(order), rows)
        .run(programs_[order - 1]);
  }

 private:
  ADVEST_DEVICE_CALL static void work_out_scalars(const traced::Program& program,
                                                  const double* theta, double* scalars) {
    find_scalars(program, theta, scalars);
  }

  template <class Real>
  [[nodiscard]] __device__ Real* scalars(int order) const {
    return reinterpret_cast<Real*>(TeamFit<Real>::buffers().scalars + order * scalar_count_);
  }

  std::array<traced::Program, 2> programs_;  // For the first order, and the second.
  std::size_t scalar_count_ = 0;
};

}  // namespace advest::cuda

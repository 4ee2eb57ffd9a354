// The kernels that interpret a graph. A thread runs the whole program for one point at a time, in
// its own column of the block's shared rows.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "../../engine/model/interpreter.hpp"
#include "graph.hpp"
#include "graph_plan.hpp"
#include "lanes.cuh"
#include "runtime.hpp"
#include "team.cuh"

namespace advest::cuda {
namespace {

using ParameterValues = std::array<double, parameter_count_max>;

// This holds a thread to 64 registers. The quantiles would take three times as many, and so slow
// every graph that has none.
constexpr int resident_blocks = 4;

// A block's shared memory, laid out as in GraphPlan.
template <class Real>
class SharedRows {
 public:
  // Every thread of the block must call this.
  __device__ SharedRows(const traced::Program& program, const double* theta) : program_(program) {
    const std::size_t count = program.scalar_count();
    auto* const precise = reinterpret_cast<double*>(dynamic_shared_memory());
    scalars_ = reinterpret_cast<Real*>(precise + count);
    rows_ = {scalars_ + count + threadIdx.x, blockDim.x};
    if (threadIdx.x == 0) find_scalars(program, theta, precise);
    __syncthreads();  // Or a thread would round a scalar that the first has yet to find.
    for (std::size_t i = threadIdx.x; i < count; i += blockDim.x)
      scalars_[i] = static_cast<Real>(precise[i]);
    __syncthreads();  // Or a thread would read a scalar that another has yet to round.
  }

  [[nodiscard]] __device__ Columns<Real> own_rows() const {
    return {rows_[program_.row_count], rows_.stride};
  }
  __device__ void run(const Block<Real>& block, std::size_t point) const {
    traced::Interpreter<Value<Real>>(block, point, 1, scalars_, rows_).run(program_);
  }

 private:
  const traced::Program& program_;
  Real* scalars_;
  Columns<Real> rows_;
};

// A block for each tile.
template <class Real>
__global__ void __launch_bounds__(tile_size, resident_blocks)
    interpret_tiles(const traced::Program program, const int order, const Tile<Real>* const tiles) {
  const Tile<Real>& tile = tiles[blockIdx.x];
  if (order == 2 && !tile.fit.curved) return;  // A block leaves whole.
  const SharedRows<Real> shared(program, tile.fit.theta);
  const Block<Real> block = tile.block(order);
  for (std::size_t point = threadIdx.x; point < tile_size; point += blockDim.x)
    shared.run(block, point);
}

template <class Real>
struct GraphDraw {
  ParameterValues theta;
  std::array<Latent, latent_count_max> latents;
  std::uint32_t latent_count;
  std::size_t outcomes;
  std::size_t columns;
  Real* x;
  std::uint64_t seed;
  std::uint32_t first_replication;
  std::uint32_t n;
  std::size_t point_count;  // Over all the samples.
};

template <class Real>
__global__ void __launch_bounds__(tile_size, resident_blocks)
    interpret_draws(const traced::Program program, const GraphDraw<Real> job) {
  const SharedRows<Real> shared(program, job.theta.data());
  const Columns<Real> latents = shared.own_rows();
  for (std::size_t point = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
       point < job.point_count; point += std::size_t{gridDim.x} * blockDim.x) {
    const auto sample = static_cast<std::uint32_t>(point / job.n);
    const auto row = static_cast<std::uint32_t>(point % job.n);
    const Stream stream{job.seed, job.first_replication + sample, Role::real};
    for (std::uint32_t c = 0; c < job.latent_count; ++c)
      *latents[c] = draw_row<Value<Real>>(job.latents[c], stream, c, 0, row).raw;
    const Columns<Real> x{job.x + sample * job.columns * job.n + row, job.n};
    shared.run({1, latents, {x[job.outcomes], job.n}, x}, 0);
  }
}

__global__ void __launch_bounds__(warp_size)
    propose_values(const ParameterValues values, const std::size_t parameter_count,
                   const Proposal* const proposals, const std::size_t count) {
  const std::size_t fit = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (fit >= count || proposals[fit].theta == nullptr) return;
  for (std::size_t j = 0; j < parameter_count; ++j) proposals[fit].theta[j] = values[j];
}

template <class Real>
Error draw_from_graph(const Draw<Real>& draw, StreamHandle stream) {
  const ProfiledRange range("advest draw");
  const ModelInfo& model = *draw.model;
  if (const Error error = DeviceGraph::check(model)) return error;
  GraphDraw<Real> job{.theta = {},
                      .latents = {},
                      .latent_count = static_cast<std::uint32_t>(model.latents.size()),
                      .outcomes = model.outcomes,
                      .columns = model.columns(),
                      .x = draw.x.data(),
                      .seed = draw.seed,
                      .first_replication = draw.first_replication,
                      .n = draw.n,
                      .point_count = std::size_t{draw.count} * draw.n};
  std::copy(draw.parameters.begin(), draw.parameters.end(), job.theta.begin());
  std::copy(model.latents.begin(), model.latents.end(), job.latents.begin());
  const traced::Program& program = model.entries->bytecode->programs[traced::Bytecode::values];
  const auto plan = GraphPlan<Real>::of(program, job.latent_count);
  const std::size_t blocks = (job.point_count + plan.block_size - 1) / plan.block_size;
  return launch_sharing(interpret_draws<Real>, std::min<std::size_t>(blocks, 1U << 16),
                        plan.block_size, plan.shared_bytes(), stream, program, job);
}

Error propose_neutral(const ModelInfo& model, std::span<const Proposal> proposals,
                      StreamHandle stream) {
  ParameterValues values{};
  start_from_data(model, {}, values.data());
  return launch(propose_values, (proposals.size() + warp_size - 1) / warp_size, warp_size, stream,
                values, model.parameters.size(), proposals.data(), proposals.size());
}

template <class Real>
Error simulate_graph(const ModelInfo& model, int order, std::span<const Tile<Real>> tiles,
                     StreamHandle stream) {
  if (const Error error = DeviceGraph::check(model)) return error;
  const traced::Program& program = model.entries->bytecode->program_for(order, true);
  const auto plan = GraphPlan<Real>::of(program);
  return launch_sharing(interpret_tiles<Real>, tiles.size(), plan.block_size, plan.shared_bytes(),
                        stream, program, order, tiles.data());
}

}  // namespace

template <class Real>
Entries<Real> graph_entries() {
  return {draw_from_graph<Real>, fit_graph<Real>,      {},
          propose_neutral,       simulate_graph<Real>, nullptr};
}

template Entries<float> graph_entries();
template Entries<double> graph_entries();

}  // namespace advest::cuda
